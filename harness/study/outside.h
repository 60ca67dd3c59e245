/* Variants that are not made by our passes: another tool's output, or a second file. */
#pragma once

#include "harness/input/input.h"

/* An ordered set of sources, each with the name that a variant starts with to use it. */
typedef struct outside_sources outside_sources;

/* `seconds` limits each run of a tool. */
outside_sources *outside_new(unsigned seconds);
void outside_free(outside_sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(outside_sources, outside_free)

/* From --variant-cmd: "NAME=COMMAND". */
bool outside_add_tool(outside_sources *sources, const char *definition, GError **error);
/* From --after, under the name "after". `inputs` are the files and folders that it mirrors. */
bool outside_add_after(outside_sources *sources, const char *path, char *const *inputs,
                       GError **error);
/* Then NULL. */
const char *const *outside_names(const outside_sources *sources);

/* Source number `index`'s version of one entry point of the file at `path`: valid, and not yet
 * normalised. If it was read from a file, `file` gets that path. The caller frees both. */
ir_module *outside_load(const outside_sources *sources, guint index, const char *path,
                        const input_shader *shader, const input_options *options, char **file,
                        GError **error);
