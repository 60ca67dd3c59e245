/* shader-db's and piglit's .shader_test files: a [require] section, then GLSL for each stage. */
#pragma once

#include "harness/input/input.h"

/* Appends an input_shader for each stage or, unless it is SpvExecutionModelMax, for `wanted`. A
 * stage that does not compile has an error of its own. */
bool input_read_shader_test(const char *path, const char *text, SpvExecutionModel wanted,
                            const input_options *options, GPtrArray *shaders, GError **error);
