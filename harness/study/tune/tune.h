/* Searches flatten's settings for each GPU (docs/tuning.md). */
#pragma once

#include "harness/study/pool.h"
#include "harness/study/subject.h"

typedef struct {
    const GPtrArray *files; /* paths */
    const GPtrArray *gpus;  /* meter_gpu */
    /* The variant to beat: mesa, perhaps with options that are not searched. */
    const char *base;
    const char *const *held_out; /* applications, then NULL; or NULL, to have them chosen */
    subject_options subject;
    pool_options pool;
} tune_plan;

/* The report, with a row for each GPU under "tuned". A bad shader is listed under "problems", and
 * is no error. */
json_t *tune_run(const tune_plan *plan, GError **error);
