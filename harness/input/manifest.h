/* A manifest (docs/inputs.md): a list of named permutations of shader files. */
#pragma once

#include "base/json.h"

/* Paths are ready to open. What the manifest leaves out is NULL. */
typedef struct {
    char *name, *file, *workload;
    char *entry, *stage, *language;
    char **macros;          /* NAME=VALUE; never NULL */
    char **include_folders; /* never NULL */
    json_t *constants;      /* specialisation constants, as in a workload file */
    double weight;
} manifest_shader;

typedef struct input_manifest {
    char *path;
    GPtrArray *shaders; /* manifest_shader, in the file's order */
    GHashTable *by_name;
} input_manifest;

/* The files that it names are not opened: a missing one costs only its own rows. */
input_manifest *manifest_read(const char *path, size_t size_limit, GError **error);
void manifest_free(input_manifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(input_manifest, manifest_free)

/* NULL if it has no shader of that name, or is NULL itself. */
const manifest_shader *manifest_find(const input_manifest *manifest, const char *name);
