/* The types of subgroup instructions, most of which Debian 12's validator does not check. */
#pragma once

#include "ir/ir.h"

/* Refuses the first that breaks a rule on which the passes or the simulator rely. */
bool input_check_subgroup_types(const ir_module *module, GError **error);
