#include "harness/study/campaign.h"
#include "harness/cli/device.h"
#include "harness/report/campaign_page.h"
#include "harness/study/held_out.h"

static int run(char **argv)
{
    g_autofree char *parent = NULL, *start = NULL, *only = NULL;
    int passes = CALIBRATE_PASSES;
    const GOptionEntry own[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &parent,
         "Where to make the device's folder (results)", "DIR"},
        {"only", 0, 0, G_OPTION_ARG_FILENAME, &only,
         "Run only these microbenchmarks, held-out kernels and sweeps, with commas and *", "NAMES"},
        CLI_CALIBRATION_FLAGS(&start, &passes),
        {0},
    };
    g_autoptr(GError) error = NULL;
    g_auto(cli_flags) flags = {0};
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    calibrate_suite_names(names);
    held_out_kernel_names(names);
    held_out_sweep_names(names);
    if (!cli_parse(&cli_campaign, argv, own, CLI_GPUS | CLI_WORKERS | CLI_REPORTS, &flags,
                   &error) ||
        !cli_check_only(only, names, &error))
        return cli_fail(NULL, error);
    g_autoptr(GPtrArray) gpus = cli_one_device(&flags, &error);
    g_autoptr(results) rows = results_new(json_object());
    campaign_plan plan = {{.start = start, .only = only}, gpus, parent ? parent : "results", rows};
    if (!gpus || !cli_plan_calibration(&plan.calibration, &flags, gpus, passes, &error))
        return cli_fail(NULL, error);
    g_autoptr(json_t) done = campaign_run(&plan, &error);
    if (!done)
        return cli_fail(NULL, error);
    int status = cli_report_problems(rows);
    g_autoptr(page) report = page_new(flags.style);
    campaign_page_add(report, done);
    if (!cli_write_reports(&flags, results_write_object, done, report, &error))
        return cli_fail(NULL, error);
    return status;
}

const cli_command cli_campaign = {
    "campaign", "", "Calibrate, validate and sweep a device, and keep the results", run};
