// Distance fog. Whether it is on, and which formula it uses, are uniform; whether a pixel is past
// its start is coherent.
#version 450

layout(binding = 0) uniform Fog {
    vec3 colour;
    float start;
    float density;
    int enabled;
    int exponential;
} fog;
layout(binding = 1) uniform sampler2D albedoMap;

layout(location = 0) in vec2 uv;
layout(location = 1) in float viewDepth;
layout(location = 0) out vec4 colour;

void main()
{
    vec4 surface = texture(albedoMap, uv);
    if (fog.enabled != 0) {
        float depth = viewDepth - fog.start;
        if (depth > 0.0) {
            float visible;
            if (fog.exponential != 0)
                visible = exp2(-fog.density * depth);
            else
                visible = max(1.0 - fog.density * depth, 0.0);
            surface.rgb = mix(fog.colour, surface.rgb, visible);
        }
    }
    colour = surface;
}
