#include "harness/study/compare.h"
#include "harness/cli/cli.h"
#include "harness/report/compare_page.h"

/* The base, then each other variant once. */
static GPtrArray *parse_variants(const char *base, char **others, GError **error)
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

/* Prints a line for each shader's errors and changed outputs, and returns the exit status. */
static int report_problems(const results *found)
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

static int run(char **argv)
{
    g_autofree char *base = NULL;
    g_auto(GStrv) others = NULL;
    const GOptionEntry own[] = {
        {"variant", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &others,
         "Passes to try; repeat it for more (mesa, and flatten:limit=all)", "PASSES"},
        {"base", 0, 0, G_OPTION_ARG_FILENAME, &base, "The variant to compare against (none)",
         "PASSES"},
        {0},
    };
    g_autoptr(GError) error = NULL;
    g_auto(cli_flags) flags = {0};
    if (!cli_parse(&cli_compare, argv, own,
                   CLI_SOURCES | CLI_WORKLOAD | CLI_GPUS | CLI_WORKERS | CLI_REPORTS, &flags,
                   &error))
        return cli_fail(NULL, error);
    if (!flags.operands[0]) {
        cli_complain(NULL, "usage: wavecost compare INPUT... [OPTION...]");
        return CLI_BAD_INPUT;
    }
    g_autoptr(GPtrArray) variants = parse_variants(base, others, &error);
    g_autoptr(GPtrArray) gpus =
        variants ? meter_select((const char *const *)flags.gpu_names, &flags.meter, &error) : NULL;
    if (!gpus)
        return cli_fail(NULL, error);
    int status = CLI_DONE;
    g_autoptr(GPtrArray) files = cli_find_shaders(&flags, &status);
    if (!files->len)
        return status;

    compare_plan plan = {files, variants, gpus, flags.subject, flags.pool};
    g_autoptr(results) found = compare_run(&plan, &error);
    if (!found)
        return cli_fail(NULL, error);
    int problems = report_problems(found);
    g_autoptr(page) report = page_new(flags.style);
    compare_page_add(report, found);
    if (!cli_write_reports(&flags, results_write_json, found, report, &error))
        return cli_fail(NULL, error);
    return MAX(status, problems);
}

const cli_command cli_compare = {"compare", "INPUT...",
                                 "What each variant gains or loses on each GPU", run};
