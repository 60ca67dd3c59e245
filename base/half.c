#include "base/half.h"

#include <math.h>

float half_to_float(uint16_t half)
{
    uint32_t exponent = (half >> 10) & 31;
    uint32_t fraction = half & 1023;
    float magnitude;
    if (exponent == 31 && fraction)
        return NAN;
    if (exponent == 31)
        magnitude = INFINITY;
    else if (exponent == 0)
        magnitude = (float)fraction * 0x1p-24f;
    else
        magnitude = (float)(fraction | 1024) * 0x1p-25f * (float)(1u << exponent);
    return half & 0x8000 ? -magnitude : magnitude;
}

uint16_t half_from_double(double value)
{
    if (isnan(value))
        return 0x7e00;
    uint16_t sign = signbit(value) ? 0x8000 : 0;
    double magnitude = fabs(value);
    if (magnitude >= 65520.0)
        return sign | 0x7c00;
    int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
    /* The implicit one, and any carry out of the rounding, add to the exponent field. */
    int steps = (int)rint(ldexp(magnitude, 10 - exponent));
    return sign | (uint16_t)(((exponent + 14) << 10) + steps);
}
