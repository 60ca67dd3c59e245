// Four lights' diffuse and specular terms, on one side.
#version 450
#include "common.glsl"

vec3 lit(vec3 normal, vec3 direction)
{
    vec3 halfway = normalize(direction + vec3(0.0, 0.0, 1.0));
    float highlight = pow(max(dot(normal, halfway), 0.01), 8.0 * gain);
    return tint.rgb * max(dot(normal, direction), 0.0) + highlight;
}

vec4 shade(vec4 v)
{
    if (FIRST) {
        vec3 normal = normalize(v.xyz + 0.1);
        v.rgb = lit(normal, light.xyz - 0.1 * v.yzw) + lit(normal, light.yzx - 0.1 * v.zwx) +
                lit(normal, light.zxy - 0.1 * v.wxy) + lit(normal, light.wzy - 0.1 * v.xzw);
    }
    return v;
}
