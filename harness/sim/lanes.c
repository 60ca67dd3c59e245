/* Operations that read other lanes. An inactive lane reads as 0, whatever its row holds. */
#include "harness/sim/machine.h"

#include <math.h>

void sim_run_derivative(sim_machine *machine, const sim_op *op)
{
    const sim_row *value = op->in[0];
    uint32_t *result = op->out[0]->words;
    uint32_t along = op->derivative.vertical ? 2 : 1, across = 3 - along;
    sim_vary_outputs(op);
    for (uint32_t quad = machine->first; quad < machine->end; quad += 4) {
        uint32_t active = machine->active.words[quad / 64] >> (quad % 64) & 15;
        uint32_t near = 0, far = 0;
        if ((active == 15 || op->derivative.everywhere) && !machine->program->zero_derivatives) {
            uint32_t other = quad + (op->derivative.fine ? across : 0);
            near = sim_from_float(sim_float(value, quad + along) - sim_float(value, quad));
            far = sim_from_float(sim_float(value, other + along) - sim_float(value, other));
        } else if (active) {
            machine->result->partial_quads = true;
        }
        result[quad] = result[quad + along] = near;
        result[quad + across] = result[quad + 3] = far;
    }
}

/* A subgroup ends with its workgroup. */
static uint32_t lanes_spanned(const sim_machine *machine, uint32_t width)
{
    return MIN(width, machine->program->group_lanes);
}

void sim_run_shuffle(sim_machine *machine, const sim_op *op)
{
    uint32_t width = lanes_spanned(machine, op->width);
    sim_vary_outputs(op);
    sim_foreach_active(lane, machine) {
        uint32_t index = sim_word(op->in[1], lane), source = (lane & -width) + index;
        bool there = index < width && sim_mask_has(&machine->active, source);
        op->out[0]->words[lane] = there ? sim_word(op->in[0], source) : 0;
    }
}

void sim_run_ballot(sim_machine *machine, const sim_op *op)
{
    uint32_t width = lanes_spanned(machine, machine->program->subgroup_size);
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

static uint64_t identity(sim_code code, uint32_t bits)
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
    uint64_t total = identity(scan->code, scan->bits);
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
    uint32_t width = lanes_spanned(machine, op->scalar.width);
    sim_vary_outputs(op);
    for (uint32_t first = machine->first & -width; first < machine->end; first += width)
        scan_lanes(machine, op, first, first + width);
}
