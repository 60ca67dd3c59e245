/* Work that both sides of an if do, done once. */
#pragma once

#include "passes/pass.h"

extern const pass_info meld_pass;
