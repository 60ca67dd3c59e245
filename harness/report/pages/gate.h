/* A gate's verdict, short enough for a comment on a pull request. */
#pragma once

#include "base/json.h"
#include "harness/report/page.h"

/* `judged` is the object that `gate --json` writes. */
void gate_page_add(page *report, const json_t *judged);
