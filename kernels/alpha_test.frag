// Foliage with an alpha test. The discard is coherent in small patches; `discard=yes` turns it into
// one conditional discard.
#version 450

layout(binding = 0) uniform Material {
    vec3 sunDirection;
    float cutoff;
} material;
layout(binding = 1) uniform sampler2D leafMap;
layout(binding = 2) uniform sampler2D coverageMap;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec4 colour;

void main()
{
    vec3 leaf = texture(leafMap, uv).rgb;
    float alpha = texelFetch(coverageMap, ivec2(gl_FragCoord.xy), 0).a;
    if (alpha < material.cutoff)
        discard;
    float light = dot(normalize(normal), material.sunDirection);
    // A leaf lit from behind glows a little.
    if (light < 0.0)
        light *= -0.35;
    colour = vec4(leaf * (0.2 + light), 1.0);
}
