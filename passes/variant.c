#include "passes/variant.h"

static void clear_step(gpointer data)
{
    pass_step *step = data;
    g_free(step->options);
    g_strfreev(step->settings);
}

static const pass_info *find_pass(const char *name, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const pass_info *const *pass = pass_list; *pass; pass++) {
        if (g_ascii_strcasecmp(name, (*pass)->name) == 0)
            return *pass;
        g_ptr_array_add(known, (gpointer)(*pass)->name);
    }
    g_ptr_array_add(known, (gpointer) "none");
    g_ptr_array_add(known, NULL);
    error_unknown_name(error, "pass", name, (const char *const *)known->pdata);
    return NULL;
}

static bool add_step(pass_variant *variant, char *text, GError **error)
{
    if (!*g_strstrip(text))
        return error_input(error, "a pass is missing");
    if (g_ascii_strcasecmp(text, "none") == 0)
        return true;
    g_auto(GStrv) parts = g_strsplit(text, ":", -1);
    const pass_info *pass = find_pass(g_strstrip(parts[0]), error);
    if (!pass)
        return false;
    pass_step step = {pass, g_memdup2(pass->defaults, pass->options_size), g_strdupv(parts + 1)};
    g_array_append_val(variant->steps, step);
    return pass_apply_settings(pass, step.settings, step.options, error);
}

pass_variant *variant_parse(const char *text, GError **error)
{
    g_autoptr(pass_variant) variant = g_new(pass_variant, 1);
    variant->name = g_strdup(text);
    variant->steps = g_array_new(FALSE, FALSE, sizeof(pass_step));
    g_array_set_clear_func(variant->steps, clear_step);
    g_auto(GStrv) steps = g_strsplit(*text ? text : " ", ",", -1);
    for (char **step = steps; *step; step++) {
        if (!add_step(variant, *step, error)) {
            g_prefix_error(error, "variant '%s': ", text);
            return NULL;
        }
    }
    return g_steal_pointer(&variant);
}

void variant_free(pass_variant *variant)
{
    if (!variant)
        return;
    g_free(variant->name);
    g_array_unref(variant->steps);
    g_free(variant);
}

bool variant_needs_gpu(const pass_variant *variant)
{
    for (guint i = 0; i < variant->steps->len; i++) {
        if (g_array_index(variant->steps, pass_step, i).pass->needs_gpu)
            return true;
    }
    return false;
}

bool variant_apply(const pass_variant *variant, ir_module *module, const pass_target *target)
{
    bool progress = false;
    for (guint i = 0; i < variant->steps->len; i++) {
        const pass_step *step = &g_array_index(variant->steps, pass_step, i);
        progress |= step->pass->run(module, step, target);
    }
    return progress;
}
