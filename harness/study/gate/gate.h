/* Whether new results are worse than a baseline (docs/gating.md). */
#pragma once

#include "harness/report/results.h"

typedef struct {
    /* How much worse a row may be, in percent. NAN: any amount. */
    double cost, instructions, registers;
    const char *baseline_path, *latest_path; /* for the report */
} gate_options;

/* The report that `gate --json` writes; its "gate" has "passed". Results that cannot be compared,
 * or that have nothing to compare, are an error. */
json_t *gate_run(const results *baseline, const results *latest, const gate_options *options,
                 GError **error);
