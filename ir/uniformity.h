/* Which values and branches are uniform: every active lane of a wave provably agrees. */
#pragma once

#include "ir/cfg.h"

typedef struct ir_uniformity ir_uniformity;

/* Needs the function's parameters to be gone, as they are in a normalised module. */
ir_uniformity *ir_uniformity_new(const ir_function *function, const ir_cfg *cfg);
void ir_uniformity_free(ir_uniformity *uniformity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ir_uniformity, ir_uniformity_free)

/* Uniform where it is defined. After a loop that lanes leave at different times they may hold
 * different copies; the users there are then not uniform. False for a newer instruction. */
bool ir_value_is_uniform(const ir_uniformity *uniformity, const ir_inst *value);
/* Whether all the lanes that run `block` together leave it by one edge. */
bool ir_branch_is_uniform(const ir_uniformity *uniformity, const ir_block *block);
