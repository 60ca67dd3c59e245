// A glint on water: sin and pow behind a coherent branch that most waves skip. Keeping the branch
// wins, and by more on a GPU whose special functions are slow.
#version 450

layout(push_constant) uniform Water {
    float time;
    float sharpness;
} water;

layout(location = 0) in vec3 base;
layout(location = 1) in vec2 position;
layout(location = 2) in float wetness;
layout(location = 0) out vec4 colour;

void main()
{
    vec3 shade = base;
    float time = water.time, sharpness = water.sharpness;
    if (wetness > 0.0) {
        float ripple = sin(position.x + time) * sin(position.y - time);
        shade += wetness * pow(0.55 + 0.45 * ripple, sharpness);
    }
    colour = vec4(shade, 1.0);
}
