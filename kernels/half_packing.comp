// Premultiplies colours that are stored as pairs of fp16 values. Opaque ones are copied, through an
// unpack and a pack that cancel out; the condition is coherent in short runs.
#version 450

layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Colours { uvec2 colours[]; };
layout(binding = 1) readonly buffer Opacity { float opacity[]; };
layout(binding = 2) writeonly buffer Output { uvec2 results[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    uvec2 words = colours[i];
    vec4 colour = vec4(unpackHalf2x16(words.x), unpackHalf2x16(words.y));
    float alpha = opacity[i];
    if (alpha < 1.0)
        colour *= alpha;
    results[i] = uvec2(packHalf2x16(colour.xy), packHalf2x16(colour.zw));
}
