// Long runs of multiply-adds on both sides.
#version 450
#include "common.glsl"

vec4 shade(vec4 v)
{
    vec4 x = 0.5 * v;
    if (FIRST) {
        TWICE(TWICE(TWICE(TWICE(v = v * x + tint; v = v * x.yzwx - light;))))
    } else {
        TWICE(TWICE(TWICE(v = v * x.wxyz + light; v = v * x.zwxy - tint;)))
    }
    return v;
}
