#include "harness/vulkan/format.h"

#include "base/half.h"
#include "harness/workload/number.h"

#include <math.h>

static const vulkan_format formats[] = {
#define FORMAT(spirv, vulkan, encoding, ...)                                                       \
    [SpvImageFormat##spirv] = {VK_FORMAT_##vulkan, WORKLOAD_##encoding, {__VA_ARGS__}},
#include "harness/workload/image_formats.def"
#undef FORMAT
};

vulkan_format vulkan_format_of(const workload_image *image)
{
    if (image->compared)
        return (vulkan_format){VK_FORMAT_D32_SFLOAT, WORKLOAD_SFLOAT, {32}};
    if (image->format != SpvImageFormatUnknown)
        return (size_t)image->format < G_N_ELEMENTS(formats) ? formats[image->format]
                                                             : (vulkan_format){0};
    return formats[image->kind == WORKLOAD_TEXEL_FLOAT  ? SpvImageFormatRgba32f
                   : image->kind == WORKLOAD_TEXEL_SINT ? SpvImageFormatRgba32i
                                                        : SpvImageFormatRgba32ui];
}

size_t vulkan_texel_bytes(const vulkan_format *format)
{
    return (size_t)(format->bits[0] + format->bits[1] + format->bits[2] + format->bits[3]) / 8;
}

static uint32_t mask(uint32_t bits)
{
    return (uint32_t)((UINT64_C(1) << bits) - 1);
}

/* An unsigned float of 10 or 11 bits is a half without its sign and lowest bits. */
static uint32_t half_shift(uint32_t bits)
{
    return bits == 16 ? 0 : 15 - bits;
}

static uint32_t encode(workload_encoding encoding, uint32_t bits, uint32_t word)
{
    float value = workload_word_float(word);
    if (bits == 32 || encoding >= WORKLOAD_SINT)
        return word;
    if (encoding == WORKLOAD_SFLOAT)
        return half_from_double(value) >> half_shift(bits);
    return (uint32_t)lrintf(value * (float)mask(encoding == WORKLOAD_UNORM ? bits : bits - 1));
}

static uint32_t decode(workload_encoding encoding, uint32_t bits, uint32_t field)
{
    int32_t extended = (int32_t)(field << (32 - bits)) >> (32 - bits);
    if (bits == 32 || encoding >= WORKLOAD_SINT)
        return encoding == WORKLOAD_SINT ? (uint32_t)extended : field;
    if (encoding == WORKLOAD_SFLOAT)
        return workload_float_word(half_to_float(field << half_shift(bits)));
    return workload_float_word(encoding == WORKLOAD_UNORM
                                   ? (float)field / (float)mask(bits)
                                   : fmaxf((float)extended / (float)mask(bits - 1), -1));
}

void vulkan_pack_texels(const vulkan_format *format, const uint32_t *texels, size_t count,
                        uint8_t *packed)
{
    size_t size = vulkan_texel_bytes(format);
    for (size_t i = 0; i < count; i++, texels += 4, packed += size) {
        uint32_t words[4] = {0};
        for (uint32_t k = 0, at = 0; k < 4 && format->bits[k]; at += format->bits[k++])
            words[at / 32] |=
                (encode(format->encoding, format->bits[k], texels[k]) & mask(format->bits[k]))
                << at % 32;
        memcpy(packed, words, size);
    }
}

void vulkan_unpack_texels(const vulkan_format *format, const uint8_t *packed, size_t count,
                          uint32_t *texels)
{
    size_t size = vulkan_texel_bytes(format);
    for (size_t i = 0; i < count; i++, texels += 4, packed += size) {
        uint32_t words[4] = {0};
        memcpy(words, packed, size);
        texels[1] = texels[2] = 0;
        texels[3] = format->encoding >= WORKLOAD_SINT ? 1 : workload_float_word(1);
        for (uint32_t k = 0, at = 0; k < 4 && format->bits[k]; at += format->bits[k++])
            texels[k] = decode(format->encoding, format->bits[k],
                               words[at / 32] >> at % 32 & mask(format->bits[k]));
    }
}
