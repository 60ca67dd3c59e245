/* Prices the modules that a search tries. GPUs try much the same ones, so what does not depend on
 * the GPU is kept. Unlike a meter, it neither validates them nor checks their outputs. */
#pragma once

#include "harness/workload/workload.h"
#include "models/cost.h"

typedef struct trial_cache trial_cache;

/* `data` must outlive it, and may be NULL if nothing is to run. */
trial_cache *trial_cache_new(const workload *data, uint64_t max_steps);
void trial_cache_free(trial_cache *cache);

/* All but `program` belongs to the cache. It lasts, and `program` is usable, until the next call.
 */
typedef struct {
    cost_program *program;
    const ir_profile *guessed;
    const ir_profile *measured; /* NULL unless it was run */
} trial;

/* Takes over `module`. The caller frees result->program. */
bool trial_price(trial_cache *cache, ir_module *module, const gpu_model *model, bool run,
                 trial *result, GError **error);
