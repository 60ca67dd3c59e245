// Ifs of one or two operations, in a loop.
#version 450
#include "common.glsl"

vec4 shade(vec4 v)
{
    bool a = FIRST, b = SECOND;
    for (uint i = 0u; i < steps; i++) {
        if (a)
            v.x = v.y * 0.5 + 0.1;
        v.z = v.z * 0.5 + v.x * 0.25;
        if (b)
            v.y = min(v.z + v.w, 1.0);
        v.w = v.w * 0.5 + v.y * 0.25;
    }
    return v;
}
