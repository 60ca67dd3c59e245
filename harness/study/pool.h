/* Persistent worker processes. A crash or a hang in one job costs that job alone. */
#pragma once

#include "base/error.h"

typedef struct {
    unsigned workers;
    unsigned seconds; /* for each job */
    /* If not NULL, called as jobs end. */
    void (*progress)(size_t done, size_t total);
} pool_options;

typedef struct {
    size_t count;
    /* Runs in a worker, which is a fork of the caller, and appends the job's answer. */
    void (*work)(size_t index, GString *answer, void *data);
    /* Runs in the caller, in the order of the jobs. `failure` is NULL, or says how the worker was
     * lost, and then the answer is empty. */
    void (*collect)(size_t index, const GString *answer, const char *failure, void *data);
    void *data;
} pool_jobs;

/* Fails only if it cannot start a process. The caller must have no other thread. */
bool pool_run(const pool_jobs *jobs, const pool_options *options, GError **error);
