/* One shader as the meters see it: its workload, and the distinct modules that variants make of it.
 * Variants often come out the same, so each module is validated and simulated at most once. */
#pragma once

#include "harness/sim/sim.h"
#include "models/cost.h"

/* Where a module's ids and data come from: the shader itself, or a module from outside. */
typedef struct {
    const workload *data;
    const char *incomparable; /* why its outputs cannot be matched with the shader's, or NULL */
} meter_origin;

typedef struct {
    ir_module *module;
    GBytes *binary;
    const meter_origin *origin; /* a meter runs it on origin->data */
    GError *invalid;            /* why spirv-val refuses it, or NULL */
    /* Private to shader.c. */
    cost_shader *lowering;
    bool observes_subgroup;
    sim_result *runs[IR_PROFILE_WIDTHS];
    GError *failures[IR_PROFILE_WIDTHS];
} meter_module;

typedef struct {
    meter_module *original; /* the variant "none" */
    workload *data;
    meter_origin origin; /* of the original, and of what passes make of it */
    uint64_t max_steps;
    GHashTable *modules; /* by binary and data */
    GHashTable *checks;  /* private to check.c */
    GHashTable *recipes; /* entries by a string that says how each was made; emptied by a drop */
    void *study;         /* the study layer's own, which free_study frees last */
    GDestroyNotify free_study;
} meter_shader;

/* Takes over a valid normalised module and its workload. */
meter_shader *meter_shader_new(ir_module *module, workload *data, uint64_t max_steps);
void meter_shader_free(meter_shader *shader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(meter_shader, meter_shader_free)

/* Takes over `module`, and returns the shader's entry with those contents. */
meter_module *meter_shader_add(meter_shader *shader, ir_module *module);
/* The same for a module of another origin, which must last as long as the shader. */
meter_module *meter_shader_add_from(meter_shader *shader, ir_module *module,
                                    const meter_origin *origin);
/* Frees an entry other than the original, for a study that makes many in turn. */
void meter_shader_drop(meter_shader *shader, meter_module *entry);

/* Tells modules apart, but not by their source's path or lines. The caller frees it. */
char *meter_module_checksum(const meter_module *entry);

/* The module's run in the simulator with that subgroup size. The entry owns it. */
const sim_result *meter_simulate(const meter_shader *shader, meter_module *entry,
                                 uint32_t subgroup_size, GError **error);
/* The module as that GPU's back end would compile it. The caller frees it before the entry. */
cost_program *meter_lower(meter_module *entry, const gpu_model *model, GError **error);
