/* Conversions to and from half precision that cancel out. */
#pragma once

#include "passes/pass.h"

extern const pass_info fp16_pass;
