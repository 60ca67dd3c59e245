#include "harness/study/subject.h"

#include "harness/input/normalise.h"

#include <math.h>

char *subject_find_workload(const char *path, const input_options *options)
{
    const manifest_shader *listed = manifest_find(options->manifest, path);
    if (listed && listed->workload)
        return g_strdup(listed->workload);
    path = listed ? listed->file : path;
    static const char *const endings[] = {".workload.json", ".workload.JSON", ".WORKLOAD.JSON"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *beside = g_strconcat(path, endings[i], NULL);
        if (g_file_test(beside, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&beside);
    }
    return NULL;
}

meter_shader *subject_prepare(const char *path, input_shader *shader,
                              const subject_options *options, GError **error)
{
    if (shader->stage != SpvExecutionModelGLCompute && shader->stage != SpvExecutionModelVertex &&
        shader->stage != SpvExecutionModelFragment) {
        error_unsupported(error, "the %s stage", ir_stage_name(shader->stage));
        return NULL;
    }
    if (shader->error) {
        g_propagate_error(error, g_error_copy(shader->error));
        return NULL;
    }
    const input_manifest *manifest = options->input.manifest;
    const manifest_shader *listed = manifest_find(manifest, path);
    workload_options wanted = options->workload;
    g_autofree char *beside = wanted.file ? NULL : subject_find_workload(path, &options->input);
    g_autoptr(workload_file) file = NULL;
    if (beside) {
        wanted.file = file = workload_file_read(beside, options->input.max_file_size, error);
        if (!file)
            return NULL;
    }
    if (wanted.file && !workload_specialise(wanted.file, shader->module, error))
        return NULL;
    if (listed &&
        !workload_specialise_with(listed->constants, manifest->path, shader->module, error))
        return NULL;
    g_autoptr(ir_module) module = input_normalise(shader->module, true, &options->input, error);
    workload *data = module ? workload_new(module, &wanted, error) : NULL;
    return data ? meter_shader_new(g_steal_pointer(&module), data, options->max_steps) : NULL;
}

GPtrArray *subject_load_one(const char *path, const input_options *options, GError **error)
{
    if (!manifest_find(options->manifest, path) && g_file_test(path, G_FILE_TEST_IS_DIR)) {
        error_input(error, "%s: a folder, but this command takes one shader", path);
        return NULL;
    }
    g_autoptr(GPtrArray) shaders = input_load(path, options, error);
    const input_shader *only = shaders && shaders->len == 1 ? shaders->pdata[0] : NULL;
    if (only && only->error) {
        g_propagate_error(error, g_error_copy(only->error));
        return NULL;
    }
    if (!shaders || only)
        return g_steal_pointer(&shaders);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < shaders->len; i++) {
        const input_shader *shader = shaders->pdata[i];
        g_string_append_printf(names, "%s%s (%s)", i ? ", " : "", shader->entry,
                               ir_stage_name(shader->stage));
    }
    error_input(error, "%s: choose an entry point with --entry or --stage: %s", path, names->str);
    return NULL;
}

meter_module *subject_variant(meter_shader *shader, const pass_variant *variant,
                              const meter_gpu *gpu, GError **error)
{
    const ir_module *original = shader->original->module;
    if (!variant->steps->len)
        return shader->original;
    pass_target target = gpu ? meter_gpu_target(gpu, ir_entry_stage(original)) : (pass_target){0};
    g_autoptr(ir_module) module = ir_module_clone(original);
    if (!variant_apply(variant, module, &target))
        return shader->original;
    meter_module *entry = meter_shader_add(shader, g_steal_pointer(&module));
    if (!entry->invalid)
        return entry;
    error_internal(error, "variant '%s' made %s", variant->name, entry->invalid->message);
    return NULL;
}

double subject_coverage(meter_shader *shader, uint32_t subgroup_size)
{
    const sim_result *run = meter_simulate(shader, shader->original, subgroup_size, NULL);
    if (!run)
        return NAN;
    g_autoptr(ir_cfg) cfg = ir_cfg_new(ir_entry_function(shader->original->module));
    return ir_profile_coverage(run->profile, cfg);
}

uint32_t subject_branch_count(const ir_module *module)
{
    uint32_t count = 0;
    ir_foreach_block(block, ir_entry_function(module))
        count += ir_successor_count(block) > 1;
    return count;
}
