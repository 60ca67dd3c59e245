/* --assume: how a branch divides waves in the user's own scenes. */
#pragma once

#include "ir/profile.h"

typedef struct {
    uint32_t id;
    double taken;     /* the true share of lanes, and so of the waves that do not diverge */
    double divergent; /* the share of waves that runs both sides */
} assumption;

/* An array of assumption from texts such as "3=0.2,0.1" or "3=20%,10%". `texts` may be NULL. */
GArray *assume_parse(char *const *texts, GError **error);
/* NULL if there is none about that branch. */
const assumption *assume_find(const GArray *assumptions, uint32_t id);
/* Whether each names an if of the module that can have those shares. */
bool assume_check(const GArray *assumptions, const ir_module *module, GError **error);
/* A copy of a run's profile in which the assumptions hold, for those ifs that the module has. */
ir_profile *assume_apply(const GArray *assumptions, const ir_module *module,
                         const ir_profile *profile);
