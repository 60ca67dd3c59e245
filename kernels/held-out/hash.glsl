// Integer hashing, on one side.
#version 450
#include "common.glsl"

uvec3 scramble(uvec3 h)
{
    h = h * 1664525u + 1013904223u;
    h += h.yzx * h.zxy;
    return h ^ (h >> 16u);
}

vec4 shade(vec4 v)
{
    if (FIRST) {
        uvec3 h = floatBitsToUint(v.xyz);
        TWICE(TWICE(TWICE(h = scramble(h);)))
        v.xyz = vec3(h >> 8u) / 16777216.0;
    }
    return v;
}
