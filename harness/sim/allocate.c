/* Linear-scan allocation of rows. The place freed last is used first, as it is still in cache. */
#include "harness/sim/program.h"

typedef struct loop {
    uint32_t first, last; /* operations */
    uint32_t merge;       /* a block */
    const struct loop *outer;
} loop;

typedef struct {
    uint32_t first, last;
    bool used, read;
    uint32_t next_starting, next_ending; /* other rows, at the same operations */
} interval;

/* The innermost loop around each operation. */
static const loop **find_loops(const sim_program *program, arena *memory)
{
    loop *by_header = arena_array(memory, loop, program->block_count);
    for (uint32_t i = 0; i < program->block_count; i++) {
        const sim_block *merge = &program->blocks[i];
        if (merge->ends_loop)
            by_header[merge->header] = (loop){.first = program->blocks[merge->header].first_op,
                                              .last = merge->first_op - 1,
                                              .merge = i};
    }
    const loop **around = arena_array(memory, const loop *, program->ops->len), *current = NULL;
    for (uint32_t i = 0; i < program->block_count; i++) {
        while (current && current->merge <= i)
            current = current->outer;
        if (by_header[i].merge) {
            by_header[i].outer = current;
            current = &by_header[i];
        }
        uint32_t end =
            i + 1 < program->block_count ? program->blocks[i + 1].first_op : program->ops->len;
        for (uint32_t op = program->blocks[i].first_op; op < end; op++)
            around[op] = current;
    }
    return around;
}

static interval *find_intervals(const sim_program *program, arena *memory)
{
    interval *intervals = arena_array(memory, interval, program->rows->len);
    for (uint32_t index = 0; index < program->ops->len; index++) {
        const sim_op *op = &g_array_index(program->ops, sim_op, index);
        for (uint32_t i = 0; i < op->in_count + op->out_count; i++) {
            interval *life = &intervals[op->rows[i]];
            if (!life->used)
                life->first = index;
            life->last = index;
            life->used = true;
            life->read |= i < op->in_count;
        }
    }
    return intervals;
}

/* A row that lives into or out of a loop must last through every iteration. */
static void cover_loops(interval *life, const loop **around)
{
    uint32_t first = life->first, last = life->last;
    for (const loop *left = around[first]; left && left->last < last; left = left->outer)
        life->first = left->first;
    for (const loop *entered = around[last]; entered && entered->first > first;
         entered = entered->outer)
        life->last = entered->last;
}

void sim_allocate(sim_program *program)
{
    g_autoptr(arena) memory = arena_new();
    const loop **around = find_loops(program, memory);
    interval *intervals = find_intervals(program, memory);
    uint32_t *starting = arena_array(memory, uint32_t, program->ops->len);
    uint32_t *ending = arena_array(memory, uint32_t, program->ops->len);
    sim_row_info *rows = (sim_row_info *)program->rows->data;
    program->placed_rows = program->private_rows + 1;
    for (uint32_t row = 1; row < program->rows->len; row++) {
        interval *life = &intervals[row];
        if (!life->read) {
            rows[row].place = program->private_rows;
        } else if (rows[row].kind != SIM_ROW_TEMPORARY) {
            rows[row].place = program->placed_rows++;
            g_array_append_val(program->presets, rows[row]);
        } else {
            cover_loops(life, around);
            life->next_starting = starting[life->first];
            life->next_ending = ending[life->last];
            starting[life->first] = ending[life->last] = row;
        }
    }
    uint32_t *spare = arena_array(memory, uint32_t, program->rows->len), spare_count = 0;
    for (uint32_t index = 0; index < program->ops->len; index++) {
        for (uint32_t row = starting[index]; row; row = intervals[row].next_starting)
            rows[row].place = spare_count ? spare[--spare_count] : program->placed_rows++;
        for (uint32_t row = ending[index]; row; row = intervals[row].next_ending)
            spare[spare_count++] = rows[row].place;
    }
}
