/* Removing what has no effect. */
#pragma once

#include "ir/ir.h"

/* Points the uses of `old` at `replacement`, and removes `old` with the operands that only it
 * needed. It stops at phis, so nothing that follows `old` goes. */
void ir_replace(ir_inst *old, ir_inst *replacement);
/* Removes every instruction on which no side effect depends, cycles of phis included. */
void ir_remove_dead_code(ir_function *function);
