#include "harness/study/compare.h"
#include "harness/cli/cli.h"
#include "harness/report/shard.h"

static void keep_shard(shard *part, GPtrArray *files)
{
    for (guint i = 0; i < files->len;) {
        if (shard_takes(part, files->pdata[i]))
            i++;
        else
            g_ptr_array_remove_index(files, i);
    }
}

static int run(char **argv)
{
    g_autofree char *base = NULL;
    g_autofree char *share = NULL;
    g_auto(GStrv) others = NULL;
    const GOptionEntry own[] = {
        {"variant", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &others,
         "Passes to try; repeat it for more (mesa, and flatten:limit=all)", "PASSES"},
        {"base", 0, 0, G_OPTION_ARG_FILENAME, &base, "The variant to compare against (none)",
         "PASSES"},
        {"shard", 0, 0, G_OPTION_ARG_FILENAME, &share,
         "Only part K of N, by a hash of each shader's name; 'report' merges them", "K/N"},
        {0},
    };
    g_autoptr(GError) error = NULL;
    g_auto(cli_flags) flags = {0};
    if (!cli_parse(&cli_compare, argv, own,
                   CLI_SOURCES | CLI_WORKLOAD | CLI_GPUS | CLI_WORKERS | CLI_REPORTS | CLI_ROWS,
                   &flags, &error))
        return cli_fail(NULL, error);
    if (!flags.operands[0]) {
        cli_complain(NULL, "usage: wavecost compare INPUT... [OPTION...]");
        return CLI_BAD_INPUT;
    }
    g_autoptr(shard) part = share ? shard_parse(share, &error) : NULL;
    if (share && !part)
        return cli_fail(NULL, error);
    g_autoptr(GPtrArray) variants = cli_parse_variants(base, others, &error);
    g_autoptr(GPtrArray) gpus =
        variants ? meter_select((const char *const *)flags.gpu_names, &flags.meter, &error) : NULL;
    if (!gpus)
        return cli_fail(NULL, error);
    int status = CLI_DONE;
    g_autoptr(GPtrArray) files = cli_find_shaders(&flags, &status);
    if (!files->len)
        return status;
    if (part)
        keep_shard(part, files);

    compare_plan plan = {files, variants, gpus, flags.subject, flags.pool};
    g_autoptr(results) found = compare_run(&plan, &error);
    if (!found)
        return cli_fail(NULL, error);
    int problems = cli_report_problems(found);
    if (part)
        shard_record(part, found);
    if (!cli_write_comparison(&flags, found, &error))
        return cli_fail(NULL, error);
    return MAX(status, problems);
}

const cli_command cli_compare = {"compare", "INPUT...",
                                 "What each variant gains or loses on each GPU", run};
