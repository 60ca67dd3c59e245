/* What every study starts from: a shader, loaded, normalised and given its workload. */
#pragma once

#include "harness/input/input.h"
#include "harness/meters/meter.h"
#include "passes/variant.h"

typedef struct {
    input_options input;
    workload_options workload; /* without a file, each shader takes the one beside it, if any */
    uint64_t max_steps;
    double tolerance; /* for outputs that need not match bit for bit */
} subject_options;

#define SUBJECT_OPTIONS_DEFAULT                                                                    \
    ((subject_options){.input = INPUT_OPTIONS_DEFAULT,                                             \
                       .workload = WORKLOAD_OPTIONS_DEFAULT,                                       \
                       .max_steps = SIM_OPTIONS_DEFAULT.max_steps,                                 \
                       .tolerance = 1e-3})

/* For one entry point of the file at `path`. It may change the shader's module. */
meter_shader *subject_prepare(const char *path, input_shader *shader,
                              const subject_options *options, GError **error);

/* The workload file that the manifest names or that is beside the shader, or NULL. The caller frees
 * it. */
char *subject_find_workload(const char *path, const input_options *options);

/* input_load for a command that takes one shader: several entry points are an error. */
GPtrArray *subject_load_one(const char *path, const input_options *options, GError **error);

/* The module that a variant makes of the shader for that GPU, which may be NULL if the variant
 * needs none. An invalid one is an error. */
meter_module *subject_variant(meter_shader *shader, const pass_variant *variant,
                              const meter_gpu *gpu, GError **error);

/* The share of the shader's blocks that its workload reaches; NAN if it cannot be simulated. */
double subject_coverage(meter_shader *shader, uint32_t subgroup_size);
/* The conditional branches and switches in a module. */
uint32_t subject_branch_count(const ir_module *module);
