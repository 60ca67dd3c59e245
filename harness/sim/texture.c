/* Sampling, as the Vulkan specification's "Image Operations" chapter gives it, with the one
 * sampler that workload/image.h describes. */
#include "harness/sim/machine.h"

#include <math.h>
#include <sleef.h>

typedef float colour __attribute__((vector_size(16)));

/* One lane's request. */
typedef struct {
    const workload_image *image;
    int axes;
    float position[3];
    int32_t offset[3];
    uint32_t layer; /* of a cube, that of its first face */
    int face;
    bool compares;
    float reference;
    /* Neighbouring lanes mostly share their gradients, and the logarithm is slow. */
    float last_scale, last_lod;
} lookup;

/* For each face, the axes of a direction that give s and t, and their signs. */
static const struct {
    int s_axis, s_sign, t_axis, t_sign;
} faces[6] = {{2, -1, 1, -1}, {2, 1, 1, -1}, {0, 1, 2, 1},
              {0, 1, 2, -1},  {0, 1, 1, -1}, {0, -1, 1, -1}};

static int major_face(const float direction[3])
{
    float x = fabsf(direction[0]), y = fabsf(direction[1]), z = fabsf(direction[2]);
    int axis = z >= x && z >= y ? 2 : y >= x;
    return 2 * axis + (direction[axis] < 0);
}

/* Turns a vector into s, t and the distance along the face's normal. */
static void to_face(int face, float vector[3])
{
    float s = vector[faces[face].s_axis] * (float)faces[face].s_sign;
    float t = vector[faces[face].t_axis] * (float)faces[face].t_sign;
    vector[2] = face % 2 ? -vector[face / 2] : vector[face / 2];
    vector[0] = s;
    vector[1] = t;
}

static inline colour read_texel(const lookup *at, const workload_level *level, size_t slice,
                                int32_t x, int32_t y)
{
    colour texel;
    memcpy(&texel, level->texels + 4 * ((slice * level->height + y) * level->width + x), 16);
    return at->compares ? (colour){at->reference <= texel[0]} : texel;
}

/* A texel up to one step beyond a face lies on the next; beyond a corner it is the mean of three.
 */
static colour cube_texel(const lookup *at, const workload_level *level, int32_t x, int32_t y)
{
    int32_t size = (int32_t)level->width;
    int32_t inner_x = CLAMP(x, 0, size - 1), inner_y = CLAMP(y, 0, size - 1);
    int face = at->face;
    if (x != inner_x && y != inner_y && at->image->kind == WORKLOAD_TEXEL_FLOAT)
        return (cube_texel(at, level, inner_x, y) + cube_texel(at, level, x, inner_y) +
                cube_texel(at, level, inner_x, inner_y)) /
               3;
    if ((x != inner_x) != (y != inner_y)) {
        float direction[3] = {0};
        direction[face / 2] = (float)(face % 2 ? -size : size);
        direction[faces[face].s_axis] = (float)((2 * x + 1 - size) * faces[face].s_sign);
        direction[faces[face].t_axis] = (float)((2 * y + 1 - size) * faces[face].t_sign);
        face = major_face(direction);
        to_face(face, direction);
        inner_x = CLAMP(((int32_t)direction[0] + size - 1) / 2, 0, size - 1);
        inner_y = CLAMP(((int32_t)direction[1] + size - 1) / 2, 0, size - 1);
    }
    return read_texel(at, level, at->layer + face, inner_x, inner_y);
}

/* The two texels around a position along one axis, and the weight of the second. */
typedef struct {
    int32_t low, high;
    float weight;
} span;

static inline span find_span(const lookup *at, int axis, uint32_t extent, float shift)
{
    int32_t size = (int32_t)extent;
    bool rectangle = at->image->dim == SpvDimRect;
    float u = at->position[axis] * (rectangle ? 1 : (float)size) - shift;
    if (!(fabsf(u) < 0x1p30f))
        u = 0;
    int32_t low = (int32_t)u;
    low -= u < (float)low;
    float weight = u - (float)low;
    if (at->image->dim == SpvDimCube) {
        low = CLAMP(low, shift > 0 ? -1 : 0, size - 1);
        return (span){low, low + 1, weight};
    }
    low += at->offset[axis];
    if (rectangle)
        return (span){CLAMP(low, 0, size - 1), CLAMP(low + 1, 0, size - 1), weight};
    low = size & (size - 1) ? (low % size + size) % size : low & (size - 1);
    return (span){low, low + 1 < size ? low + 1 : 0, weight};
}

static inline colour plane_texel(const lookup *at, const workload_level *level, int32_t x,
                                 int32_t y, int32_t z)
{
    if (at->image->dim == SpvDimCube)
        return cube_texel(at, level, x, y);
    return read_texel(at, level, (size_t)at->layer * level->depth + z, x, y);
}

static inline colour mix(colour a, colour b, float weight)
{
    return a + (b - a) * weight;
}

static inline colour filter_plane(const lookup *at, const workload_level *level, span x, span y,
                                  int32_t z)
{
    colour top = mix(plane_texel(at, level, x.low, y.low, z),
                     plane_texel(at, level, x.high, y.low, z), x.weight);
    colour bottom = mix(plane_texel(at, level, x.low, y.high, z),
                        plane_texel(at, level, x.high, y.high, z), x.weight);
    return mix(top, bottom, y.weight);
}

static colour filter_level(const lookup *at, const workload_level *level)
{
    span x = find_span(at, 0, level->width, 0.5f), y = find_span(at, 1, level->height, 0.5f);
    if (at->axes < 3)
        return filter_plane(at, level, x, y, 0);
    span z = find_span(at, 2, level->depth, 0.5f);
    return mix(filter_plane(at, level, x, y, z.low), filter_plane(at, level, x, y, z.high),
               z.weight);
}

static colour nearest_texel(const lookup *at, const workload_level *level)
{
    return plane_texel(at, level, find_span(at, 0, level->width, 0).low,
                       find_span(at, 1, level->height, 0).low,
                       at->axes < 3 ? 0 : find_span(at, 2, level->depth, 0).low);
}

/* False if the lane names no image. A cube's position[2] keeps the distance to its face. */
static inline bool read_request(const sim_machine *machine, const sim_op *op, uint32_t lane,
                                lookup *at)
{
    const workload_image *image =
        sim_region_at(machine, sim_word(op->in[SIM_SAMPLE_IMAGE], lane))->image;
    if (!image)
        return false;
    at->image = image;
    at->axes = image->dim == SpvDim3D ? 3 : 2;
    at->compares = op->sample.compares;
    at->reference = sim_float(op->in[SIM_SAMPLE_REFERENCE], lane);
    for (int axis = 0; axis < 3; axis++) {
        at->position[axis] = sim_float(op->in[SIM_SAMPLE_COORDINATE + axis], lane);
        at->offset[axis] = (int16_t)sim_word(op->in[SIM_SAMPLE_OFFSET + axis], lane);
    }
    at->layer = 0;
    if (image->arrayed) {
        uint32_t each = image->dim == SpvDimCube ? 6 : 1, last = image->layers / each - 1;
        float layer = rintf(sim_float(op->in[SIM_SAMPLE_LAYER], lane));
        at->layer = each * (layer > (float)last ? last : layer > 0 ? (uint32_t)layer : 0);
    }
    if (image->dim == SpvDimCube) {
        at->face = major_face(at->position);
        to_face(at->face, at->position);
        for (int axis = 0; axis < 2; axis++)
            at->position[axis] = 0.5f * at->position[axis] / at->position[2] + 0.5f;
    }
    return true;
}

/* The square of a gradient's length, in texels of level 0. */
static inline float squared_scale(const lookup *at, sim_row *const *rows, uint32_t lane)
{
    const workload_level *level = at->image->levels;
    float step[3] = {sim_float(rows[0], lane), sim_float(rows[1], lane), sim_float(rows[2], lane)};
    if (at->image->dim == SpvDimCube) {
        to_face(at->face, step);
        for (int axis = 0; axis < 2; axis++)
            step[axis] =
                (0.5f * step[axis] - (at->position[axis] - 0.5f) * step[2]) / at->position[2];
        step[2] = 0;
    }
    float u = step[0] * (float)level->width, v = step[1] * (float)level->height;
    float w = step[2] * (float)level->depth;
    return u * u + v * v + w * w;
}

static float unclamped_lod(lookup *at, const sim_op *op, uint32_t lane)
{
    float lod = sim_float(op->in[SIM_SAMPLE_LOD], lane);
    if (!op->sample.gradients)
        return lod;
    float x = squared_scale(at, op->in + SIM_SAMPLE_DX, lane);
    float y = squared_scale(at, op->in + SIM_SAMPLE_DY, lane), scale = MAX(x, y);
    if (scale != at->last_scale) {
        at->last_scale = scale;
        at->last_lod = 0.5f * Sleef_cinz_log2f1_u35purec(scale);
    }
    return at->last_lod + lod;
}

static float clamp_lod(const lookup *at, float lod, float least)
{
    float last = (float)(at->image->level_count - 1);
    lod = lod > least ? lod : least;
    return lod > last ? last : lod > 0 ? lod : 0;
}

static colour sample(lookup *at, const sim_op *op, uint32_t lane)
{
    const workload_level *levels = at->image->levels;
    float lod = 0;
    if (at->image->level_count > 1)
        lod =
            clamp_lod(at, unclamped_lod(at, op, lane), sim_float(op->in[SIM_SAMPLE_MIN_LOD], lane));
    int level = (int)lod;
    float weight = lod - (float)level;
    if (at->image->kind != WORKLOAD_TEXEL_FLOAT)
        return nearest_texel(at, &levels[level + (weight > 0.5f)]);
    colour fine = filter_level(at, &levels[level]);
    return weight > 0 ? mix(fine, filter_level(at, &levels[level + 1]), weight) : fine;
}

static colour gather(lookup *at, const sim_op *op, uint32_t lane)
{
    const workload_level *level = at->image->levels;
    span x = find_span(at, 0, level->width, 0.5f), y = find_span(at, 1, level->height, 0.5f);
    uint32_t channel = sim_word(op->in[SIM_SAMPLE_COMPONENT], lane) % 4;
    return (colour){plane_texel(at, level, x.low, y.high, 0)[channel],
                    plane_texel(at, level, x.high, y.high, 0)[channel],
                    plane_texel(at, level, x.high, y.low, 0)[channel],
                    plane_texel(at, level, x.low, y.low, 0)[channel]};
}

static colour query_lod(lookup *at, const sim_op *op, uint32_t lane)
{
    float lod = unclamped_lod(at, op, lane), level = clamp_lod(at, lod, 0);
    bool nearest = at->image->kind != WORKLOAD_TEXEL_FLOAT;
    return (colour){nearest ? ceilf(level + 0.5f) - 1 : level, isnan(lod) ? -INFINITY : lod};
}

static inline void run_lookups(sim_machine *machine, const sim_op *op,
                               colour (*look_up)(lookup *, const sim_op *, uint32_t))
{
    lookup at = {.last_scale = 1};
    sim_vary_outputs(op);
    sim_foreach_active(lane, machine) {
        uint32_t words[4] = {0};
        if (read_request(machine, op, lane, &at)) {
            colour value = look_up(&at, op, lane);
            memcpy(words, &value, sizeof words);
            for (int i = 0; at.image->kind == WORKLOAD_TEXEL_FLOAT && i < 4; i++)
                words[i] = sim_from_float(value[i]);
        }
        for (int i = 0; i < 4; i++)
            op->out[i]->words[lane] = words[i];
    }
}

void sim_run_sample(sim_machine *machine, const sim_op *op)
{
    run_lookups(machine, op, sample);
}

void sim_run_gather(sim_machine *machine, const sim_op *op)
{
    run_lookups(machine, op, gather);
}

void sim_run_query_lod(sim_machine *machine, const sim_op *op)
{
    run_lookups(machine, op, query_lod);
}
