/* The branches of one shader, each with a row per GPU. */
#pragma once

#include "base/json.h"
#include "harness/report/page.h"

/* `explained` is the object that `explain --json` writes. */
void explain_page_add(page *report, const json_t *explained);
