/* A record is up to four neighbouring words of one lane. Moving records whole and transposing them
 * is several times as fast as a CPU's gather instruction for each word. */
#pragma once

#include "harness/sim/vector/vector.h"

typedef float record __attribute__((vector_size(16)));

/* Word i of each lane's record is in of[i]. */
typedef struct {
    floats of[SIM_RECORD_WORDS];
} records;

/* The same shuffle within each four lanes. Indices from LANES up name the second vector's. */
#define FOUR(base, a, b, c, d) (base) + (a), (base) + (b), (base) + (c), (base) + (d)
#if LANES == 4
#define EACH_FOUR(...) FOUR(0, __VA_ARGS__)
#define HOST_JOIN(part) part(0)
#elif LANES == 8
#define EACH_FOUR(...) FOUR(0, __VA_ARGS__), FOUR(4, __VA_ARGS__)
#else
#define EACH_FOUR(...)                                                                             \
    FOUR(0, __VA_ARGS__), FOUR(4, __VA_ARGS__), FOUR(8, __VA_ARGS__), FOUR(12, __VA_ARGS__)
#endif
#ifdef __clang__
#define SHUFFLE(x, y, ...) __builtin_shufflevector(x, y, EACH_FOUR(__VA_ARGS__))
#else
#define SHUFFLE(x, y, ...) __builtin_shuffle(x, y, (integers){EACH_FOUR(__VA_ARGS__)})
#endif

/* Transposes each 4x4 block. */
INLINE records transpose(records in)
{
    floats low_01 = SHUFFLE(in.of[0], in.of[1], 0, LANES, 1, LANES + 1);
    floats low_23 = SHUFFLE(in.of[2], in.of[3], 0, LANES, 1, LANES + 1);
    floats high_01 = SHUFFLE(in.of[0], in.of[1], 2, LANES + 2, 3, LANES + 3);
    floats high_23 = SHUFFLE(in.of[2], in.of[3], 2, LANES + 2, 3, LANES + 3);
    return (records){{SHUFFLE(low_01, low_23, 0, 1, LANES, LANES + 1),
                      SHUFFLE(low_01, low_23, 2, 3, LANES + 2, LANES + 3),
                      SHUFFLE(high_01, high_23, 0, 1, LANES, LANES + 1),
                      SHUFFLE(high_01, high_23, 2, 3, LANES + 2, LANES + 3)}};
}

/* It reads no more than `count` words, which is a constant wherever this is inlined. */
INLINE record load_record(const uint8_t *bytes, uint32_t count)
{
    typedef uint64_t pairs __attribute__((vector_size(16)));
    record whole;
    if (count == 4)
        return memcpy(&whole, bytes, 16), whole;
    uint64_t low = 0, high = 0;
    memcpy(&low, bytes, count == 1 ? 4 : 8);
    if (count == 3)
        memcpy(&high, bytes + 8, 4);
    return (record)(pairs){low, high};
}

/* Each lane's record is `scale` times its place into `bytes`. */
INLINE records load_records(const uint8_t *bytes, const uint32_t *places, size_t scale,
                            uint32_t count)
{
    records loaded;
#define PART(block) load_record(bytes + scale * places[4 * (block) + i], count)
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        loaded.of[i] = HOST_JOIN(PART);
#undef PART
    return transpose(loaded);
}

/* For the lanes in `bits`, in order. */
INLINE void store_records(uint8_t *bytes, const uint32_t *offsets, records values, uint32_t count,
                          uint32_t bits)
{
    records whole = transpose(values);
    const uint8_t *start = (const uint8_t *)&whole;
    if (bits == EVERY_LANE) {
#pragma GCC unroll 16
        for (size_t lane = 0; lane < LANES; lane++)
            memcpy(bytes + offsets[lane], start + lane % 4 * sizeof(floats) + lane / 4 * 16,
                   4 * count);
        return;
    }
    for (; bits; bits &= bits - 1) {
        size_t lane = __builtin_ctz(bits);
        memcpy(bytes + offsets[lane], start + lane % 4 * sizeof(floats) + lane / 4 * 16, 4 * count);
    }
}
