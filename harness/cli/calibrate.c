#include "base/file.h"
#include "harness/cli/device.h"
#include "harness/report/calibrate_page.h"

static bool check_output(const char *path, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(path ? path : "", -1);
    if (!g_str_has_suffix(lower, ".json"))
        return error_input(error,
                           "name the model file with -o MODEL.json; --gpu knows it by that ending");
    return file_check_writable(path, error);
}

static int run(char **argv)
{
    g_autofree char *output = NULL, *start = NULL, *only = NULL;
    int passes = CALIBRATE_PASSES;
    const GOptionEntry own[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The model file to write", "MODEL.json"},
        {"only", 0, 0, G_OPTION_ARG_FILENAME, &only,
         "Run only these microbenchmarks, with commas and *", "NAMES"},
        CLI_CALIBRATION_FLAGS(&start, &passes),
        {0},
    };
    g_autoptr(GError) error = NULL;
    g_auto(cli_flags) flags = {0};
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    calibrate_suite_names(names);
    if (!cli_parse(&cli_calibrate, argv, own, CLI_GPUS | CLI_WORKERS | CLI_REPORTS, &flags,
                   &error) ||
        !check_output(output, &error) || !cli_check_only(only, names, &error))
        return cli_fail(NULL, error);
    g_autoptr(GPtrArray) gpus = cli_one_device(&flags, &error);
    calibrate_plan plan = {.start = start, .only = only};
    if (!gpus || !cli_plan_calibration(&plan, &flags, gpus, passes, &error))
        return cli_fail(NULL, error);
    g_autoptr(json_t) model = calibrate_run(&plan, &error);
    if (!model)
        return cli_fail(NULL, error);
    g_autoptr(page) report = page_new(flags.style);
    calibrate_page_add(report, model);
    if (!cli_write_reports_with(&flags, (file_output){output, calibrate_write_model, model},
                                calibrate_write_model, model, report, &error))
        return cli_fail(NULL, error);
    return CLI_DONE;
}

const cli_command cli_calibrate = {"calibrate", "", "Fit a model file to a device", run};
