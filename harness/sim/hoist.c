/* Moves arithmetic out of the loops that do not change its operands. It cannot fault, and it writes
 * every lane of its span, which before a loop holds all the lanes that enter. */
#include "harness/sim/program.h"

typedef struct {
    uint32_t *homes;  /* by row: the block in which it gets its value */
    uint32_t *places; /* by operation: the block in which it is to run */
    bool moved;
} plan;

static uint32_t earliest_block(const sim_program *program, const plan *where, const sim_op *op,
                               uint32_t index)
{
    uint32_t ready = 0;
    for (uint32_t i = 0; i < op->in_count; i++)
        ready = MAX(ready, where->homes[op->rows[i]]);
    while (program->blocks[index].loop) {
        const sim_block *header = &program->blocks[program->blocks[index].loop - 1];
        if (!header->before_loop || ready >= header->before_loop)
            break;
        index = header->before_loop - 1;
    }
    return index;
}

static void place_block(const sim_program *program, plan *where, uint32_t index)
{
    const sim_block *block = &program->blocks[index];
    for (uint32_t at = block->first_op; at < block->end_op; at++) {
        const sim_op *op = sim_op_at(program, at);
        where->places[at] =
            op->code < SIM_VECTOR_CODES ? earliest_block(program, where, op, index) : index;
        where->moved |= where->places[at] != index;
        for (uint32_t i = 0; i < op->out_count; i++)
            where->homes[op->rows[op->in_count + i]] = where->places[at];
    }
    for (const sim_edge *edge = block->edges; edge < block->edges + block->edge_count; edge++) {
        for (uint32_t at = edge->first_op; at < edge->end_op; at++)
            where->homes[sim_op_at(program, at)->rows[1]] = edge->target;
    }
}

/* Lays the operations out again, keeping their order within each block. */
static void rearrange(sim_program *program, const plan *where)
{
    g_autofree sim_op *old = g_memdup2(program->ops->data, program->ops->len * sizeof(sim_op));
    g_autofree uint32_t *next = g_new0(uint32_t, program->block_count);
    for (uint32_t index = 0; index < program->block_count; index++) {
        for (uint32_t at = program->blocks[index].first_op; at < program->blocks[index].end_op;
             at++)
            next[where->places[at]]++;
    }
    for (uint32_t index = 0, used = 0; index < program->block_count; index++) {
        sim_block *block = &program->blocks[index];
        uint32_t first = used;
        used += next[index];
        next[index] = first;
        for (uint32_t at = block->first_op; at < block->end_op; at++)
            *sim_op_at(program, next[where->places[at]]++) = old[at];
        block->first_op = first;
        block->end_op = used;
        for (sim_edge *edge = block->edges; edge < block->edges + block->edge_count; edge++) {
            first = used;
            for (uint32_t at = edge->first_op; at < edge->end_op; at++)
                *sim_op_at(program, used++) = old[at];
            *edge = (sim_edge){edge->target, first, used};
        }
    }
}

void sim_hoist(sim_program *program)
{
    g_autofree uint32_t *homes = g_new0(uint32_t, program->rows->len);
    g_autofree uint32_t *places = g_new(uint32_t, program->ops->len);
    plan where = {homes, places, false};
    for (uint32_t index = 0; index < program->block_count; index++)
        place_block(program, &where, index);
    if (where.moved)
        rearrange(program, &where);
}
