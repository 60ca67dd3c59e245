/* What one variant did on one GPU, over all shaders. */
#pragma once

#include "harness/report/results.h"

typedef struct {
    const char *gpu, *variant; /* the results' own strings */
    unsigned outcomes[RESULT_OUTCOMES];
    unsigned differ, unchecked;
    double log_sum; /* of cost over base cost */
    unsigned ratios;
} summary;

/* A summary for each GPU and each variant but the base, in the order of their first rows. */
GArray *summary_compute(const results *found);
/* The geometric mean change over the shaders that are ok, in percent; NAN without any. */
double summary_delta_pct(const summary *totals);
json_t *summary_json(const GArray *summaries);
