// An if inside an if, with work at both levels.
#version 450
#include "common.glsl"

vec4 shade(vec4 v)
{
    bool inner = SECOND;
    if (FIRST) {
        TWICE(TWICE(v = smoothstep(0.0, 1.5, v + 0.25 * v.wzyx);))
        if (inner) {
            TWICE(v = log(v + tint + 1.0) * inversesqrt(dot(v, v) + 1.0);)
        }
    }
    return v;
}
