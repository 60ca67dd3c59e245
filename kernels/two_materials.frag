// Two materials with the same highlight and different parameters, finely mixed, so that most waves
// run both sides. `meld` computes one highlight from selected parameters.
#version 450

layout(push_constant) uniform Materials {
    float metalSharpness, metalGrain;
    float clothSharpness, clothGrain;
};

layout(binding = 0) uniform sampler2D materialMap;

layout(location = 0) in vec3 base;
layout(location = 1) in vec2 position;
layout(location = 2) in float facing;
layout(location = 0) out vec4 colour;

void main()
{
    float highlight;
    if (texelFetch(materialMap, ivec2(gl_FragCoord.xy), 0).r > 0.5)
        highlight = pow(facing * (0.75 + 0.25 * sin(position.x * metalGrain)), metalSharpness);
    else
        highlight = pow(facing * (0.75 + 0.25 * sin(position.y * clothGrain)), clothSharpness);
    colour = vec4(base + highlight, 1.0);
}
