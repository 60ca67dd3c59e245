/* Running passes in tests. */
#pragma once

#include "passes/pass.h"
#include "tests/support/shader.h"

/* A copy of `module` after `variant`. Fails the test unless it is valid, the variant's report of
 * progress is true, and on synthetic data it gives the same outputs with no undefined behaviour.
 * `target` may be NULL. */
ir_module *test_apply(const ir_module *module, const char *variant, const pass_target *target);

/* The conditional branches that `variant` leaves in a shader, checked as above. */
unsigned test_branches_left(const char *extension, const char *source, const char *variant);

/* A fragment shader around `body`. `c` and `d` differ from pixel to pixel, each true somewhere; `i`
 * is the pixel's column; `a` and `b` are inputs; `x` and `color` are written out. */
#define TEST_FRAGMENT(body)                                                                        \
    "#extension GL_EXT_control_flow_attributes : require\n"                                        \
    "#extension GL_EXT_nonuniform_qualifier : require\n"                                           \
    "#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require\n"                       \
    "#extension GL_KHR_shader_subgroup_arithmetic : require\n"                                     \
    "#extension GL_KHR_shader_subgroup_shuffle : require\n"                                        \
    "layout(location = 0) in vec4 first; layout(location = 1) in vec4 second;\n"                   \
    "layout(location = 0) out vec4 color;\n"                                                       \
    "layout(binding = 0) uniform U { float k; vec4 table[4]; };\n"                                 \
    "layout(binding = 1) uniform sampler2D picture;\n"                                             \
    "layout(binding = 2) buffer B { float cell; float cells[]; };\n"                               \
    "layout(binding = 3) uniform texture2D image; layout(binding = 4) uniform sampler smoothly;\n" \
    "void main() { int i = int(gl_FragCoord.x), j = int(gl_FragCoord.y);\n"                        \
    "bool c = (i & 2) == 0, d = (j & 2) == 0; vec4 a = first, b = second;\n"                       \
    "float x = a.x; color = b;\n" body "\n color.x += x; }"

/* How many instructions with that opcode `variant` leaves in a shader, checked as above. */
unsigned test_ops_left(const char *extension, const char *source, const char *variant, ir_op op);
#define AFTER(variant, op, body) test_ops_left("frag", TEST_FRAGMENT(body), variant, op)
