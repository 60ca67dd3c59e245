// Packing to 16 and 8 bits and back, against a clamp.
#version 450
#include "common.glsl"

vec4 shade(vec4 v)
{
    if (FIRST) {
        TWICE(TWICE(v = vec4(unpackHalf2x16(packHalf2x16(v.yz * gain)),
                             unpackHalf2x16(packHalf2x16(v.wx * gain)));))
        v += unpackUnorm4x8(gl_GlobalInvocationID.x * 2654435761u);
    } else {
        v = clamp(v, tint * 0.25, light);
    }
    return v;
}
