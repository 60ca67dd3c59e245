/* Counts instructions as Mesa's nir_opt_peephole_select does, so that a limit means the same here
 * as there. Moves, swizzles, negate, abs, saturate and loads are free; any other operation counts
 * 1 for each NIR instruction that it has become, whatever that costs. */
#pragma once

#include "ir/component.h"
#include "passes/pass.h"

typedef struct {
    uint32_t count;
    uint32_t uses;   /* IR_USES_ bits */
    bool arithmetic; /* something but moves, negate and abs: a limit of 0 refuses it */
} nir_tally;

void nir_count_add(nir_tally *tally, const ir_inst *inst, const ir_demand *demand,
                   const pass_target *target);
