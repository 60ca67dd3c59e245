// Each lane fetches a neighbour's value and weight, only to multiply them. `shuffle` multiplies
// first and exchanges once. It also cancels the swizzles, which most GPUs had for free.
#version 450
#extension GL_KHR_shader_subgroup_shuffle : require

layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Values { vec4 values[]; };
layout(binding = 1) writeonly buffer Output { vec4 results[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    vec4 value = values[i];
    vec4 weight = (value.wzyx * value.wzyx).wzyx;
    value += subgroupShuffleXor(value, 1) * subgroupShuffleXor(weight, 1);
    value += subgroupShuffleXor(value, 2) * subgroupShuffleXor(weight, 2);
    results[i] = value;
}
