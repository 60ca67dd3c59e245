/* Vulkan has no rectangle textures. */
#pragma once

#include "ir/ir.h"

/* Makes each a 2D texture, whose coordinates are divided by its size. For glslang's output. */
void input_lower_rectangles(ir_module *module);
