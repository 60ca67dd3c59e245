// Post-process anti-aliasing with an early return where there is no edge. Edges are thin, so narrow
// waves skip the blend far more often than wide ones.
#version 450

layout(push_constant) uniform Settings { float threshold; } settings;
layout(binding = 0) uniform sampler2D scene;

layout(location = 0) out vec4 colour;

vec3 fetch(int x, int y)
{
    ivec2 pixel = min(ivec2(gl_FragCoord.xy) + ivec2(x, y), textureSize(scene, 0) - 1);
    return texelFetch(scene, pixel, 0).rgb;
}

float luma(vec3 c)
{
    return dot(c, vec3(0.25, 0.625, 0.125));
}

void main()
{
    vec3 centre = fetch(0, 0), right = fetch(1, 0), below = fetch(0, 1);
    float across = abs(luma(right) - luma(centre)), down = abs(luma(below) - luma(centre));
    float contrast = max(across, down) - settings.threshold;
    if (contrast <= 0.0) {
        colour = vec4(centre, 1.0);
        return;
    }
    vec3 blurred = (across * right + down * below) / (across + down);
    float amount = 0.5 * smoothstep(0.0, 0.5, contrast);
    colour = vec4(mix(centre, blurred, amount), 1.0);
}
