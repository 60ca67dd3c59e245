/* GLSL and HLSL, through glslang. */
#pragma once

#include "harness/input/input.h"
#include "harness/input/kind.h"

/* SPIR-V with line information. HLSL's may need normalising before it is valid. An error is the
 * compiler's first: "FILE:LINE: message". */
GBytes *input_compile(const char *path, const char *text, input_kind kind,
                      const input_options *options, GError **error);
