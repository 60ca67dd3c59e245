/* The built-in variables that core GLSL dropped, as declarations of ordinary ones. */
#pragma once

#include "ir/ir.h"

/* Goes before a name that GLSL 4.60 does not let a shader declare. */
#define INPUT_RENAMED "wavecost_renamed_"

bool input_is_fixed_function(const char *name);
/* Appends the declaration of INPUT_RENAMED `name`. `length` is for gl_FragData and gl_TexCoord. */
void input_declare_fixed_function(GString *text, const char *name, SpvExecutionModel stage,
                                  unsigned length);
