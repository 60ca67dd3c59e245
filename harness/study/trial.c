#include "harness/study/trial.h"

#include "harness/sim/sim.h"

/* Of SPIR-V; a module takes some 50 times that in memory. */
#define MAX_CACHED_BYTES (1 << 20)

typedef struct {
    ir_module *module;
    cost_shader *lowering;
    bool observes_subgroup;
    ir_profile *guessed;
    char *checksum;
} cached_form;

struct trial_cache {
    const workload *data;
    uint64_t max_steps;
    GHashTable *forms; /* by binary */
    size_t bytes;
    /* By checksum and subgroup size. They are small and slow to make, so they outlast the forms. */
    GHashTable *profiles;
};

static void free_form(gpointer data)
{
    cached_form *form = data;
    g_free(form->checksum);
    ir_profile_free(form->guessed);
    cost_shader_free(form->lowering);
    ir_module_free(form->module);
    g_free(form);
}

trial_cache *trial_cache_new(const workload *data, uint64_t max_steps)
{
    trial_cache cache = {
        data, max_steps,
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                              free_form),
        0, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ir_profile_free)};
    return g_memdup2(&cache, sizeof cache);
}

void trial_cache_free(trial_cache *cache)
{
    g_hash_table_unref(cache->forms);
    g_hash_table_unref(cache->profiles);
    g_free(cache);
}

static cached_form *find_form(trial_cache *cache, ir_module *module)
{
    g_autoptr(GBytes) binary = ir_module_write(module);
    cached_form *form = g_hash_table_lookup(cache->forms, binary);
    if (form) {
        ir_module_free(module);
        return form;
    }
    if (cache->bytes > MAX_CACHED_BYTES) {
        g_hash_table_remove_all(cache->forms);
        cache->bytes = 0;
    }
    cache->bytes += g_bytes_get_size(binary);
    form = g_new0(cached_form, 1);
    form->module = module;
    form->checksum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, binary);
    form->lowering = cost_shader_new(module);
    form->observes_subgroup = sim_observes_subgroup(module);
    form->guessed = ir_profile_guess(ir_entry_function(module));
    g_hash_table_insert(cache->forms, g_steal_pointer(&binary), form);
    return form;
}

static const ir_profile *measure(const trial_cache *cache, const cached_form *form,
                                 uint32_t wave_size, GError **error)
{
    sim_options options = SIM_OPTIONS_DEFAULT;
    options.max_steps = cache->max_steps;
    if (form->observes_subgroup)
        options.subgroup_size = wave_size;
    g_autofree char *key = g_strdup_printf("%s %u", form->checksum, options.subgroup_size);
    ir_profile *profile = g_hash_table_lookup(cache->profiles, key);
    if (profile)
        return profile;
    g_autoptr(sim_result) run = sim_run(form->module, cache->data, &options, error);
    if (!run)
        return NULL;
    profile = ir_profile_copy(run->profile);
    g_hash_table_insert(cache->profiles, g_steal_pointer(&key), profile);
    return profile;
}

bool trial_price(trial_cache *cache, ir_module *module, const gpu_model *model, bool run,
                 trial *result, GError **error)
{
    cached_form *form = find_form(cache, module);
    g_autoptr(cost_program) program = cost_lower(form->lowering, model, error);
    if (!program)
        return false;
    const ir_profile *measured =
        run ? measure(cache, form, cost_program_statistics(program)->wave_size, error) : NULL;
    if (run && !measured)
        return false;
    *result = (trial){g_steal_pointer(&program), form->guessed, measured};
    return true;
}
