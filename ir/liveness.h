/* Live ranges over a function's blocks in structured order.
 *
 * A wave runs both sides of an if in turn, so a value holds its register from its definition to its
 * last use in that order, and to the end of any loop that uses it without defining it. A value is
 * named by the position of its definition, which lets the analysis serve any code that is laid out
 * over the same blocks, such as the cost engine's.
 */
#pragma once

#include "ir/cfg.h"

typedef struct ir_liveness ir_liveness;

/* With no uses yet. The block of node n holds the positions from
 * `starts[n]` to before `starts[n + 1]`. `cfg` and `starts` must outlive the result. */
ir_liveness *ir_liveness_new(const ir_cfg *cfg, const uint32_t *starts);
void ir_liveness_free(ir_liveness *liveness);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ir_liveness, ir_liveness_free)

/* Records a use. A phi uses each value at the last position of the block that it comes from. */
void ir_liveness_use(ir_liveness *liveness, uint32_t value, uint32_t position);
/* The first position after which the value is dead: its own, if nothing uses it. */
uint32_t ir_liveness_end(const ir_liveness *liveness, uint32_t value);
/* Fills `pressure` with the summed `sizes` of the values live after each position. */
void ir_liveness_pressure(const ir_liveness *liveness, const uint8_t *sizes, uint32_t *pressure);
/* The same where a write leaves the other lanes' parts of a register alone: the first side of an if
 * may then reuse what only the second still needs. Record every use first. */
void ir_liveness_lane_pressure(ir_liveness *liveness, const uint8_t *sizes, uint32_t *pressure);
