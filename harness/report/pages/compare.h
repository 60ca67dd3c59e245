/* A comparison on one screen: a row per GPU, then the largest wins and losses. */
#pragma once

#include "harness/report/page.h"
#include "harness/report/results.h"

void compare_page_add(page *report, const results *found);
