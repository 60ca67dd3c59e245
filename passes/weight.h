/* A rough cost that holds on any GPU, in scalar ALU instructions. Moves, negate, abs and loads of
 * inputs and uniforms weigh nothing. */
#pragma once

#include "ir/component.h"

/* The lightest special function: it runs at a quarter of the rate of an add. */
#define WEIGHT_SPECIAL 4

uint32_t weight_of(const ir_inst *inst, const ir_demand *demand);
