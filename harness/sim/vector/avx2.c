/* The kernels for x86 with AVX2. */
#include "harness/sim/machine.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>

#define LANES 8
#define KERNELS sim_kernels_avx2
#define TARGET "avx2,popcnt"
#define SLEEF(name, accuracy) Sleef_cinz_##name##f8_##accuracy##avx
#define HOST_ROUND(x, mode) _mm256_round_ps(x, (mode) | _MM_FROUND_NO_EXC)
#define HOST_SQRT(x) _mm256_sqrt_ps(x)
#define HOST_SIGN_BITS(x) _mm256_movemask_ps((__m256)(x))
#define HOST_PERMUTE(x, lanes) _mm256_permutevar8x32_epi32((__m256i)(x), (__m256i)(lanes))
#define HOST_JOIN(part) _mm256_set_m128(part(1), part(0))

#ifdef __clang__
#pragma clang attribute push(__attribute__((target(TARGET))), apply_to = function)
#else
#pragma GCC target("avx2,popcnt")
#endif

#include "harness/sim/vector/kernels.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
