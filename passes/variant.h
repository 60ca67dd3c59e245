/* A variant: a list of passes with options, written "cse,flatten:limit=8:expensive=no". */
#pragma once

#include "passes/pass.h"

typedef struct {
    char *name;    /* as it was written */
    GArray *steps; /* pass_step; none for "none" */
} pass_variant;

pass_variant *variant_parse(const char *text, GError **error);
void variant_free(pass_variant *variant);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pass_variant, variant_free)

/* Whether a pass of it has no meaning without a GPU. */
bool variant_needs_gpu(const pass_variant *variant);
/* Runs it on a normalised module. If it returns false, the module is as it was. */
bool variant_apply(const pass_variant *variant, ir_module *module, const pass_target *target);
