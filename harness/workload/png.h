/* PNG files. Samples are taken as they are stored: no gamma or colour profile is applied. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    uint32_t width, height;
    bool wide;         /* the file has 16 bits a sample; otherwise an 8-bit v is held as 257 v */
    uint16_t *samples; /* red, green, blue and alpha, from the top row down; the caller frees it */
} workload_picture;

/* Refuses one whose texels would pass `max_bytes`, before it decodes any. */
bool workload_png_decode(GBytes *file, uint64_t max_bytes, workload_picture *picture,
                         GError **error);
/* From four bytes a pixel. */
GBytes *workload_png_encode(const uint8_t *pixels, uint32_t width, uint32_t height, GError **error);
