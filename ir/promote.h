/* Local variables to SSA values. */
#pragma once

#include "ir/ir.h"

/* Promotes each local that is only loaded and stored, whole or by constant indices, and is no
 * struct or array. Leaves dead phis. Returns whether any local is left. */
bool ir_promote_locals(ir_function *function);
