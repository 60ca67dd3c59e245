#include "harness/study/compare.h"
#include "harness/cli/cli.h"
#include "harness/report/compare_page.h"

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
    g_autoptr(GPtrArray) variants = cli_parse_variants(base, others, &error);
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
    int problems = cli_report_problems(found);
    g_autoptr(page) report = page_new(flags.style);
    compare_page_add(report, found);
    if (!cli_write_reports(&flags, results_write_json, found, report, &error))
        return cli_fail(NULL, error);
    return MAX(status, problems);
}

const cli_command cli_compare = {"compare", "INPUT...",
                                 "What each variant gains or loses on each GPU", run};
