/* Operations that read other lanes. An inactive lane reads as 0, whatever its row holds. */
#pragma once

#include "harness/sim/vector/vector.h"

static void run_derivative(sim_machine *machine, const sim_op *op)
{
    uint32_t along = op->derivative.vertical ? 2 : 1;
    words from = lane_numbers() & ~(op->derivative.fine ? along : 3);
    sim_vary_outputs(op);
    foreach_vector(at, machine) {
        uint32_t active = mask_bits(&machine->active, at), pairs = active & active >> 1;
        uint32_t defined = machine->program->zero_derivatives ? 0
                           : op->derivative.everywhere        ? EVERY_LANE
                                                              : (pairs & pairs >> 2 & 0x1111) * 15;
        if (active & ~defined)
            machine->result->partial_quads = true;
        words value = read_row(op->in[0], at);
        floats slope = (floats)permute(value, from | along) - (floats)permute(value, from);
        write_row(op->out[0], at, canonical(slope) & (words)from_bits(defined));
    }
}

/* One permutation for each vector that the lanes read from, which is mostly just one. */
static void run_shuffle(sim_machine *machine, const sim_op *op)
{
    uint32_t width = sim_lanes_spanned(machine, op->width);
    sim_vary_outputs(op);
    foreach_vector(at, machine) {
        words index = read_row(op->in[1], at), result = {0};
        words sources = ((lane_numbers() + at) & -width) + index;
        uint32_t left = to_bits(index < width) & mask_bits(&machine->active, at);
        for (uint32_t from = at & -MAX(width, LANES); left; from += LANES) {
            integers here = (sources & -LANES) == from;
            if (!(to_bits(here) & left))
                continue;
            words active = (words)from_bits(mask_bits(&machine->active, from));
            result |= permute(read_row(op->in[0], from) & active, sources) & (words)here;
            left &= ~to_bits(here);
        }
        write_row(op->out[0], at, result & (words)(index < width));
    }
}

INLINE words combine(sim_code code, words a, words b)
{
    /* clang-format off */
    switch (code) {
    case SIM_IADD: return a + b;
    case SIM_IMUL: return a * b;
    case SIM_UMIN: return choose(b < a, b, a);
    case SIM_UMAX: return choose(a < b, b, a);
    case SIM_SMIN: return choose((integers)b < (integers)a, b, a);
    case SIM_SMAX: return choose((integers)a < (integers)b, b, a);
    case SIM_AND: return a & b;
    case SIM_OR: return a | b;
    default: return a ^ b;
    }
    /* clang-format on */
}

static void run_reduce(sim_machine *machine, const sim_op *op)
{
    sim_code code = op->scalar.code;
    uint32_t width = sim_lanes_spanned(machine, op->scalar.width), step = MAX(width, LANES);
    words identity = splat((uint32_t)sim_identity(code, 32));
    sim_vary_outputs(op);
    for (uint32_t first = machine->first & -step; first < machine->end; first += step) {
        words total = identity;
        for (uint32_t at = first; at < first + step; at += LANES) {
            integers active = from_bits(mask_bits(&machine->active, at));
            total = combine(code, total, choose(active, read_row(op->in[0], at), identity));
        }
        for (uint32_t distance = 1; distance < MIN(width, LANES); distance *= 2)
            total = combine(code, total, permute(total, lane_numbers() ^ distance));
        for (uint32_t at = first; at < first + step; at += LANES)
            write_row(op->out[0], at, total);
    }
}
