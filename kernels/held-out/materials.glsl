// A ladder of three materials that cost different amounts.
#version 450
#include "common.glsl"

vec4 shade(vec4 v)
{
    bool metal = FIRST, cloth = SECOND;
    vec3 normal = normalize(v.xyz + 0.1);
    if (metal) {
        float facing = clamp(dot(reflect(-light.xyz, normal), normal), 0.0, 0.99);
        float spread = facing * facing * (gain - 1.0) + 1.5;
        v.rgb = mix(tint.rgb, vec3(1.0), pow(1.0 - facing, 4.5)) / (spread * spread);
    } else if (cloth) {
        v.rgb = tint.rgb * (0.5 + 0.5 * sin(3.0 * normal));
    } else {
        v.rgb = tint.rgb * max(dot(normal, light.xyz), 0.0);
    }
    return v;
}
