/* What Mesa's driver for the target GPU does. */
#pragma once

#include "passes/pass.h"

extern const pass_info mesa_pass;

/* Whether `call` is a valid entry of pass_target.mesa_calls. */
bool mesa_check_call(const char *call, GError **error);
