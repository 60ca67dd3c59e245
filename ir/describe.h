/* Values as text, for people who have no source line to look at. */
#pragma once

#include "ir/ir.h"

/* A short expression such as "Dot(normal, light) > 0.5". The caller frees it. */
char *ir_describe(const ir_inst *value);
