// Written without a branch, so every pixel computes the sky and most throw it away. `guard` puts
// that work behind a branch, which whole waves skip.
#version 450

layout(push_constant) uniform Sky {
    vec3 scattering;
    float haze;
};

layout(location = 0) in vec3 ground;
layout(location = 1) in float height;
layout(location = 2) in float sunAngle;
layout(location = 0) out vec4 colour;

void main()
{
    float depth = haze / (abs(height) + 0.1);
    vec3 sky = (1.0 - exp(-scattering * depth)) * (1.0 + pow(0.5 + 0.5 * cos(sunAngle), 8.5));
    colour = vec4(mix(ground, sky, bvec3(height > 0.0)), 1.0);
}
