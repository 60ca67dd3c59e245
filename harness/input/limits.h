/* --max-nesting and --max-instructions. */
#pragma once

#include "harness/input/input.h"

/* For a module that is not yet normalised. */
bool input_check_limits(const ir_module *module, const input_options *options, GError **error);

/* The refusals. Each returns false. */
bool input_too_deep(const input_options *options, GError **error);
bool input_too_long(const input_options *options, GError **error);
