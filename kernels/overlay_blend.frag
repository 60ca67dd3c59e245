// The overlay blend mode: three small if/else pairs on a noisy condition, with cheap sides. Nearly
// every wave runs both.
#version 450

layout(binding = 0) uniform sampler2D backdrop;
layout(binding = 1) uniform sampler2D layer;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

float overlay(float below, float above)
{
    if (below < 0.5)
        return 2.0 * below * above;
    return 1.0 - 2.0 * (1.0 - below) * (1.0 - above);
}

void main()
{
    vec4 above = texture(layer, uv);
    vec3 below = texelFetch(backdrop, ivec2(gl_FragCoord.xy), 0).rgb;
    vec3 blended = vec3(overlay(below.r, above.r), overlay(below.g, above.g),
                        overlay(below.b, above.b));
    colour = vec4(mix(below, blended, above.a), 1.0);
}
