/* The vector kernels, written once. The including file defines, for its instruction set:
 *
 *   LANES, KERNELS           the vector width, and the name of the table to define
 *   SLEEF(name, accuracy)    the name of a SLEEF function; SLEEF_SCALAR if it takes one float
 *   HOST_ROUND(x, mode), HOST_SQRT(x), HOST_SIGN_BITS(x), HOST_GATHER(bytes, offsets)
 *                            optional, in place of a loop over the lanes
 *
 * Each kernel rounds as IEEE 754 says and makes NaNs canonical, so all widths give the same bits.
 */
#include "harness/sim/machine.h"

#include <math.h>

typedef uint32_t words __attribute__((vector_size(LANES * 4), may_alias));
typedef int32_t integers __attribute__((vector_size(LANES * 4)));
typedef float floats __attribute__((vector_size(LANES * 4)));
typedef double doubles __attribute__((vector_size(LANES * 8)));

#define INLINE static inline __attribute__((always_inline))
#define CONVERT __builtin_convertvector
#define EVERY_LANE ((1u << LANES) - 1)
#define EACH_LANE(type, expression)                                                                \
    ({                                                                                             \
        type each = {0};                                                                           \
        for (int lane = 0; lane < LANES; lane++)                                                   \
            each[lane] = expression;                                                               \
        each;                                                                                      \
    })

#ifdef HOST_ROUND
#define ROUND(x, function, mode) ((floats)HOST_ROUND(x, mode))
#else
#define ROUND(x, function, mode) EACH_LANE(floats, function((x)[lane]))
#define HOST_SQRT(x) EACH_LANE(floats, sqrtf((x)[lane]))
#endif

INLINE words splat(uint32_t word)
{
    return (words){0} + word;
}

INLINE words lane_numbers(void)
{
    static const _Alignas(64)
        uint32_t numbers[SIM_CHUNK] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return *(const words *)numbers;
}

INLINE words choose(integers condition, words yes, words no)
{
    return ((words)condition & yes) | (~(words)condition & no);
}

INLINE integers is_nan(floats x)
{
    return x != x; /* NOLINT(misc-redundant-expression) */
}

INLINE words canonical(floats x)
{
    return choose(is_nan(x), splat(SIM_FLOAT_NAN), (words)x);
}

INLINE uint32_t to_bits(integers condition)
{
#ifdef HOST_SIGN_BITS
    return (uint32_t)HOST_SIGN_BITS(condition);
#else
    uint32_t bits = 0;
    for (int lane = 0; lane < LANES; lane++)
        bits |= (uint32_t)condition[lane] & 1u << lane;
    return bits;
#endif
}

INLINE uint32_t mask_bits(const sim_mask *mask, uint32_t lane)
{
    return (uint32_t)(mask->words[lane / 64] >> (lane % 64)) & EVERY_LANE;
}

INLINE integers from_bits(uint32_t bits)
{
    return (splat(bits) & splat(1) << lane_numbers()) != 0;
}

INLINE words read_row(const sim_row *row, size_t lane)
{
    return *(const words *)(row->words + (lane & row->varying));
}

INLINE words from_half(words half)
{
    words magnitude = half & 0x7fff;
    floats tiny = CONVERT((integers)magnitude, floats) * 0x1p-24f;
    words bits = choose(magnitude < 0x400, (words)tiny, (magnitude << 13) + (112u << 23));
    /* A NaN keeps its sign and payload both ways, so that a round trip changes no bit. */
    return choose(magnitude >= 0x7c00, magnitude << 13 | 0x7f800000, bits) | (half & 0x8000) << 16;
}

INLINE words to_half(words single)
{
    words magnitude = single & 0x7fffffff;
    /* Floats near 0.5 are as far apart as subnormal halves, so the addition does the rounding. */
    words tiny = (words)((floats)magnitude + 0.5f) - 0x3f000000;
    words normal = (magnitude - (112u << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    words half = choose(magnitude < 0x38800000, tiny, normal);
    half = choose(magnitude >= 0x477ff000, splat(0x7c00), half);
    words nan = choose(magnitude >= 0x7f802000, magnitude >> 13 & 0x7fff, splat(0x7e00));
    return choose(magnitude > 0x7f800000, nan, half) | (single >> 16 & 0x8000);
}

/* Both conversions saturate, and give 0 for NaN. */
INLINE words to_signed(floats x)
{
    integers fits = (x > -0x1p31f) & (x < 0x1p31f);
    words value = (words)CONVERT((floats)((words)x & (words)fits), integers);
    return value | ((words)(x >= 0x1p31f) & INT32_MAX) | ((words)(x <= -0x1p31f) & 0x80000000);
}

INLINE words to_unsigned(floats x)
{
    words high = (words)(x >= 0x1p31f);
    words low = to_signed(x - (floats)(high & 0x4f000000));
    return (low | (high & 0x80000000)) & (words)(x > 0);
}

/* A double holds the quotient of two 32-bit integers closely enough to truncate it exactly. */
#define DIVIDE(type, a, b)                                                                         \
    ((words)CONVERT(CONVERT((type)(a), doubles) / CONVERT((type)(b), doubles), type))

/* In `expression` the operands are a, b and c as words, x, y and z as floats, i and j as signed
 * integers. Where all are the same in every lane, one vector is all the work. */
#define KERNEL(name, arity, expression)                                                            \
    static void run_##name(sim_machine *machine, const sim_op *op)                                 \
    {                                                                                              \
        const sim_row *row_a = op->in[0], *row_b = op->in[(arity) > 1];                            \
        const sim_row *row_c = op->in[(arity) > 2 ? 2 : 0];                                        \
        size_t span_a = row_a->varying, span_b = row_b->varying, span_c = row_c->varying;          \
        size_t varying = span_a | span_b | span_c, end = varying ? machine->end : LANES;           \
        sim_row *result = op->out[0];                                                              \
        G_GNUC_UNUSED uint32_t stride = op->stride;                                                \
        result->varying = (uint32_t)varying;                                                       \
        for (size_t at = machine->first & varying; at < end; at += LANES) {                        \
            G_GNUC_UNUSED words a = *(const words *)(row_a->words + (at & span_a));                \
            G_GNUC_UNUSED words b = *(const words *)(row_b->words + (at & span_b));                \
            G_GNUC_UNUSED words c = *(const words *)(row_c->words + (at & span_c));                \
            G_GNUC_UNUSED floats x = (floats)a, y = (floats)b, z = (floats)c;                      \
            G_GNUC_UNUSED integers i = (integers)a, j = (integers)b;                               \
            *(words *)(result->words + at) = (words)(expression);                                  \
        }                                                                                          \
    }

/* sleef.h declares a width only where the whole file is compiled for it, hence the prototypes. */
#ifdef SLEEF_SCALAR
#define LIBRARY(name, accuracy)                                                                    \
    ({                                                                                             \
        extern float SLEEF(name, accuracy)(float);                                                 \
        canonical(EACH_LANE(floats, SLEEF(name, accuracy)(x[lane])));                              \
    })
float SLEEF(atan2, u35)(float, float);
#define ATAN2 canonical(EACH_LANE(floats, SLEEF(atan2, u35)(x[lane], y[lane])))
#else
#define LIBRARY(name, accuracy)                                                                    \
    ({                                                                                             \
        extern floats SLEEF(name, accuracy)(floats) __attribute__((target(TARGET)));               \
        canonical(SLEEF(name, accuracy)(x));                                                       \
    })
floats SLEEF(atan2, u35)(floats, floats);
#define ATAN2 canonical(SLEEF(atan2, u35)(x, y))
#endif

/* clang-format off */
#define ARITHMETIC(ROW)                                                                            \
    ROW(FADD, 2, canonical(x + y))                                                                 \
    ROW(FSUB, 2, canonical(x - y))                                                                 \
    ROW(FMUL, 2, canonical(x * y))                                                                 \
    ROW(FDIV, 2, canonical(x / y))                                                                 \
    ROW(FMAD, 3, canonical(x * y + z))                                                             \
    ROW(RAW_FADD, 2, x + y)                                                                        \
    ROW(RAW_FSUB, 2, x - y)                                                                        \
    ROW(RAW_FMUL, 2, x * y)                                                                        \
    ROW(RAW_FMAD, 3, x * y + z)                                                                    \
    ROW(FMIN, 2, choose((y < x) | is_nan(x), b, a))                                                \
    ROW(FMAX, 2, choose((x < y) | is_nan(x), b, a))                                                \
    ROW(FNEG, 1, a ^ 0x80000000)                                                                   \
    ROW(FABS, 1, a & 0x7fffffff)                                                                   \
    ROW(FLOOR, 1, canonical(ROUND(x, floorf, _MM_FROUND_TO_NEG_INF)))                              \
    ROW(CEIL, 1, canonical(ROUND(x, ceilf, _MM_FROUND_TO_POS_INF)))                                \
    ROW(TRUNC, 1, canonical(ROUND(x, truncf, _MM_FROUND_TO_ZERO)))                                 \
    ROW(ROUND, 1, canonical(ROUND(x, rintf, _MM_FROUND_TO_NEAREST_INT)))                           \
    ROW(SQRT, 1, canonical(HOST_SQRT(x)))                                                          \
    ROW(FEQ, 2, x == y)                                                                            \
    ROW(FLT, 2, x < y)                                                                             \
    ROW(FLE, 2, x <= y)                                                                            \
    ROW(IEQ, 2, a == b)                                                                            \
    ROW(ULT, 2, a < b)                                                                             \
    ROW(SLT, 2, i < j)                                                                             \
    ROW(IADD, 2, a + b)                                                                            \
    ROW(ISUB, 2, a - b)                                                                            \
    ROW(IMUL, 2, a * b)                                                                            \
    ROW(UDIV, 2, DIVIDE(words, a, b))                                                              \
    ROW(SDIV, 2, DIVIDE(integers, a, b))                                                           \
    ROW(UMIN, 2, choose(b < a, b, a))                                                              \
    ROW(UMAX, 2, choose(a < b, b, a))                                                              \
    ROW(SMIN, 2, choose(j < i, b, a))                                                              \
    ROW(SMAX, 2, choose(i < j, b, a))                                                              \
    ROW(AND, 2, a & b)                                                                             \
    ROW(OR, 2, a | b)                                                                              \
    ROW(XOR, 2, a ^ b)                                                                             \
    ROW(SHL, 2, a << (b & 31))                                                                     \
    ROW(SHR, 2, a >> (b & 31))                                                                     \
    ROW(SAR, 2, i >> (j & 31))                                                                     \
    ROW(FLOAT_TO_SINT, 1, to_signed(x))                                                            \
    ROW(FLOAT_TO_UINT, 1, to_unsigned(x))                                                          \
    ROW(SINT_TO_FLOAT, 1, CONVERT(i, floats))                                                      \
    ROW(UINT_TO_FLOAT, 1, CONVERT(a, floats))                                                      \
    ROW(SELECT, 3, choose(i, b, c))                                                                \
    ROW(COPY, 1, a)                                                                                \
    ROW(HALF_TO_FLOAT, 1, from_half(a))                                                            \
    ROW(FLOAT_TO_HALF, 1, to_half(a))                                                              \
    ROW(INDEX, 3, (a + b * stride) | (words)((i < 0) | (b >= c)))                                  \
    ROW(SIN, 1, LIBRARY(sin, u35))                                                                 \
    ROW(COS, 1, LIBRARY(cos, u35))                                                                 \
    ROW(TAN, 1, LIBRARY(tan, u35))                                                                 \
    ROW(ASIN, 1, LIBRARY(asin, u35))                                                               \
    ROW(ACOS, 1, LIBRARY(acos, u35))                                                               \
    ROW(ATAN, 1, LIBRARY(atan, u35))                                                               \
    ROW(ATAN2, 2, ATAN2)                                                                           \
    ROW(SINH, 1, LIBRARY(sinh, u10))                                                               \
    ROW(COSH, 1, LIBRARY(cosh, u10))                                                               \
    ROW(TANH, 1, LIBRARY(tanh, u35))                                                               \
    ROW(ASINH, 1, LIBRARY(asinh, u10))                                                             \
    ROW(ACOSH, 1, LIBRARY(acosh, u10))                                                             \
    ROW(ATANH, 1, LIBRARY(atanh, u10))                                                             \
    ROW(EXP, 1, LIBRARY(exp, u10))                                                                 \
    ROW(LOG, 1, LIBRARY(log, u35))                                                                 \
    ROW(EXP2, 1, LIBRARY(exp2, u35))                                                               \
    ROW(LOG2, 1, LIBRARY(log2, u35))
/* clang-format on */

ARITHMETIC(KERNEL)

static void test(const sim_machine *machine, const sim_row *row, sim_mask *result)
{
    for (uint32_t word = 0; word < machine->mask_words; word++) {
        uint64_t active = machine->active.words[word], bits = 0;
        for (uint32_t lane = 0; active && lane < 64; lane += LANES)
            bits |= (uint64_t)to_bits((integers)read_row(row, word * 64 + lane)) << lane;
        result->words[word] = bits & active;
    }
}

static void copy(const sim_machine *machine, sim_row *to, const sim_row *from)
{
    size_t varying = from->varying, end = varying ? machine->end : LANES;
    to->varying = (uint32_t)varying;
    for (size_t at = machine->first & varying; at < end; at += LANES)
        *(words *)(to->words + at) = *(const words *)(from->words + at);
}

static void blend(const sim_machine *machine, sim_row *to, const sim_row *from,
                  const sim_mask *mask)
{
    for (uint32_t at = machine->first, end = machine->end; at < end; at += LANES) {
        words *target = (words *)(to->words + at);
        *target = choose(from_bits(mask_bits(mask, at)), read_row(from, at), *target);
    }
}

static bool locate(sim_machine *machine, const sim_row *offsets, uint32_t limit, bool shared)
{
    integers outside = {0};
    for (uint32_t at = machine->first, end = machine->end; at < end; at += LANES) {
        words active = (words)from_bits(mask_bits(&machine->active, at));
        words offset = read_row(offsets, at) & active;
        outside |= offset > limit;
        if (shared)
            offset += read_row(machine->shared_offsets, at);
        *(words *)(machine->located->words + at) = offset;
    }
    return !to_bits(outside);
}

INLINE bool is_consecutive(words offsets)
{
    return to_bits(offsets == lane_numbers() * 4 + offsets[0]) == EVERY_LANE;
}

static void gather(const sim_machine *machine, sim_row *to, const uint8_t *bytes)
{
    const uint32_t *located = machine->located->words;
    to->varying = UINT32_MAX;
    for (uint32_t at = machine->first, end = machine->end; at < end; at += LANES) {
        words offsets = *(const words *)(located + at);
        if (is_consecutive(offsets)) {
            memcpy(to->words + at, bytes + offsets[0], sizeof(words));
            continue;
        }
#ifdef HOST_GATHER
        *(words *)(to->words + at) = (words)HOST_GATHER(bytes, offsets);
#else
        for (uint32_t lane = at; lane < at + LANES; lane++)
            memcpy(to->words + lane, bytes + located[lane], 4);
#endif
    }
}

static void scatter(const sim_machine *machine, uint8_t *bytes, const sim_row *from)
{
    const uint32_t *located = machine->located->words;
    for (uint32_t at = machine->first, end = machine->end; at < end; at += LANES) {
        uint32_t bits = mask_bits(&machine->active, at);
        const uint32_t *values = from->words + (at & from->varying);
        if (bits == EVERY_LANE && is_consecutive(*(const words *)(located + at))) {
            memcpy(bytes + located[at], values, sizeof(words));
            continue;
        }
        for (; bits; bits &= bits - 1) {
            int lane = __builtin_ctz(bits);
            memcpy(bytes + located[at + lane], values + lane, 4);
        }
    }
}

static void count(const sim_mask *mask, uint32_t mask_words, uint64_t waves[SIM_WAVE_LEVELS])
{
    uint64_t sums[SIM_WAVE_LEVELS] = {0};
    for (uint32_t word = 0; word < mask_words; word++) {
        uint64_t bits = mask->words[word];
        if (word % 2 == 0)
            sums[7] += (bits | mask->words[word + 1]) != 0;
        sums[0] += __builtin_popcountll(bits);
        /* Each step leaves a bit at the start of every live wave of twice the width. */
        sums[1] += __builtin_popcountll(bits = (bits | bits >> 1) & 0x5555555555555555);
        sums[2] += __builtin_popcountll(bits = (bits | bits >> 2) & 0x1111111111111111);
        sums[3] += __builtin_popcountll(bits = (bits | bits >> 4) & 0x0101010101010101);
        sums[4] += __builtin_popcountll(bits = (bits | bits >> 8) & 0x0001000100010001);
        sums[5] += __builtin_popcountll(bits = (bits | bits >> 16) & 0x0000000100000001);
        sums[6] += bits != 0;
    }
    memcpy(waves, sums, sizeof sums);
}

#define TABLE_ENTRY(name, arity, expression) [SIM_##name] = run_##name,

const sim_vector_kernels KERNELS = {
    .arithmetic = {ARITHMETIC(TABLE_ENTRY)},
    .test = test,
    .copy = copy,
    .blend = blend,
    .locate = locate,
    .gather = gather,
    .scatter = scatter,
    .count = count,
};
