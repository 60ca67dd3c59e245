/* What tune found, for people. */
#pragma once

#include "base/json.h"
#include "harness/report/page.h"

/* `tuning` is the object that tune writes as JSON. */
void tune_page_add(page *report, const json_t *tuning);
