/* One draw: which invocation each lane of a batch is, what it reads, and what it leaves. */
#pragma once

#include "harness/sim/machine.h"

/* Runs every batch of a draw, and adds its outputs to the machine's result. */
bool sim_run_draw(sim_machine *machine, const workload *data, uint32_t draw, uint64_t max_steps,
                  GError **error);

/* Gathers a draw's outputs (collect.c). */
typedef struct sim_collector sim_collector;

/* Also points the machine's regions at the draw's resources, with a copy of each writable one. */
sim_collector *sim_collector_new(sim_machine *machine, const workload *data, uint32_t draw);
/* After a batch of a vertex or fragment shader. `invocations` has each lane's index in the draw. */
void sim_collect_batch(sim_collector *collector, const uint32_t *invocations);
/* Hands the outputs to the machine's result, and frees the collector. */
void sim_collector_finish(sim_collector *collector);
