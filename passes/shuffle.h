/* Swizzles and subgroup shuffles, moved past arithmetic. */
#pragma once

#include "passes/pass.h"

extern const pass_info shuffle_pass;
