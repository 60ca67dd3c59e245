/* One finding of a gate, and how findings are listed in its report. */
#pragma once

#include "harness/report/results.h"

/* Failures are listed in this order. */
typedef enum {
    GATE_OUTPUTS,
    GATE_STATUS,
    GATE_COST,
    GATE_INSTRUCTIONS,
    GATE_REGISTERS,
    GATE_COVERAGE,
    GATE_WORKLOAD,
    GATE_UNCHECKED,
    GATE_NOISE,
} gate_kind;

typedef struct {
    gate_kind kind;
    const result_row *old, *new; /* `old` is NULL for an added row */
    double before, after;        /* NAN for a kind without figures */
    double low, high;            /* of a timing's change, in percent; otherwise NAN */
} gate_change;

/* The change in percent; infinite from zero. */
double gate_percent(double before, double after);

/* Sorts a GArray of gate_change, the gravest first, and describes them. Past a limit, it takes only
 * the first of each shader. */
json_t *gate_changes_json(GArray *changes);
