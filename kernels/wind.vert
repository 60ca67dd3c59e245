// Plants that sway: only the tips move, and tips and roots alternate in the vertex buffer. The sin
// and cos are behind a noisy branch, so nearly every wave pays for them anyway.
#version 450

layout(binding = 0) uniform Scene {
    mat4 viewProjection;
    vec2 wind;
    float time;
} scene;

layout(location = 0) in vec3 position;
layout(location = 1) in float sway;
layout(location = 0) out float occlusion;

void main()
{
    vec3 p = position;
    if (sway > 0.0) {
        float phase = scene.time + p.x + 0.7 * p.z;
        p.xz += sway * scene.wind * vec2(sin(phase), cos(phase));
    }
    occlusion = 0.4 + sway;
    gl_Position = scene.viewProjection * vec4(p, 1.0);
}
