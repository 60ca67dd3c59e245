#include "harness/meters/shader.h"

#include "ir/spirv.h"

static void free_entry(gpointer data)
{
    meter_module *entry = data;
    for (int i = 0; i < IR_PROFILE_WIDTHS; i++) {
        g_clear_pointer(&entry->runs[i], sim_result_free);
        g_clear_error(&entry->failures[i]);
    }
    g_clear_pointer(&entry->lowering, cost_shader_free);
    g_clear_error(&entry->invalid);
    g_bytes_unref(entry->binary);
    ir_module_free(entry->module);
    g_free(entry);
}

static guint hash_entry(gconstpointer entry)
{
    return g_bytes_hash(((const meter_module *)entry)->binary);
}

static gboolean same_entry(gconstpointer first, gconstpointer second)
{
    const meter_module *a = first, *b = second;
    return a->origin->data == b->origin->data && g_bytes_equal(a->binary, b->binary);
}

meter_module *meter_shader_add(meter_shader *shader, ir_module *module)
{
    return meter_shader_add_from(shader, module, &shader->origin);
}

meter_module *meter_shader_add_from(meter_shader *shader, ir_module *module,
                                    const meter_origin *origin)
{
    g_autoptr(GBytes) binary = ir_module_write(module);
    meter_module *entry =
        g_hash_table_lookup(shader->modules, &(meter_module){.binary = binary, .origin = origin});
    if (entry) {
        ir_module_free(module);
        return entry;
    }
    entry = g_new0(meter_module, 1);
    entry->module = module;
    entry->origin = origin;
    entry->binary = g_steal_pointer(&binary);
    if (!shader->original || spirv_validate(entry->binary, &entry->invalid))
        entry->observes_subgroup = sim_observes_subgroup(module);
    g_hash_table_add(shader->modules, entry);
    return entry;
}

void meter_shader_drop(meter_shader *shader, meter_module *entry)
{
    if (entry == shader->original)
        return;
    g_hash_table_remove_all(shader->checks);
    g_hash_table_remove_all(shader->recipes);
    g_hash_table_remove(shader->modules, entry);
}

meter_shader *meter_shader_new(ir_module *module, workload *data, uint64_t max_steps)
{
    meter_shader *shader = g_new0(meter_shader, 1);
    shader->origin.data = shader->data = data;
    shader->max_steps = max_steps;
    shader->modules = g_hash_table_new_full(hash_entry, same_entry, NULL, free_entry);
    shader->recipes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    shader->checks =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    shader->original = meter_shader_add(shader, module);
    return shader;
}

void meter_shader_free(meter_shader *shader)
{
    if (!shader)
        return;
    g_hash_table_unref(shader->checks);
    g_hash_table_unref(shader->recipes);
    g_hash_table_unref(shader->modules);
    workload_free(shader->data);
    if (shader->study)
        shader->free_study(shader->study);
    g_free(shader);
}

char *meter_module_checksum(const meter_module *entry)
{
    enum {
        HEADER_WORDS = 5
    };
    size_t size;
    const uint32_t *words = g_bytes_get_data(entry->binary, &size);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    for (size_t at = HEADER_WORDS; at < size / sizeof *words;
         at += words[at] >> SpvWordCountShift) {
        SpvOp op = words[at] & SpvOpCodeMask;
        if (op != SpvOpString && op != SpvOpLine && op != SpvOpNoLine && op != SpvOpSource &&
            op != SpvOpSourceContinued && op != SpvOpModuleProcessed)
            g_checksum_update(sum, (const guchar *)&words[at],
                              (gssize)((words[at] >> SpvWordCountShift) * sizeof *words));
    }
    return g_strndup(g_checksum_get_string(sum), 12);
}

const sim_result *meter_simulate(const meter_shader *shader, meter_module *entry,
                                 uint32_t subgroup_size, GError **error)
{
    sim_options options = SIM_OPTIONS_DEFAULT;
    options.max_steps = shader->max_steps;
    if (entry->observes_subgroup)
        options.subgroup_size = subgroup_size;
    int slot = ir_profile_width_index(options.subgroup_size);
    if (slot < 0) {
        error_unsupported(error, "a subgroup size of %u", subgroup_size);
        return NULL;
    }
    if (!entry->runs[slot] && !entry->failures[slot])
        entry->runs[slot] =
            sim_run(entry->module, entry->origin->data, &options, &entry->failures[slot]);
    if (entry->failures[slot])
        g_propagate_error(error, g_error_copy(entry->failures[slot]));
    return entry->runs[slot];
}

cost_program *meter_lower(meter_module *entry, const gpu_model *model, GError **error)
{
    if (!entry->lowering)
        entry->lowering = cost_shader_new(entry->module);
    return cost_lower(entry->lowering, model, error);
}
