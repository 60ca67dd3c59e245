/* SPIR-V binaries, by way of SPIRV-Tools. Errors are its diagnostics, cut to one line. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define SPIRV_ENVIRONMENT SPV_ENV_UNIVERSAL_1_6

/* Checks the universal rules, allowing the loosest block layout that Vulkan offers. */
bool spirv_validate(GBytes *binary, GError **error);

typedef struct {
    uint32_t vulkan_minor; /* 2 or more for Vulkan's rules; 0 for the universal ones */
    bool scalar_layout, standard_uniforms;
    uint32_t max_nesting; /* 0 for the specification's own limit */
} spirv_rules;

bool spirv_validate_for(GBytes *binary, const spirv_rules *rules, GError **error);

/* An error reads "LINE: message". */
GBytes *spirv_assemble(const char *text, GError **error);
/* The caller frees the text. */
char *spirv_disassemble(GBytes *binary, GError **error);

/* The name of an opcode, without "Op". */
const char *spirv_opcode_name(uint32_t opcode);

struct spv_diagnostic_t;
/* Sets `error` from a diagnostic, which may be NULL, and frees that. Returns false. */
bool spirv_fail(struct spv_diagnostic_t *diagnostic, GError **error);
