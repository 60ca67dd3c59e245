/* Data for another version of a shader, which may have more inputs or lay them out differently. */
#pragma once

#include "harness/workload/workload.h"

/* Whether the workload of `base` serves `other` as it is. Both modules are normalised. */
bool workload_serves(const ir_module *base, const ir_module *other);

/* A workload for `other`. Whatever it shares with `base` has the values in `base_data`, matched by
 * name or else by place; `options` supplies the rest. If outputs cannot be matched byte for byte
 * with the base's, `incomparable` gets the reason, for the caller to free. */
workload *workload_adapt(const ir_module *base, const workload *base_data, const ir_module *other,
                         const workload_options *options, char **incomparable, GError **error);
