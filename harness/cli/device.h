#pragma once

#include "harness/cli/cli.h"
#include "harness/study/calibrate.h"

/* The rows of a GOptionEntry list for a char * and an int. */
#define CLI_CALIBRATION_FLAGS(start, passes)                                                       \
    {"from", 0,                                                                                    \
     0,      G_OPTION_ARG_FILENAME,                                                                \
     start,  "The built-in model to start from (the one that fits the device)",                    \
     "GPU"},                                                                                       \
    {                                                                                              \
        "passes", 0, 0, G_OPTION_ARG_INT, passes,                                                  \
            "Times to run the microbenchmarks (" G_STRINGIFY(CALIBRATE_PASSES) ")", "N"            \
    }

/* --gpu, which defaults to vulkan, as a list of one device. */
GPtrArray *cli_one_device(const cli_flags *flags, GError **error);
/* Whether each item of --only, which may be NULL, matches one of `names`. Empties the builder. */
bool cli_check_only(const char *only, GStrvBuilder *names, GError **error);
/* Fills in all of the plan but `start` and `only`. */
bool cli_plan_calibration(calibrate_plan *plan, const cli_flags *flags, const GPtrArray *gpus,
                          int passes, GError **error);
