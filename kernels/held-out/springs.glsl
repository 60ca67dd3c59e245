// A loop whose body has a medium side with a square root and a division.
#version 450
#include "common.glsl"

vec4 shade(vec4 v)
{
    bool tethered = FIRST;
    for (uint i = 0u; i < steps; i++) {
        if (tethered) {
            vec2 offset = v.xy - light.xy;
            float reach = sqrt(dot(offset, offset) + 0.25);
            v.zw -= offset * (0.1 * (reach - gain) / reach);
        }
        v.xy += 0.1 * v.zw;
        v.zw *= 0.9;
    }
    return v;
}
