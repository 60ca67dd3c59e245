/* Finds the loops that a driver unrolls, by the rule of Mesa's nir_opt_loop_unroll.c. The engine
 * never copies their bodies: it treats each counter as a constant, and notes how many copies of a
 * block there would be. */
#include "models/shader.h"

#include "ir/type.h"

/* RADV's and Intel's max_unroll_iterations, and NIR's limit on the size of the result. */
#define MAX_TRIPS 32
#define MAX_SIZE (MAX_TRIPS * 26)
#define MAX_HINTED_TRIPS 1024
#define MAX_EXITS 2
/* An estimate of what is left of an unrolled body once constants and common work have folded. */
#define UNFOLDED_SHARE 0.5

typedef struct {
    double value, step;
} counter;

/* An inner loop that leaves a value alone may still have a phi for it. */
static const ir_inst *source_of(const ir_inst *value)
{
    while (value->op == SpvOpPhi && value->operand_count == 4 &&
           (ir_arg(value, 0) == value) != (ir_arg(value, 2) == value))
        value = ir_arg(value, ir_arg(value, 0) == value ? 2 : 0);
    return value;
}

/* Whether `phi` starts at a constant, and adds a constant on each trip. */
static bool read_counter(const ir_inst *phi, counter *found)
{
    if (phi->op != SpvOpPhi || phi->operand_count != 4 || ir_type_is_composite(phi->type))
        return false;
    int first = ir_is_constant(ir_arg(phi, 0)) ? 0 : 2;
    const ir_inst *start = ir_arg(phi, first), *next = ir_arg(phi, 2 - first);
    bool adds = next->op == SpvOpIAdd || next->op == SpvOpFAdd;
    if (!ir_is_constant(start) || (!adds && next->op != SpvOpISub && next->op != SpvOpFSub))
        return false;
    int own = adds && source_of(ir_arg(next, 1)) == phi;
    if (source_of(ir_arg(next, own)) != phi || !ir_is_constant(ir_arg(next, !own)))
        return false;
    double step = ir_constant_value(ir_arg(next, !own), 0);
    *found = (counter){ir_constant_value(start, 0), adds ? step : -step};
    return true;
}

/* The same for an operand of a loop's test, which may also be a constant, or a counter's next
 * value. */
static bool read_operand(const ir_inst *value, const ir_block *header, counter *found)
{
    if (value->op == SpvOpBitcast && !ir_type_is_float(value->type) &&
        !ir_type_is_float(ir_arg(value, 0)->type))
        value = ir_arg(value, 0);
    if (ir_is_constant(value)) {
        *found = (counter){ir_constant_value(value, 0), 0};
        return true;
    }
    if (value->block == header && read_counter(value, found))
        return true;
    ir_foreach_use(use, value) {
        if (use->user->block == header && read_counter(use->user, found)) {
            found->value += found->step;
            return true;
        }
    }
    return false;
}

enum {
    BELOW = 1,
    EQUAL = 2,
    ABOVE = 4
};

/* The orders of its operands for which a comparison holds; 0 for anything else. */
static int holds_when(ir_op op)
{
    static const struct {
        ir_op ops[3];
        int orders;
    } table[] = {
        {{SpvOpSLessThan, SpvOpULessThan, SpvOpFOrdLessThan}, BELOW},
        {{SpvOpSLessThanEqual, SpvOpULessThanEqual, SpvOpFOrdLessThanEqual}, BELOW | EQUAL},
        {{SpvOpSGreaterThan, SpvOpUGreaterThan, SpvOpFOrdGreaterThan}, ABOVE},
        {{SpvOpSGreaterThanEqual, SpvOpUGreaterThanEqual, SpvOpFOrdGreaterThanEqual},
         ABOVE | EQUAL},
        {{SpvOpIEqual, SpvOpFOrdEqual, SpvOpFUnordEqual}, EQUAL},
        {{SpvOpINotEqual, SpvOpFOrdNotEqual, SpvOpFUnordNotEqual}, BELOW | ABOVE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (op == table[i].ops[0] || op == table[i].ops[1] || op == table[i].ops[2])
            return table[i].orders;
    }
    return 0;
}

/* How often `test` lets the loop go on before it gives `leaves`; -1 if that is not known. */
static int count_passes(const ir_inst *test, bool leaves, const ir_block *header)
{
    for (; test->op == SpvOpLogicalNot; leaves = !leaves)
        test = ir_arg(test, 0);
    int orders = holds_when(test->op);
    counter a, b;
    if (!orders || !read_operand(ir_arg(test, 0), header, &a) ||
        !read_operand(ir_arg(test, 1), header, &b))
        return -1;
    for (int pass = 0; pass <= MAX_HINTED_TRIPS; pass++) {
        double gap = a.value - b.value + pass * (a.step - b.step);
        if (((gap < 0 ? BELOW : gap > 0 ? ABOVE : EQUAL) & orders) ? leaves : !leaves)
            return pass;
    }
    return -1;
}

static bool leads_to(const ir_block *block, const ir_block *merge)
{
    return block == merge ||
           (block->insts.first->op == SpvOpBranch && ir_successor(block, 0) == merge);
}

/* The loop's trips if this block's branch counts them; otherwise 0. */
static uint32_t trips_by(const ir_cfg *cfg, const ir_block *block, const ir_block *header)
{
    const ir_inst *branch = ir_block_terminator(block);
    const ir_block *merge = ir_block_merge(header), *latch = ir_block_continue(header);
    bool at_end = ir_cfg_dominates(cfg, latch, block);
    if (branch->op != SpvOpBranchConditional || (!at_end && !ir_cfg_dominates(cfg, block, latch)))
        return 0;
    bool leaves = leads_to(ir_successor(block, 0), merge);
    if (!leaves && !leads_to(ir_successor(block, 1), merge))
        return 0;
    int passes = count_passes(ir_arg(branch, 0), leaves, header);
    return passes < 0 ? 0 : (uint32_t)passes + at_end;
}

/* Roughly its instructions in NIR. */
static double block_size(const ir_block *block)
{
    double size = 0;
    ir_foreach_inst(inst, block) {
        const ir_op_info *info = ir_info(inst);
        size += ir_is(inst, IR_READS) || inst->op == SpvOpStore;
        if (info->nir_each || info->nir_once)
            size += info->nir_once +
                    info->nir_each * (double)MAX(ir_type_leaf_count(inst->type),
                                                 ir_type_leaf_count(ir_arg(inst, 0)->type));
    }
    return size;
}

/* `sizes` holds each block's size, once the loops inside this one are unrolled. */
static void decide(cost_shader *shader, const ir_node *header, double *sizes)
{
    const ir_cfg *cfg = shader->cfg;
    const ir_node *merge = ir_cfg_node(cfg, ir_block_merge(header->block));
    uint32_t control = ir_literal(ir_block_merge_inst(header->block), 2), trips = 0;
    double size = 0;
    bool nested = false;
    for (const ir_node *node = header; node < merge; node++) {
        size += sizes[node->index];
        nested |= node->loop == node && node != header && !shader->flows[node->index].trips;
        if (!trips && node->loop == header && node->reachable)
            trips = trips_by(cfg, node->block, header->block);
    }
    bool small = trips <= MAX_TRIPS && size * trips <= MAX_SIZE && !nested;
    if (!trips || merge->predecessor_count > MAX_EXITS || control & SpvLoopControlDontUnrollMask ||
        (!small && !(control & SpvLoopControlUnrollMask)))
        return;
    shader->flows[header->index].trips = trips;
    sizes[header->index] += size * (trips * UNFOLDED_SHARE - 1);
}

uint8_t unroll_bit(const ir_node *header)
{
    uint32_t bit = 1;
    for (const ir_node *outer = header->outer_loop; outer && bit <= UINT8_MAX;
         outer = outer->outer_loop)
        bit <<= 1;
    return (uint8_t)bit;
}

float unroll_copies(const cost_shader *shader, uint32_t block, uint8_t varies)
{
    float copies = 1;
    varies |= shader->flows[block].repeats;
    for (const ir_node *loop = shader->cfg->nodes[block].loop; loop; loop = loop->outer_loop) {
        if (shader->flows[loop->index].trips && varies & unroll_bit(loop))
            copies *= (float)shader->flows[loop->index].trips;
    }
    return copies;
}

bool unroll_is_counter(const cost_shader *shader, uint32_t block, const ir_inst *phi)
{
    return shader->flows[block].trips && read_counter(phi, &(counter){0});
}

/* A copy can reuse the work of an earlier one only if that always ran. */
static uint8_t find_repeats(const cost_shader *shader, const ir_node *node)
{
    uint8_t repeats = 0;
    bool always = true;
    for (const ir_node *loop = node->loop; loop; loop = loop->outer_loop) {
        always = always && shader->flows[loop->index].trips &&
                 ir_cfg_dominates(shader->cfg, node->block, ir_block_continue(loop->block));
        repeats |= always ? 0 : unroll_bit(loop);
        node = loop;
    }
    return repeats;
}

void unroll_analyse(cost_shader *shader)
{
    const ir_cfg *cfg = shader->cfg;
    g_autofree double *sizes = g_new0(double, cfg->count);
    for (uint32_t i = cfg->count; i--;) {
        const ir_node *node = &cfg->nodes[i];
        sizes[i] = node->loop ? block_size(node->block) : 0;
        if (node->loop == node && node->reachable && unroll_bit(node))
            decide(shader, node, sizes);
    }
    for (uint32_t i = 0; i < cfg->count; i++) {
        shader->flows[i].repeats = find_repeats(shader, &cfg->nodes[i]);
        shader->flows[i].copies = unroll_copies(shader, i, UINT8_MAX);
    }
}

void unroll_drop_branches(cost_shader *shader)
{
    for (uint32_t i = 0; i < shader->cfg->count; i++) {
        const ir_node *node = &shader->cfg->nodes[i];
        block_flow *flow = &shader->flows[i];
        if (!node->reachable || !node->loop || !shader->flows[node->loop->index].trips)
            continue;
        flow->loops = false;
        if (ir_successor_count(node->block) > 1 &&
            !shader->nodes[shader->starts[i + 1] - 1].arg_count)
            flow->kind = FLOW_NONE;
    }
}
