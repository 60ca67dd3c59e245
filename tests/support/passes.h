/* Running passes in tests. */
#pragma once

#include "passes/pass.h"
#include "tests/support/shader.h"

/* A copy of `module` after `variant`. Fails the test unless it is valid, the variant's report of
 * progress is true, and on synthetic data it gives the same outputs with no undefined behaviour.
 * `target` may be NULL. */
ir_module *test_apply(const ir_module *module, const char *variant, const pass_target *target);

/* The conditional branches that `variant` leaves in a shader, checked as above. */
unsigned test_branches_left(const char *extension, const char *source, const char *variant);
