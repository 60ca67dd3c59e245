#include "harness/cli/cli.h"

const char *cli_one_operand(const cli_command *command, const cli_flags *flags, GError **error)
{
    if (g_strv_length(flags->operands) == 1)
        return flags->operands[0];
    error_input(error, "usage: wavecost %s %s [OPTION...]", command->name, command->operands);
    return NULL;
}

GPtrArray *cli_find_shaders(const cli_flags *flags, int *status)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    for (char **operand = flags->operands; *operand; operand++) {
        g_autoptr(GError) error = NULL;
        if (!input_discover(*operand, found, &error))
            *status = cli_fail(NULL, error);
    }
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < found->len; i++) {
        if (g_hash_table_add(seen, g_canonicalize_filename(found->pdata[i], NULL)))
            g_ptr_array_add(files, g_steal_pointer(&found->pdata[i]));
    }
    return files;
}

GPtrArray *cli_one_gpu(const cli_flags *flags, const pass_variant *variant, GError **error)
{
    if (!flags->gpu_names && variant_needs_gpu(variant)) {
        error_input(error, "variant '%s' depends on the GPU; name one with --gpu", variant->name);
        return NULL;
    }
    if (!flags->gpu_names)
        return g_ptr_array_new();
    g_autoptr(GPtrArray) gpus =
        meter_select((const char *const *)flags->gpu_names, &flags->meter, error);
    if (!gpus || gpus->len == 1)
        return g_steal_pointer(&gpus);
    error_input(error, "--gpu names %u GPUs, but this command takes one", gpus->len);
    return NULL;
}
