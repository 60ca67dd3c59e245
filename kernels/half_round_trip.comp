// Two filters that were fused, each still loading and storing fp16 pairs. The second word is only
// unpacked and packed, which `fp16` folds. The first is rounded between the filters, which only
// `fp16:lossy=yes` gives up. The gain is largest where a conversion has no instruction.
#version 450

layout(local_size_x = 64) in;

layout(push_constant) uniform Filter { float gain; };
layout(binding = 0) readonly buffer Colours { uvec2 colours[]; };
layout(binding = 1) writeonly buffer Output { vec2 shades[]; };
layout(binding = 2) writeonly buffer Rest { uint rest[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    uvec2 words = colours[i];
    vec2 shade = unpackHalf2x16(words.x);
    uint between = packHalf2x16(shade * shade);
    shades[i] = unpackHalf2x16(between) * gain;
    rest[i] = packHalf2x16(unpackHalf2x16(words.y));
}
