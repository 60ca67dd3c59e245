/* Select to if/else: the reverse of flatten. */
#pragma once

#include "passes/pass.h"

extern const pass_info guard_pass;
