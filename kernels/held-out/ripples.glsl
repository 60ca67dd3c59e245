// Sines on one side, exponentials on the other.
#version 450
#include "common.glsl"

vec4 shade(vec4 v)
{
    if (FIRST) {
        TWICE(TWICE(v.xy = 0.5 * sin(v.zw + tint.xy); v.zw = 0.5 * cos(v.xy * gain + v.wz);))
    } else {
        TWICE(TWICE(v = exp(-v * v.yzwx * gain);))
    }
    return v;
}
