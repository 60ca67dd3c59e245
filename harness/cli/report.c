#include "harness/cli/cli.h"
#include "harness/report/pages/campaign.h"
#include "harness/report/pages/explain.h"
#include "harness/report/pages/gate.h"
#include "harness/report/pages/sweep.h"
#include "harness/report/pages/tune.h"
#include "harness/report/pages/validate.h"
#include "harness/report/shard.h"
#include "harness/report/stored.h"

#include <string.h>

/* Each kind of result other than a comparison, by a member that only it has. */
static const struct {
    const char *member;
    void (*add)(page *report, const json_t *stored);
} kinds[] = {
    {"accuracy", validate_page_add}, {"branches", explain_page_add},
    {"crossovers", sweep_page_add},  {"gate", gate_page_add},
    {"tuned", tune_page_add},        {"validation", campaign_page_add},
};

static bool render_object(const cli_flags *flags, const json_t *stored, GError **error)
{
    const char *path = flags->operands[0];
    if (flags->shader_db)
        return error_input(error, "%s: --format shader-db needs the results of 'compare'", path);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!json_object_get(stored, kinds[i].member))
            continue;
        g_autoptr(page) report = page_new(flags->style);
        kinds[i].add(report, stored);
        return cli_write_reports(flags, results_write_object, stored, report, error);
    }
    return error_input(error, "%s: it holds no kind of result that this wavecost knows", path);
}

/* Keeps the rows of the base, which the others are measured against, and of one variant. */
static bool keep_variant(results *found, const char *variant, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    result_row *rows = (result_row *)found->rows->data;
    guint kept = 0;
    for (guint i = 0; i < found->rows->len; i++) {
        if (!g_ptr_array_find(known, rows[i].variant, NULL))
            g_ptr_array_add(known, (gpointer)rows[i].variant);
        if (results_is_base(found, &rows[i]) || strcmp(rows[i].variant, variant) == 0)
            rows[kept++] = rows[i];
    }
    g_array_set_size(found->rows, kept);
    g_ptr_array_add(known, NULL);
    const char *const *names = (const char *const *)known->pdata;
    return g_strv_contains(names, variant) || error_unknown_name(error, "variant", variant, names);
}

static bool render_files(const cli_flags *flags, const char *variant, GError **error)
{
    bool comparison = true, several = flags->operands[1] != NULL;
    g_autoptr(results) found =
        several ? shard_merge((const char *const *)flags->operands, error) : results_new(NULL);
    if (!found ||
        (!several && !stored_read(flags->operands[0], STORED_WHOLE, found, &comparison, error)))
        return false;
    if (!comparison && variant)
        return error_input(error, "%s: --variant needs the results of 'compare'",
                           flags->operands[0]);
    if (!comparison)
        return render_object(flags, found->others, error);
    g_autofree char *shards = shard_describe(found);
    if (shards && several) {
        g_autofree char *message = g_strconcat("warning: these are only ", shards, NULL);
        cli_complain(NULL, message);
    }
    return (!variant || keep_variant(found, variant, error)) &&
           cli_write_comparison(flags, found, error);
}

static int run(char **argv)
{
    g_autofree char *variant = NULL;
    const GOptionEntry own[] = {
        {"variant", 0, 0, G_OPTION_ARG_FILENAME, &variant, "Only this variant, and the base",
         "PASSES"},
        {0},
    };
    g_autoptr(GError) error = NULL;
    g_auto(cli_flags) flags = {0};
    if (!cli_parse(&cli_report, argv, own, CLI_REPORTS | CLI_ROWS | CLI_IN_PLACE, &flags, &error) ||
        !cli_has_operands(&cli_report, &flags, &error))
        return cli_fail(NULL, error);
    return render_files(&flags, variant, &error) ? CLI_DONE : cli_fail(NULL, error);
}

const cli_command cli_report = {"report", "RESULTS...",
                                "Merge stored results, and show them in any format", run};
