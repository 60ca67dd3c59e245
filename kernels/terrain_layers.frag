// Terrain that samples a layer only where it has weight. The conditions are coherent in patches.
// The gradients are taken before the branches, as they must be.
#version 450

layout(binding = 0) uniform sampler2D weightMap;
layout(binding = 1) uniform sampler2DArray layers;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main()
{
    vec3 weights = texelFetch(weightMap, ivec2(gl_FragCoord.xy), 0).rgb;
    vec2 dx = dFdx(uv), dy = dFdy(uv);
    vec3 ground = texture(layers, vec3(uv, 0.0)).rgb;
    if (weights.r > 0.0)
        ground = mix(ground, textureGrad(layers, vec3(uv, 1.0), dx, dy).rgb, weights.r);
    if (weights.g > 0.0)
        ground = mix(ground, textureGrad(layers, vec3(uv, 2.0), dx, dy).rgb, weights.g);
    if (weights.b > 0.0)
        ground = mix(ground, textureGrad(layers, vec3(uv, 3.0), dx, dy).rgb, weights.b);
    colour = vec4(ground, 1.0);
}
