// Tone mapping with the curve chosen by a uniform. No wave ever splits, so flattening can save
// only the jumps, and pays for every curve.
#version 450

layout(push_constant) uniform Settings {
    float exposure;
    int curve;
} settings;
layout(binding = 0) uniform sampler2D scene;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main()
{
    vec3 light = texture(scene, uv).rgb * settings.exposure;
    vec3 mapped;
    if (settings.curve == 0) {
        mapped = min(light, 1.0);
    } else if (settings.curve == 1) {
        mapped = light / (1.0 + light);
    } else if (settings.curve == 2) {
        mapped = 1.0 - exp(-light);
    } else {
        vec3 toe = light * (2.5 * light + 0.05);
        mapped = min(toe / (light * (2.4 * light + 0.6) + 0.15), 1.0);
    }
    colour = vec4(mapped, 1.0);
}
