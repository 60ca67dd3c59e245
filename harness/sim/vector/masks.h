/* Between masks and rows, and from masks to wave counts. */
#pragma once

#include "harness/sim/vector/vector.h"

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
