#include "harness/sim/stage.h"

/* A batch of fragments is a square tile. */
#define TILE 16

typedef struct {
    sim_machine *machine;
    const workload *data;
    const GArray *inputs;
    uint64_t batch;
    uint32_t group_count; /* present in this batch */
    /* For vertices and fragments, by lane. An index is poison beyond the edge of the draw. */
    uint32_t position[2][SIM_BATCH_LANES], invocations[SIM_BATCH_LANES];
} stage;

static uint32_t groups_per_batch(const sim_program *program)
{
    return program->lanes / program->group_lanes;
}

static uint64_t group_total(const workload *data)
{
    return (uint64_t)data->size[0] * data->size[1] * data->size[2];
}

static uint64_t divide_up(uint64_t count, uint64_t each)
{
    return (count + each - 1) / each;
}

static uint64_t batch_count(const sim_program *program, const workload *data)
{
    if (data->stage == SpvExecutionModelFragment)
        return divide_up(data->size[0], TILE) * divide_up(data->size[1], TILE);
    if (data->stage == SpvExecutionModelVertex)
        return divide_up(data->size[0], SIM_BATCH_LANES);
    return divide_up(group_total(data), groups_per_batch(program));
}

static uint32_t coordinate(uint64_t index, const uint32_t size[3], uint32_t axis)
{
    for (uint32_t i = 0; i < axis; i++)
        index /= size[i];
    return (uint32_t)(index % size[axis]);
}

static void place_workgroups(stage *draw)
{
    const sim_program *program = draw->machine->program;
    uint64_t left = group_total(draw->data) - draw->batch * groups_per_batch(program);
    uint32_t count = (uint32_t)MIN(left, groups_per_batch(program));
    if (count == draw->group_count)
        return;
    draw->group_count = count;
    draw->machine->present = (sim_mask){0};
    uint32_t size = program->local_size[0] * program->local_size[1] * program->local_size[2];
    for (uint32_t group = 0; group < count; group++) {
        for (uint32_t local = 0; local < size; local++)
            sim_mask_add(&draw->machine->present, group * program->group_lanes + local);
    }
}

static void place_vertices(stage *draw)
{
    draw->machine->present = (sim_mask){0};
    for (uint32_t lane = 0; lane < SIM_BATCH_LANES; lane++) {
        uint32_t vertex = (uint32_t)draw->batch * SIM_BATCH_LANES + lane;
        draw->position[0][lane] = vertex;
        draw->invocations[lane] = vertex < draw->data->size[0] ? vertex : SIM_POISON;
        if (vertex < draw->data->size[0])
            sim_mask_add(&draw->machine->present, lane);
    }
}

static uint32_t even_bits(uint32_t morton)
{
    return (morton & 1) | (morton >> 1 & 2) | (morton >> 2 & 4) | (morton >> 3 & 8);
}

/* A quad that crosses the edge of the target is made up with helpers. */
static void place_fragments(stage *draw)
{
    uint32_t width = draw->data->size[0], height = draw->data->size[1];
    uint64_t across = divide_up(width, TILE);
    uint32_t left = (uint32_t)(draw->batch % across) * TILE;
    uint32_t top = (uint32_t)(draw->batch / across) * TILE;
    for (uint32_t lane = 0; lane < SIM_BATCH_LANES; lane++) {
        uint32_t x = draw->position[0][lane] = left + even_bits(lane);
        uint32_t y = draw->position[1][lane] = top + even_bits(lane >> 1);
        draw->invocations[lane] = y * width + x;
    }
    sim_mask *present = &draw->machine->present;
    memset(present->words, 0xff, SIM_BATCH_LANES / 8);
    if (left + TILE <= width && top + TILE <= height)
        return;
    *present = (sim_mask){0};
    for (uint32_t lane = 0; lane < SIM_BATCH_LANES; lane++) {
        uint32_t x = draw->position[0][lane], y = draw->position[1][lane];
        if ((x & ~1u) < width && (y & ~1u) < height)
            sim_mask_add(present, lane);
        if (x >= width || y >= height) {
            draw->invocations[lane] = SIM_POISON;
            sim_mask_add(&draw->machine->helpers, lane);
        }
    }
}

/* A helper beyond the edge continues a planar varying, and otherwise repeats the last pixel. */
static uint32_t helper_word(const stage *draw, const workload_input *input, uint32_t lane)
{
    uint32_t x = draw->position[0][lane], inner_x = MIN(x, draw->data->size[0] - 1);
    uint32_t y = draw->position[1][lane], inner_y = MIN(y, draw->data->size[1] - 1);
    uint32_t word = input->words[(size_t)inner_y * draw->data->size[0] + inner_x];
    if (!input->planar || input->scalar != WORKLOAD_FLOAT32)
        return word;
    return sim_from_float(workload_word_float(word) + input->plane[1] * (float)(x - inner_x) +
                          input->plane[2] * (float)(y - inner_y));
}

static void fill_location(const stage *draw, sim_row *row, uint32_t slot)
{
    for (uint32_t i = 0; draw->inputs && i < draw->inputs->len; i++) {
        const workload_input *input = &g_array_index(draw->inputs, workload_input, i);
        if (input->location * 4 + input->component != slot)
            continue;
        for (uint32_t lane = 0; lane < SIM_BATCH_LANES; lane++) {
            uint32_t index = draw->invocations[lane];
            row->words[lane] =
                index == SIM_POISON ? helper_word(draw, input, lane) : input->words[index];
        }
        return;
    }
    sim_row_fill(row, 0);
}

static void fill_group_id(const stage *draw, sim_row *row, uint32_t axis)
{
    const sim_program *program = draw->machine->program;
    uint64_t first = draw->batch * groups_per_batch(program);
    if (draw->group_count == 1 || draw->data->size[axis] == 1) {
        sim_row_fill(row, coordinate(first, draw->data->size, axis));
        return;
    }
    uint32_t *words = row->words;
    for (uint32_t group = 0; group < draw->group_count; group++) {
        uint32_t id = coordinate(first + group, draw->data->size, axis);
        uint32_t left = program->group_lanes;
        for (; left >= SIM_CHUNK; left -= SIM_CHUNK, words += SIM_CHUNK) {
            for (int lane = 0; lane < SIM_CHUNK; lane++)
                words[lane] = id;
        }
        while (left--)
            *words++ = id;
    }
}

static void fill_local(const sim_program *program, sim_row *row, const sim_row_info *info)
{
    if (info->kind == SIM_ROW_LOCAL_ID && program->local_size[info->value] == 1) {
        sim_row_fill(row, 0);
        return;
    }
    for (uint32_t lane = 0; lane < program->lanes; lane++) {
        uint32_t index = lane % program->group_lanes;
        row->words[lane] = info->kind == SIM_ROW_LOCAL_INDEX
                               ? index
                               : coordinate(index, program->local_size, info->value);
    }
}

static void fill_presets(const stage *draw, bool first_of_run)
{
    const sim_program *program = draw->machine->program;
    for (uint32_t i = 0; i < program->presets->len; i++) {
        const sim_row_info *info = &g_array_index(program->presets, sim_row_info, i);
        if (info->kind <= SIM_ROW_LOCAL_ID && !first_of_run)
            continue;
        sim_row *row = sim_row_at(draw->machine, info->place);
        row->varying = UINT32_MAX;
        if (info->kind == SIM_ROW_CONSTANT)
            sim_row_fill(row, info->value);
        else if (info->kind == SIM_ROW_GROUP_ID)
            fill_group_id(draw, row, info->value);
        else if (info->kind == SIM_ROW_POSITION)
            memcpy(row->words, draw->position[info->value], sizeof draw->position[0]);
        else if (info->kind == SIM_ROW_LOCATION)
            fill_location(draw, row, info->value);
        else
            fill_local(program, row, info);
    }
}

static void clear_variables(const sim_machine *machine)
{
    const sim_program *program = machine->program;
    for (uint32_t place = 0; place < program->private_rows; place++)
        sim_row_fill(sim_row_at(machine, place), 0);
    if (program->shared_bytes)
        memset(machine->regions[program->addressed_regions].bytes, 0,
               (size_t)program->shared_bytes * groups_per_batch(program));
}

bool sim_run_draw(sim_machine *machine, const workload *data, uint32_t draw, uint64_t max_steps,
                  GError **error)
{
    stage state = {.machine = machine, .data = data, .inputs = data->draws[draw].inputs};
    sim_collector *collector = sim_collector_new(machine, data, draw);
    machine->place = (sim_branch){.draw = draw, .x = state.position[0], .y = state.position[1]};
    uint64_t batches = batch_count(machine->program, data);
    bool finished = true;
    for (; finished && state.batch < batches; state.batch++) {
        machine->helpers = machine->discarded = (sim_mask){0};
        if (data->stage == SpvExecutionModelFragment)
            place_fragments(&state);
        else if (data->stage == SpvExecutionModelVertex)
            place_vertices(&state);
        else
            place_workgroups(&state);
        fill_presets(&state, draw == 0 && state.batch == 0);
        clear_variables(machine);
        finished = sim_run_batch(machine, max_steps, error);
        if (data->stage != SpvExecutionModelGLCompute)
            sim_collect_batch(collector, state.invocations);
    }
    sim_collector_finish(collector);
    machine->place = (sim_branch){0};
    return finished;
}
