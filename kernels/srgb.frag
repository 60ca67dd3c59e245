// Linear to sRGB, channel by channel: a multiply on one side and a pow on the other. In a dark,
// grainy image the condition is noisy.
#version 450

layout(binding = 0) uniform sampler2D scene;

layout(location = 0) out vec4 colour;

float encode(float value)
{
    if (value <= 0.0031308)
        return 12.92 * value;
    return 1.055 * pow(value, 1.0 / 2.4) - 0.055;
}

void main()
{
    vec4 texel = texelFetch(scene, ivec2(gl_FragCoord.xy), 0);
    colour = vec4(encode(texel.r), encode(texel.g), encode(texel.b), texel.a);
}
