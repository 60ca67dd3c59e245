// Point lights with an early-out: a light is skipped where it is out of range or behind the
// surface. The condition is coherent, and the side that it skips is long and holds a pow.
#version 450

struct Light {
    vec3 position;
    float range;
    vec3 colour;
};

layout(binding = 0) uniform Scene {
    Light lights[4];
    vec3 eye;
    float shininess;
} scene;
layout(binding = 1) uniform sampler2D albedoMap;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 colour;

void main()
{
    vec3 albedo = texture(albedoMap, uv).rgb;
    vec3 n = normalize(normal);
    vec3 v = normalize(scene.eye - position);
    vec3 sum = 0.03 * albedo;
    for (int i = 0; i < 4; i++) {
        Light light = scene.lights[i];
        vec3 toLight = light.position - position;
        float reach = 1.0 - dot(toLight, toLight) / (light.range * light.range);
        float facing = dot(n, toLight);
        if (min(reach, facing) > 0.0) {
            vec3 l = normalize(toLight);
            float specular = pow(max(dot(n, normalize(l + v)), 1e-4), scene.shininess);
            sum += light.colour * (albedo + specular) * dot(n, l) * reach * reach;
        }
    }
    colour = vec4(sum, 1.0);
}
