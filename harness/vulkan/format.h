/* A workload's texels, which are four words each, in the formats of a device. */
#pragma once

#include "harness/vulkan/api.h"
#include "harness/workload/image.h"

typedef struct {
    VkFormat handle; /* UNDEFINED for one that is not supported here */
    workload_encoding encoding;
    uint8_t bits[4]; /* from the lowest bit up; 0 for a channel that it lacks */
} vulkan_format;

vulkan_format vulkan_format_of(const workload_image *image);
size_t vulkan_texel_bytes(const vulkan_format *format);
/* The texels must hold only values that the format can. */
void vulkan_pack_texels(const vulkan_format *format, const uint32_t *texels, size_t count,
                        uint8_t *packed);
void vulkan_unpack_texels(const vulkan_format *format, const uint8_t *packed, size_t count,
                          uint32_t *texels);
