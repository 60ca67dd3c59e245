/* Vector selects to scalar ones. */
#pragma once

#include "passes/pass.h"

extern const pass_info split_select_pass;
