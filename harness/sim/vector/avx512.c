/* The kernels for x86 with AVX-512. The Makefile compiles the whole file for it. */
#include "harness/sim/machine.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>

#define LANES 16
#define KERNELS sim_kernels_avx512
#define SLEEF(name, accuracy) Sleef_cinz_##name##f16_##accuracy##avx512fnofma
#define HOST_ROUND(x, mode) _mm512_roundscale_ps(x, (mode) | _MM_FROUND_NO_EXC)
#define HOST_SQRT(x) _mm512_sqrt_ps(x)
#define HOST_SIGN_BITS(x) _mm512_movepi32_mask((__m512i)(x))
#define HOST_STORE_SOME(address, bits, x) _mm512_mask_store_epi32(address, bits, (__m512i)(x))
#define HOST_PERMUTE(x, lanes) _mm512_permutexvar_epi32((__m512i)(lanes), (__m512i)(x))
#define HOST_JOIN(part)                                                                            \
    _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_set_m128(part(1), part(0))),                  \
                       _mm256_set_m128(part(3), part(2)), 1)

#include "harness/sim/vector/kernels.h"
#endif
