/* A production compiler as a meter: the instructions in its machine code, with no GPU present. */
#pragma once

#include "harness/meters/meter.h"

extern const meter_kind meter_compiler_kind;

/* The driver's figures for a module, as keys for a row (docs/compilers.md). With `pin`, the driver
 * is told to keep every if. */
json_t *compiler_read(const meter_gpu *gpu, const ir_module *module, bool pin, GError **error);

/* For a finished row that holds such keys. With --dump, moves its machine code to a file that is
 * named after the row. Any other row stays as it is. */
void compiler_dump(const meter_gpu *gpu, json_t *row);
