// Sphere tracing of two blended balls. Lanes leave the loop at different steps, and the costly
// shading is behind a coherent hit test. The surface fades out at its rim.
#version 450

layout(push_constant) uniform Scene {
    vec4 first;
    vec4 second;
    int steps;
} scene;

layout(location = 0) in vec2 screen;
layout(location = 0) out vec4 colour;

float distanceTo(vec3 p)
{
    float a = length(p - scene.first.xyz) - scene.first.w;
    float b = length(p - scene.second.xyz) - scene.second.w;
    float overlap = max(0.4 - abs(a - b), 0.0);
    return min(a, b) - overlap * overlap * 0.625;
}

void main()
{
    vec3 direction = normalize(vec3(screen, 1.5));
    vec3 p = vec3(0.0, 0.0, -3.0);
    float gap = distanceTo(p);
    for (int i = 0; i < scene.steps; i++) {
        p += gap * direction;
        gap = distanceTo(p);
        if (gap < 1e-5 || gap > 4.0)
            break;
    }
    vec3 shade = vec3(0.3, 0.5, 0.8) + 0.2 * direction.y;
    if (gap < 0.1) {
        const vec2 e = vec2(0.05, 0.0);
        vec3 slope = vec3(distanceTo(p + e.xyy), distanceTo(p + e.yxy), distanceTo(p + e.yyx));
        float light = max(dot(normalize(slope - gap), vec3(0.48, 0.6, -0.64)), 0.0);
        shade = mix(vec3(0.9, 0.6, 0.3) * (0.1 + light), shade, 10.0 * gap);
    }
    colour = vec4(shade, 1.0);
}
