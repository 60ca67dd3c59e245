/* The cases of kernels/held-out: kernels and conditions that no fit has seen. */
#pragma once

#include "harness/study/builtin.h"

typedef struct {
    char *name;  /* the condition's, or the sweep's */
    char *range; /* of a sweep: NAME=FROM:TO:STEP */
    builtin_kernel *kernel;
} held_out_case;

/* Each kernel among `only` (see builtin_is_wanted) under each condition, in a list that owns
 * them. */
GPtrArray *held_out_cases(const char *only);
/* Likewise the sweeps of a campaign. */
GPtrArray *held_out_sweeps(const char *only);

void held_out_kernel_names(GStrvBuilder *names);
void held_out_sweep_names(GStrvBuilder *names);
