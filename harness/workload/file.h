/* A workload file, as far as it can be understood without the shader. */
#pragma once

#include "base/json.h"
#include "harness/workload/workload.h"

struct workload_file {
    char *path;
    size_t size_limit; /* also for the files that it names */
    json_t *root;
    json_t *inputs, *constants; /* in `root`, or NULL */
    /* Each 0 if the file does not say. */
    uint32_t size[3], draws;
    uint64_t invocations;
};

/* A whole number from 1 to `most`. `what` is its key, for the message. */
bool workload_json_count(json_t *value, const char *what, uint64_t most, uint64_t *count,
                         GError **error);
/* A count or a list of up to three, filled up with ones. `axes` gets how many there were. */
bool workload_json_size(json_t *value, uint32_t size[3], uint32_t *axes, GError **error);
