/* Calibrates a device, validates the model on the held-out cases, and sweeps both. */
#pragma once

#include "harness/report/results.h"
#include "harness/study/calibrate/calibrate.h"

typedef struct {
    calibrate_plan calibration; /* its `only` also chooses among the held-out kernels and sweeps */
    /* Holds the device alone, and owns it. The models are put before it. */
    GPtrArray *gpus;
    const char *parent; /* of the device's folder */
    results *rows;      /* gets the rows of the sweeps and the cases, for their errors */
} campaign_plan;

/* Writes the folder's files together at the end (docs/calibration.md). Returns an object of
 * "folder", "seconds", "model", "validation" and "sweeps". */
json_t *campaign_run(const campaign_plan *plan, GError **error);
