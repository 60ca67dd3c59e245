/* GLSL and HLSL, through glslang. */
#pragma once

#include "harness/input/input.h"
#include "harness/input/kind.h"

/* A module with line information, not validated: HLSL's may need normalising first. An error is the
 * compiler's first: "FILE:LINE: message". */
ir_module *input_compile(const char *path, const char *text, input_kind kind,
                         const input_options *options, GError **error);

/* OpenGL's GLSL, which has no #include, with its macros expanded and every line where it was. The
 * caller frees it. */
char *input_preprocess(const char *path, const char *text, input_kind kind,
                       const input_options *options, GError **error);
