// A power curve against a straight line.
#version 450
#include "common.glsl"

vec4 shade(vec4 v)
{
    if (FIRST)
        v.rgb = 1.055 * pow(v.rgb + 0.01, vec3(1.0 / 2.4)) - 0.055;
    else
        v.rgb *= 12.92;
    return v;
}
