/* What a module does with each input, and the values that suit it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    WORKLOAD_LOOP_BOUND = 1 << 0,
    WORKLOAD_LOOP_STEP = 1 << 1,
    WORKLOAD_DIVISOR = 1 << 2,
    WORKLOAD_OPEN_INDEX = 1 << 3, /* indexes a runtime array */
    WORKLOAD_COUNT = 1 << 4,      /* is compared with the invocation's number */
    WORKLOAD_PITCH = 1 << 5,      /* a row length or a resolution */
    WORKLOAD_DIRECTION = 1 << 6,  /* part of a position or direction, so of either sign */
    WORKLOAD_ATOMIC_COUNTER = 1 << 7,
    WORKLOAD_PACKED_BYTES = 1 << 8,
    WORKLOAD_PACKED_HALVES = 1 << 9,
    WORKLOAD_PACKED_FLOAT = 1 << 10,
    WORKLOAD_LEVEL = 1 << 11, /* is compared with another value that is not constant */
};

#define WORKLOAD_MAX_MARKS 16

/* Distinct numbers in rising order. */
typedef struct {
    double values[WORKLOAD_MAX_MARKS];
    uint32_t count;
} workload_marks;

/* For one component of one input. */
typedef struct {
    uint32_t roles;
    workload_marks cases; /* it is tested for equality with these */
    /* It is tested for being below these. Where equality counts as below, they are a shade
     * higher: by a half for an integer, by WORKLOAD_SHADE for a float. */
    workload_marks thresholds;
    double reach_low, reach_high; /* the like, for values that it only contributes to */
    uint64_t tested_bits;
    double limit;  /* as an index it must be below this; or 0 */
    double extent; /* what a count or a pitch measures */
    double stride; /* for a loop's bound, the step; for its step, the bound; or 0 */
    double given;  /* the largest value that a workload file gives it */

    /* The outcome: values come from `choices`, or from the range, or in an array from both. */
    workload_marks choices;
    double low, high;
} workload_usage;

#define WORKLOAD_SHADE 0x1p-40

struct workload_reflection;
struct workload_node;

void workload_marks_add(workload_marks *marks, double value);

/* Fills in each input's usage. The grid must be set. */
void workload_find_usage(struct workload_reflection *reflection);
/* Works out `choices`, `low` and `high` from the rest. */
void workload_choose_values(const struct workload_reflection *reflection,
                            const struct workload_node *leaf, workload_usage *usage);
/* Whether the leaf has a value for each invocation, texel or element of a long array. */
bool workload_leaf_is_bulk(const struct workload_reflection *reflection,
                           const struct workload_node *leaf);
