/* The kernels for any CPU. */
#define LANES 4
#define KERNELS sim_kernels_portable
#define SLEEF(name, accuracy) Sleef_cinz_##name##f1_##accuracy##purec
#define SLEEF_SCALAR

#include "harness/sim/kernels.h"
