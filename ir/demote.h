/* Out of SSA and into local variables, so that control flow can be rearranged freely. */
#pragma once

#include "ir/ir.h"

/* Replaces every phi by a variable. Does nothing, and returns false, if one cannot be stored. */
bool ir_demote_phis(ir_function *function);
/* In a function without phis, mends each use that its definition does not dominate. */
void ir_repair_dominance(ir_function *function);
