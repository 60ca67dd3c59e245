/* The flatten policies that ask a GPU's model: policy=cost and policy=profile. */
#pragma once

#include "harness/workload/workload.h"
#include "models/model.h"
#include "passes/flatten.h"

/* One serves all GPUs and variants of a shader. */
typedef struct guide guide;

/* policy=profile runs `data`, which must outlive the guide. It may be NULL for policy=cost. */
guide *guide_new(const workload *data, uint64_t max_steps);
void guide_free(guide *advice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(guide, guide_free)

/* Has each module that it tries priced as the new one that `finish` makes of it. */
typedef ir_module *guide_finish(const ir_module *module, void *data, GError **error);
void guide_set_finish(guide *advice, guide_finish *finish, void *data);

/* For pass_target. It asks `model` until the next call. */
const flatten_adviser *guide_adviser(guide *advice, const gpu_model *model);
