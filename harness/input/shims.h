/* C entries to the parts of glslang and SPIRV-Tools that have none that works. */
#pragma once

#include <glib.h>
#include <spirv/unified1/spirv.h>
#include <stdbool.h>

G_BEGIN_DECLS

typedef struct {
    const char *path, *text, *preamble, *entry;
    SpvExecutionModel stage;
    bool hlsl;
    /* Finds an included file. Returns its text and sets `path`, both of which must last until the
     * compile ends; or returns NULL. */
    const char *(*include)(void *data, const char *name, const char *includer, size_t depth,
                           const char **path);
    void *data;
} shim_source;

/* Unoptimised SPIR-V with line information, or NULL and the log, which the caller frees. */
GBytes *shim_compile(const shim_source *source, char **log);

/* GLSL with its macros expanded, as OpenGL would, and every line where it was; or NULL and the log.
 * The caller frees either. */
char *shim_preprocess(const shim_source *source, char **log);

/* Runs spirv-opt's passes, by their flags, then NULL. Keeps unused inputs and descriptors. Returns
 * the result, or NULL and a message, which the caller frees. */
GBytes *shim_optimise(GBytes *binary, const char *const *flags, char **message);

G_END_DECLS
