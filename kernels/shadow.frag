// Soft shadows from four taps, skipped outside the light's frustum. The condition is coherent, and
// the side is mostly texture work.
#version 450

layout(binding = 0) uniform Shadow {
    float radius;
    float softness;
} shadow;
layout(binding = 1) uniform sampler2D depthMap;

layout(location = 0) in vec3 lightSpace;
layout(location = 1) in vec3 albedo;
layout(location = 0) out vec4 colour;

float tap(vec2 uv)
{
    float blocker = textureLod(depthMap, uv, 0.0).r;
    return clamp((blocker - lightSpace.z) / shadow.softness + 0.5, 0.0, 1.0);
}

void main()
{
    float lit = 1.0;
    float border = 1.0 - max(abs(lightSpace.x), abs(lightSpace.y));
    if (border > 0.0) {
        vec2 uv = lightSpace.xy * 0.5 + 0.5;
        vec2 r = vec2(shadow.radius, -shadow.radius);
        float sum = tap(uv + r.xx) + tap(uv + r.xy) + tap(uv + r.yx) + tap(uv + r.yy);
        lit = mix(1.0, 0.25 * sum, min(8.0 * border, 1.0));
    }
    colour = vec4(albedo * (0.25 + 0.75 * lit), 1.0);
}
