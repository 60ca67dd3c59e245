/* The texels of a texture or storage image.
 *
 * Every sampler is the same: repeat addressing (seamless for cubes, clamped for rectangles),
 * linear filtering within and between levels (nearest for integers), no anisotropy, and
 * less-or-equal depth comparison.
 */
#pragma once

#include "base/error.h"

#include <spirv/unified1/spirv.h>
#include <stdint.h>

typedef enum {
    WORKLOAD_TEXEL_FLOAT,
    WORKLOAD_TEXEL_SINT,
    WORKLOAD_TEXEL_UINT,
} workload_texel_kind;

/* How a format stores a channel. The integers come last. */
typedef enum {
    WORKLOAD_SFLOAT,
    WORKLOAD_UNORM,
    WORKLOAD_SNORM,
    WORKLOAD_SINT,
    WORKLOAD_UINT,
} workload_encoding;

#define WORKLOAD_MAX_LEVELS 16

typedef struct {
    uint32_t width, height, depth;
    /* Four 32-bit words a texel, whatever the format, x fastest, then y, z and layer. They hold
     * only values that the format can, with 0, 0, 0, 1 for the channels that it lacks. */
    uint32_t *texels;
} workload_level;

/* Reference counted (g_rc_box), so that draws can share one. */
typedef struct {
    SpvDim dim;
    SpvImageFormat format; /* Unknown stands for four channels of 32 bits */
    workload_texel_kind kind;
    bool arrayed;
    bool multisampled; /* 4 samples, all alike, so only one is held */
    bool compared;     /* sampled with a depth reference, so a device needs a depth format */
    uint32_t layers;   /* a cube has six, in the order +X -X +Y -Y +Z -Z */
    uint32_t level_count;
    workload_level levels[WORKLOAD_MAX_LEVELS];
} workload_image;

/* In all layers of that level. */
size_t workload_texel_count(const workload_image *image, const workload_level *level);

/* Whether the format holds four whole words, so that quantising changes nothing. */
bool workload_format_is_exact(SpvImageFormat format);
/* Rounds, clamps and fills a texel in place, as storing it in `format` and loading it would. */
void workload_texel_quantise(SpvImageFormat format, uint32_t texel[4]);

/* An image like `shape` whose level 0 is `texels`, which it takes and quantises. With
 * `with_levels` it gets the whole chain of levels, each the box-filtered half of the last. */
workload_image *workload_image_new(const workload_image *shape, uint32_t *texels, bool with_levels);
void workload_image_unref(workload_image *image);
