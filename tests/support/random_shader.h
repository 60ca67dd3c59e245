/* Seeded random shaders, rich in what the passes act on and free of undefined behaviour. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* GLSL for a fragment or a compute shader, which the caller frees. With `steady`, nothing decides
 * or rounds on a computed float, so that a driver's freedom in the last bits stays small. */
char *random_shader(uint32_t seed, bool fragment, bool steady);

/* Writes the workload that serves all of them, and returns its path. Unless `steady`, NaN, the
 * infinities, -0, a subnormal and a huge number are among the floats. */
const char *random_workload(bool steady);
