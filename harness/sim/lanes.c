/* Ballots, and the scans that go lane by lane. */
#include "harness/sim/machine.h"

#include <math.h>

void sim_run_ballot(sim_machine *machine, const sim_op *op)
{
    uint32_t width = sim_lanes_spanned(machine, machine->program->subgroup_size);
    sim_mask votes;
    machine->vectors->test(machine, op->in[0], &votes);
    sim_vary_outputs(op);
    for (uint32_t word = 0; word < 4; word++) {
        sim_foreach_active(lane, machine) {
            uint32_t start = (lane & -width) + word * 32;
            uint64_t bits = word * 32 < width ? votes.words[start / 64] >> (start % 64) : 0;
            op->out[word]->words[lane] = (uint32_t)(bits & ((UINT64_C(1) << MIN(width, 32)) - 1));
        }
    }
}

uint64_t sim_identity(sim_code code, uint32_t bits)
{
    uint64_t ones = UINT64_MAX >> (64 - bits);
    /* clang-format off */
    switch (code) {
    case SIM_IMUL: return 1;
    case SIM_FMUL: return sim_float_bits(1, bits);
    case SIM_FMIN: return sim_float_bits(INFINITY, bits);
    case SIM_FMAX: return sim_float_bits(-INFINITY, bits);
    case SIM_SMIN: return ones >> 1;
    case SIM_SMAX: return ones ^ ones >> 1;
    case SIM_UMIN:
    case SIM_AND: return ones;
    default: return 0;
    }
    /* clang-format on */
}

static void put_pair(const sim_op *op, uint32_t lane, uint64_t value)
{
    op->out[0]->words[lane] = (uint32_t)value;
    op->out[1]->words[lane] = (uint32_t)(value >> 32);
}

static void scan_lanes(const sim_machine *machine, const sim_op *op, uint32_t first, uint32_t end)
{
    const sim_scalar_op *scan = &op->scalar;
    uint64_t total = sim_identity(scan->code, scan->bits);
    bool started = false;
    for (uint32_t lane = first; lane < end; lane++) {
        if (!sim_mask_has(&machine->active, lane))
            continue;
        uint64_t before = total, value = sim_pair(op->in, lane);
        total = started ? sim_evaluate(scan->code, scan->bits, total, value, 0) : value;
        started = true;
        put_pair(op, lane, scan->operation == SpvGroupOperationExclusiveScan ? before : total);
    }
    for (uint32_t lane = first; scan->operation == SpvGroupOperationReduce && lane < end; lane++)
        put_pair(op, lane, total);
}

void sim_run_scan(sim_machine *machine, const sim_op *op)
{
    uint32_t width = sim_lanes_spanned(machine, op->scalar.width);
    sim_vary_outputs(op);
    for (uint32_t first = machine->first & -width; first < machine->end; first += width)
        scan_lanes(machine, op, first, first + width);
}
