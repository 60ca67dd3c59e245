/* A device's calibration, validation and sweeps in one report. */
#pragma once

#include "base/json.h"
#include "harness/report/page.h"

/* `done` is what campaign_run returns. */
void campaign_page_add(page *report, const json_t *done);
