// Light leaving glass: past the critical angle it is all reflected, and the refracted ray and its
// cube-map sample are skipped. The condition is coherent, and true in most waves.
#version 450

layout(push_constant) uniform Glass {
    vec3 tint;
    float index;
} glass;
layout(binding = 0) uniform samplerCube environment;

layout(location = 0) in vec3 view;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec4 colour;

void main()
{
    vec3 v = normalize(view), n = normalize(normal);
    vec3 shade = textureLod(environment, reflect(v, n), 0.0).rgb;
    float facing = -dot(v, n);
    float k = 1.0 - glass.index * glass.index * (1.0 - facing * facing);
    if (k > 0.0) {
        vec3 refracted = glass.index * v + (glass.index * facing - sqrt(k)) * n;
        vec3 through = glass.tint * textureLod(environment, refracted, 0.0).rgb;
        shade = mix(shade, through, 0.96 * smoothstep(0.0, 0.5, k));
    }
    colour = vec4(shade, 1.0);
}
