#include "harness/cli/cli.h"

GPtrArray *cli_parse_variants(const char *base, char **others, GError **error)
{
    static const char *const usual[] = {"mesa", "flatten:limit=all", NULL};
    const char *const *next = others ? (const char *const *)others : usual;
    g_autoptr(GPtrArray) variants = g_ptr_array_new_with_free_func((GDestroyNotify)variant_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const char *text = base ? base : "none"; text; text = *next++) {
        if (!g_hash_table_add(seen, (gpointer)text))
            continue;
        pass_variant *variant = variant_parse(text, error);
        if (!variant)
            return NULL;
        g_ptr_array_add(variants, variant);
    }
    return g_steal_pointer(&variants);
}

int cli_report_problems(const results *found)
{
    int status = CLI_DONE;
    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < found->rows->len; i++) {
        const result_row *row = results_row(found, i);
        if (row->outcome != RESULT_ERROR && !row->differs)
            continue;
        g_autofree char *message =
            row->differs
                ? g_strdup_printf("variant '%s' changed the outputs: %s", row->variant, row->reason)
                : g_strdup(row->reason);
        if (g_hash_table_add(said, g_strconcat(row->shader, "\n", message, NULL)))
            cli_complain(row->shader, message);
        status = MAX(status, row->differs ? CLI_REGRESSION : CLI_BAD_INPUT);
    }
    return status;
}
