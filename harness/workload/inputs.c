#include "harness/workload/inputs.h"

#include <math.h>

typedef struct {
    const workload_reflection *reflection;
    const workload_node *invocations;
    const uint8_t *bytes;
    GArray *inputs;
    uint32_t location; /* the next free one */
} splitter;

static double value_at(const workload_input *input, uint64_t index)
{
    if (input->scalar == WORKLOAD_FLOAT32)
        return workload_word_float(input->words[index]);
    return workload_float_load(input->scalar, (const uint8_t *)&input->words[index]);
}

static bool is_level(const workload_input *input, uint64_t count)
{
    return memcmp(input->words, input->words + 1, (count - 1) * sizeof *input->words) == 0;
}

/* Fits a plane to three corners. If every pixel is on it but for rounding, makes that exact. */
static void fit_plane(workload_input *input, workload_number number, uint32_t width,
                      uint32_t height)
{
    double corner = value_at(input, 0), right = value_at(input, width - 1);
    double bottom = value_at(input, (uint64_t)(height - 1) * width);
    double slope_x = (right - corner) / MAX(width - 1, 1);
    double slope_y = (bottom - corner) / MAX(height - 1, 1);
    const float plane[3] = {(float)(corner - (slope_x + slope_y) / 2), (float)slope_x,
                            (float)slope_y};
    double slack =
        (fabs(corner) + fabs(right) + fabs(bottom)) * (number.bytes == 2 ? 0x1p-9 : 0x1p-21);
    for (int rewrite = 0; rewrite < 2; rewrite++) {
        for (uint64_t y = 0, i = 0; y < height; y++) {
            for (uint32_t x = 0; x < width; x++, i++) {
                float value =
                    plane[0] + plane[1] * ((float)x + 0.5f) + plane[2] * ((float)y + 0.5f);
                if (rewrite)
                    input->words[i] = (uint32_t)workload_number_bits(number, value);
                else if (!(fabs(value - value_at(input, i)) <= slack))
                    return;
            }
        }
    }
    input->planar = true;
    memcpy(input->plane, plane, sizeof plane);
}

static void add_component(splitter *split, const workload_node *leaf, uint64_t offset,
                          uint32_t component, bool high_word)
{
    uint64_t count = split->invocations->length;
    workload_input input = {
        .location = split->location + component / 4,
        .component = component % 4,
        .scalar = high_word ? WORKLOAD_BITS : workload_number_scalar(leaf->number),
        .words = g_new0(uint32_t, count),
    };
    const uint8_t *bytes = split->bytes + offset + (high_word ? 4 : 0);
    size_t stride = split->invocations->stride, size = leaf->number.bytes;
    for (uint32_t *word = input.words, *end = word + count; word < end; word++, bytes += stride) {
        if (size >= 4)
            memcpy(word, bytes, 4);
        else
            memcpy(word, bytes, size);
    }
    if (split->reflection->stage == SpvExecutionModelFragment) {
        input.planar = is_level(&input, count);
        if (input.planar && leaf->number.is_float && leaf->number.bytes < 8)
            input.plane[0] = (float)value_at(&input, 0);
        else if (!leaf->flat)
            fit_plane(&input, leaf->number, split->reflection->grid[0], split->reflection->grid[1]);
    }
    g_array_append_val(split->inputs, input);
}

static void split_leaf(splitter *split, const workload_node *leaf, uint64_t offset, uint32_t first)
{
    for (uint32_t column = 0; column < leaf->columns; column++) {
        uint32_t component = first;
        for (uint32_t row = 0; row < leaf->rows; row++) {
            uint64_t at = offset + workload_scalar_offset(leaf, column * leaf->rows + row);
            add_component(split, leaf, at, component++, false);
            if (leaf->number.bytes == 8)
                add_component(split, leaf, at, component++, true);
        }
        split->location += (component + 3) / 4;
    }
}

static void split_node(splitter *split, const workload_node *node, uint64_t offset,
                       uint32_t component)
{
    if (node->location != WORKLOAD_ANY)
        split->location = node->location;
    component += node->component;
    if (node->kind == WORKLOAD_NODE_NUMBERS) {
        split_leaf(split, node, offset, component);
    } else if (node->kind == WORKLOAD_NODE_ARRAY) {
        for (uint64_t i = 0; i < node->length; i++)
            split_node(split, node->children[0], offset + i * node->stride, component);
    } else {
        for (uint32_t i = 0; i < node->child_count; i++)
            split_node(split, node->children[i], offset + node->children[i]->offset, 0);
    }
}

void workload_split_input(const workload_reflection *reflection, const workload_variable *variable,
                          const uint8_t *bytes, GArray *inputs)
{
    splitter split = {reflection, variable->root, bytes, inputs, 0};
    split_node(&split, variable->root->children[0], 0, 0);
}
