/* A sweep's curves and crossovers. */
#pragma once

#include "base/json.h"
#include "harness/report/page.h"

/* The "ok" rows of each GPU and each variant but `base`: a list of lists, in the rows' order. */
GPtrArray *sweep_curves(const json_t *rows, const char *base);

/* `swept` is what sweep_run returns. */
void sweep_page_add(page *report, const json_t *swept);
