/* shaders x variants x GPUs -> rows */
#pragma once

#include "harness/report/results.h"
#include "harness/study/pool.h"
#include "harness/study/subject.h"

typedef struct {
    const GPtrArray *files;    /* paths */
    const GPtrArray *variants; /* pass_variant; the base first */
    const GPtrArray *gpus;     /* meter_gpu */
    subject_options subject;
    pool_options pool;
} compare_plan;

/* A bad shader gives rows that say so, not an error. */
results *compare_run(const compare_plan *plan, GError **error);
