/* How far models are from a device or a compiler. */
#pragma once

#include "base/json.h"
#include "harness/report/page.h"

/* `validated` is what validate_report returns. */
void validate_page_add(page *report, const json_t *validated);
