/* Arithmetic one lane at a time: 64-bit types, rare operations, atomics and subgroup scans. */
#include "base/half.h"
#include "harness/sim/machine.h"

#include <math.h>

static double float_value(uint64_t word, uint32_t bits)
{
    double wide;
    memcpy(&wide, &word, sizeof wide);
    return bits == 64   ? wide
           : bits == 32 ? workload_word_float((uint32_t)word)
                        : half_to_float((uint16_t)word);
}

uint64_t sim_float_bits(double value, uint32_t bits)
{
    if (bits < 64)
        return bits == 32 ? sim_from_float((float)value) : half_from_double(value);
    uint64_t word;
    memcpy(&word, &value, sizeof word);
    return isnan(value) ? UINT64_C(0x7ff8) << 48 : word;
}

static int64_t signed_value(uint64_t word, uint32_t bits)
{
    return (int64_t)(word << (64 - bits)) >> (64 - bits);
}

static uint64_t truth(bool value)
{
    return value ? UINT64_MAX : 0;
}

static uint64_t saturate_signed(double x)
{
    if (x >= 0x1p63)
        return INT64_MAX;
    return isnan(x) ? 0 : (uint64_t)(int64_t)fmax(x, -0x1p63);
}

static uint64_t reverse_bits(uint64_t word, uint32_t bits)
{
    uint64_t reversed = 0;
    for (uint32_t i = 0; i < bits; i++)
        reversed = reversed << 1 | (word >> i & 1);
    return reversed;
}

static uint64_t multiply_high(uint64_t a, uint64_t b, uint32_t bits)
{
    if (bits < 64)
        return a * b >> bits;
    uint64_t a_low = (uint32_t)a, b_low = (uint32_t)b;
    uint64_t middle = (a >> 32) * b_low + (a_low * b_low >> 32);
    return (a >> 32) * (b >> 32) + (middle >> 32) + ((a_low * (b >> 32) + (uint32_t)middle) >> 32);
}

/* A double has over twice a float's precision, so rounding through it rounds correctly. */
static uint64_t evaluate_float(sim_code code, uint32_t bits, uint64_t a, uint64_t b, uint64_t c)
{
    double x = float_value(a, bits), y = float_value(b, bits);
    uint64_t sign = UINT64_C(1) << (bits - 1);
    int exponent = 0;
    /* clang-format off */
    switch (code) {
    case SIM_FADD: return sim_float_bits(x + y, bits);
    case SIM_FSUB: return sim_float_bits(x - y, bits);
    case SIM_FMUL: return sim_float_bits(x * y, bits);
    case SIM_FDIV: return sim_float_bits(x / y, bits);
    case SIM_FMAD: return sim_float_bits(x * y + float_value(c, bits), bits);
    case SIM_FMIN: return y < x || isnan(x) ? b : a;
    case SIM_FMAX: return x < y || isnan(x) ? b : a;
    case SIM_FNEG: return a ^ sign;
    case SIM_FABS: return a & ~sign;
    case SIM_FLOOR: return sim_float_bits(floor(x), bits);
    case SIM_CEIL: return sim_float_bits(ceil(x), bits);
    case SIM_TRUNC: return sim_float_bits(trunc(x), bits);
    case SIM_ROUND: return sim_float_bits(rint(x), bits);
    case SIM_SQRT: return sim_float_bits(sqrt(x), bits);
    case SIM_FEQ: return truth(x == y);
    case SIM_FLT: return truth(x < y);
    case SIM_FLE: return truth(x <= y);
    case SIM_FLOAT_TO_SINT: return saturate_signed(x);
    case SIM_FLOAT_TO_UINT: return x >= 0x1p64 ? UINT64_MAX : x > 0 ? (uint64_t)x : 0;
    case SIM_LDEXP: return sim_float_bits(ldexp(x, (int32_t)b), bits);
    case SIM_FREXP_FRACTION: return sim_float_bits(frexp(x, &exponent), bits);
    case SIM_FREXP_EXPONENT: return isfinite(x) && x != 0 ? (uint64_t)(ilogb(x) + 1) : 0;
    case SIM_FLOAT_TO_DOUBLE: return sim_float_bits(float_value(a, 32), 64);
    case SIM_DOUBLE_TO_FLOAT: return sim_float_bits(x, 32);
    case SIM_DOUBLE_TO_HALF: return sim_float_bits(x, 16);
    default: return 0;
    }
    /* clang-format on */
}

static uint64_t evaluate(sim_code code, uint32_t bits, uint64_t a, uint64_t b, uint64_t c)
{
    int64_t i = signed_value(a, bits), j = signed_value(b, bits);
    /* clang-format off */
    switch (code) {
    case SIM_IEQ: return truth(a == b);
    case SIM_ULT: return truth(a < b);
    case SIM_SLT: return truth(i < j);
    case SIM_IADD: return a + b;
    case SIM_ISUB: return a - b;
    case SIM_IMUL: return a * b;
    case SIM_UDIV: return b ? a / b : 0;
    case SIM_SDIV: return j == -1 ? -a : j ? (uint64_t)(i / j) : 0;
    case SIM_UMIN: return MIN(a, b);
    case SIM_UMAX: return MAX(a, b);
    case SIM_SMIN: return j < i ? b : a;
    case SIM_SMAX: return i < j ? b : a;
    case SIM_AND: return a & b;
    case SIM_OR: return a | b;
    case SIM_XOR: return a ^ b;
    case SIM_SHL: return a << (b & (bits - 1));
    case SIM_SHR: return a >> (b & (bits - 1));
    case SIM_SAR: return (uint64_t)(i >> (b & (bits - 1)));
    case SIM_SINT_TO_FLOAT: return sim_float_bits((double)i, bits);
    case SIM_UINT_TO_FLOAT: return sim_float_bits((double)a, bits);
    case SIM_SINT_TO_SINGLE: return sim_from_float((float)i);
    case SIM_UINT_TO_SINGLE: return sim_from_float((float)a);
    case SIM_BIT_COUNT: return (uint64_t)__builtin_popcountll(a);
    case SIM_BIT_REVERSE: return reverse_bits(a, bits);
    case SIM_FIND_LSB: return a ? (uint64_t)__builtin_ctzll(a) : UINT64_MAX;
    case SIM_FIND_MSB: return a ? (uint64_t)(63 - __builtin_clzll(a)) : UINT64_MAX;
    case SIM_UMUL_HIGH: return multiply_high(a, b, bits);
    case SIM_SMUL_HIGH: return multiply_high(a, b, bits) - (i < 0 ? b : 0) - (j < 0 ? a : 0);
    case SIM_REPLACE: return b;
    default: return evaluate_float(code, bits, a, b, c);
    }
    /* clang-format on */
}

uint64_t sim_evaluate(sim_code code, uint32_t bits, uint64_t a, uint64_t b, uint64_t c)
{
    return evaluate(code, bits, a, b, c) & UINT64_MAX >> (-bits % 64);
}

static uint64_t evaluate_lane(const sim_op *op, uint32_t lane)
{
    return sim_evaluate(op->scalar.code, op->scalar.bits, sim_pair(op->in, lane),
                        sim_pair(op->in + 2, lane), sim_pair(op->in + 4, lane));
}

void sim_run_evaluate(sim_machine *machine, const sim_op *op)
{
    uint32_t varying = 0;
    for (uint32_t i = 0; i < op->in_count; i++)
        varying |= op->in[i]->varying;
    if (!varying) {
        uint64_t value = evaluate_lane(op, 0);
        sim_row_fill(op->out[0], (uint32_t)value);
        sim_row_fill(op->out[1], (uint32_t)(value >> 32));
        return;
    }
    sim_vary_outputs(op);
    sim_foreach_active(lane, machine) {
        uint64_t value = evaluate_lane(op, lane);
        op->out[0]->words[lane] = (uint32_t)value;
        op->out[1]->words[lane] = (uint32_t)(value >> 32);
    }
}
