/* The kernels for any CPU. */
#define LANES 4
#define KERNELS sim_kernels_portable

/* SLEEF 3.5's plain C functions round a value one step above a half the wrong way, so at rare
 * arguments their last bit differs from that of its vector functions. Every x86-64 has SSE2. */
#ifdef __x86_64__
#define SLEEF(name, accuracy) Sleef_cinz_##name##f4_##accuracy##sse2
#else
#define SLEEF(name, accuracy) Sleef_cinz_##name##f1_##accuracy##purec
#define SLEEF_SCALAR
#endif

#include "harness/sim/vector/kernels.h"
