/* Lets a phi share a row with a value that it takes, so that the copy goes.
 *
 * Operations run in their order, apart from back edges, and write every lane. So two rows can be
 * one wherever the first is read for the last time before the second is given another value. */
#include "harness/sim/program.h"

#define NEVER UINT32_MAX

/* What happens to a row, and to those merged into it, by operation. */
typedef struct {
    uint32_t merged_into; /* 0 if it stands for itself */
    uint32_t first_write, second_write, last_write, last_read;
    uint32_t loop;       /* of the first write */
    uint32_t back_write; /* on a back edge, which the others leave out */
    uint32_t back_loop;
} history;

static uint32_t find(const history *rows, uint32_t row)
{
    while (rows[row].merged_into)
        row = rows[row].merged_into;
    return row;
}

static void note_ops(const sim_program *program, const bool *live, history *rows, uint32_t first,
                     uint32_t end, uint32_t loop, bool backwards)
{
    for (uint32_t index = first; index < end; index++) {
        const sim_op *op = sim_op_at(program, index);
        for (uint32_t i = 0; live[index] && i < op->in_count + op->out_count; i++) {
            history *row = &rows[op->rows[i]];
            if (i < op->in_count) {
                row->last_read = index;
            } else if (row->first_write == NEVER) {
                row->first_write = row->last_write = index;
                row->loop = loop;
            } else if (backwards) {
                row->back_write = index;
                row->back_loop = loop;
            } else {
                row->second_write = MIN(row->second_write, index);
                row->last_write = index;
            }
        }
    }
}

/* The phi starts as the value, and later edges write over it. The value must then be made anew in
 * each iteration of the loop around them. */
static bool joins_forwards(const sim_program *program, const history *value, const history *phi,
                           uint32_t index, uint32_t loop)
{
    if (phi->first_write != index || value->last_write > index ||
        value->last_read > phi->second_write)
        return false;
    if (value->back_write != NEVER)
        return value->back_loop == loop && phi->last_read <= value->back_write;
    return !loop || value->first_write >= program->blocks[loop - 1].first_op;
}

/* The next iteration's value takes the place of this one's. Only arithmetic can work in place. */
static bool joins_backwards(const sim_program *program, const history *value, const history *phi,
                            uint32_t loop)
{
    bool in_place = sim_op_at(program, value->first_write)->code < SIM_VECTOR_CODES;
    return value->loop == loop && value->back_write == NEVER &&
           phi->last_read < value->first_write + in_place;
}

static void coalesce_edge(const sim_program *program, bool *live, history *rows,
                          const sim_block *block, const sim_edge *edge)
{
    const sim_block *target = &program->blocks[edge->target];
    for (uint32_t index = edge->first_op; index < edge->end_op; index++) {
        const sim_op *op = sim_op_at(program, index);
        if (!live[index] || op->code != SIM_PHI || target->loop != block->loop)
            continue;
        uint32_t from = find(rows, op->rows[0]), to = find(rows, op->rows[1]);
        history *value = &rows[from], *phi = &rows[to];
        if (value->first_write == NEVER)
            continue;
        if (from == to) {
            live[index] = target > block;
        } else if (target > block && joins_forwards(program, value, phi, index, block->loop)) {
            phi->merged_into = from;
            value->last_write = phi->last_write;
            value->last_read = MAX(value->last_read, phi->last_read);
            live[index] = false;
        } else if (target <= block && joins_backwards(program, value, phi, block->loop)) {
            value->merged_into = to;
            phi->last_read = MAX(value->last_read, phi->last_read);
            live[index] = false;
        }
    }
}

void sim_coalesce(sim_program *program, bool *live)
{
    g_autofree history *rows = g_new(history, program->rows->len);
    for (uint32_t row = 0; row < program->rows->len; row++)
        rows[row] = (history){.first_write = NEVER, .second_write = NEVER, .back_write = NEVER};
    const sim_block *end = program->blocks + program->block_count;
    for (const sim_block *block = program->blocks; block < end; block++) {
        note_ops(program, live, rows, block->first_op, block->end_op, block->loop, false);
        for (const sim_edge *edge = block->edges; edge < block->edges + block->edge_count; edge++)
            note_ops(program, live, rows, edge->first_op, edge->end_op, block->loop,
                     &program->blocks[edge->target] <= block);
    }
    for (const sim_block *block = program->blocks; block < end; block++) {
        for (uint32_t i = 0; i < block->edge_count; i++)
            coalesce_edge(program, live, rows, block, &block->edges[i]);
    }
    for (uint32_t index = 0; index < program->ops->len; index++) {
        sim_op *op = sim_op_at(program, index);
        for (uint32_t i = 0; i < op->in_count + op->out_count; i++)
            op->rows[i] = find(rows, op->rows[i]);
    }
}
