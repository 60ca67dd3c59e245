/* What the commands that hold models to a device share. */
#include "harness/cli/device.h"

#include "harness/meters/vulkan_meter.h"

GPtrArray *cli_one_device(const cli_flags *flags, GError **error)
{
    static const char *const usual[] = {"vulkan", NULL};
    g_autoptr(GPtrArray) gpus = meter_select(
        flags->gpu_names ? (const char *const *)flags->gpu_names : usual, &flags->meter, error);
    if (!gpus || (gpus->len == 1 && ((meter_gpu *)gpus->pdata[0])->kind == &meter_vulkan_kind))
        return g_steal_pointer(&gpus);
    error_input(error,
                "--gpu must name one device here: vulkan, or vulkan:N as 'list gpus' shows it");
    return NULL;
}

bool cli_check_only(const char *only, GStrvBuilder *names, GError **error)
{
    g_auto(GStrv) known = g_strv_builder_end(names);
    g_auto(GStrv) patterns = g_strsplit(!only ? "*" : *only ? only : " ", ",", -1);
    for (char **pattern = patterns; *pattern; pattern++) {
        char **name = known;
        while (*name && !builtin_is_wanted(*pattern, *name))
            name++;
        if (!*name)
            return error_unknown_name(error, "name in --only", *pattern,
                                      (const char *const *)known);
    }
    return true;
}

bool cli_plan_calibration(calibrate_plan *plan, const cli_flags *flags, const GPtrArray *gpus,
                          int passes, GError **error)
{
    if (flags->operands[0])
        return error_input(error, "'%s': this command takes no file; its kernels are built in",
                           flags->operands[0]);
    if (passes < 1 || passes > 100)
        return error_input(error, "--passes: %d is not from 1 to 100", passes);
    plan->device = gpus->pdata[0];
    plan->passes = passes;
    plan->pool = flags->pool;
    return true;
}
