/* What a run of a workload left behind, from the simulator or a device. */
#pragma once

#include "harness/workload/workload.h"

/* A writable resource, or one location or built-in of a stage's outputs, after one draw. */
typedef struct {
    /* What runs are matched by: "set0.binding2" (with ".element3" past the first element),
     * "address0", "location1", "location0.index1", "Position", "FragDepth", "discarded". */
    char *key;
    char *name; /* the shader's own name for it, or the key */
    uint32_t draw;
    /* A buffer as it is laid out. An image, level 0, as in workload_level. A stage's output as
     * four words an invocation in the order of workload_input, 0 where nothing was written and for
     * a discarded fragment; "discarded" has 1 in its first word there. */
    GBytes *bytes;
    /* A workload_scalar per byte. If it is shorter than `bytes` it repeats. */
    GBytes *layout;
    uint32_t width, height; /* for an image or a fragment output; otherwise 0 */
} workload_output;

/* An empty list of workload_output that frees its members. */
GPtrArray *workload_outputs_new(void);
/* Adds what a draw left in a writable resource. Takes over `bytes`. */
void workload_outputs_add_resource(GPtrArray *outputs, const workload_resource *resource,
                                   uint32_t draw, GBytes *bytes);
/* The key of a stage's output, which the caller frees. An array of built-ins has four elements at
 * each location. */
char *workload_output_key(bool is_builtin, SpvBuiltIn builtin, uint32_t location, uint32_t index);

typedef struct {
    bool equal;
    double largest_error; /* among floats: |a - b| / max(1, |a|, |b|); infinite for NaN against a
                             number */
    char where[160];      /* if not equal, the first difference: output, draw, index and values */
} workload_difference;

/* With a tolerance of 0, bit for bit with all NaNs alike. Otherwise floats may differ by that
 * error. An output that only one side has is a difference. */
workload_difference workload_outputs_compare(const GPtrArray *a, const GPtrArray *b,
                                             double tolerance);

/* Writes each output's bytes to a file in `folder`, which it makes, and a PNG beside each that is a
 * picture. Returns the paths. */
GPtrArray *workload_outputs_dump(const GPtrArray *outputs, const char *folder, GError **error);
