// Counts the bright pixels of each tile with one atomic for each subgroup. The sum and the election
// depend on the active lanes, so their branches stay; the weighting can be flattened. The totals
// are the same at any subgroup size.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_vote : require

layout(local_size_x = 128) in;

layout(binding = 0) readonly buffer Input { uint brightness[]; };
layout(binding = 1) buffer Output { uint totals[]; };

void main()
{
    uint value = brightness[gl_GlobalInvocationID.x];
    uint weight = 0u;
    if (value > 200u)
        weight = 1u + ((value - 200u) >> 3);
    if (subgroupAny(weight != 0u)) {
        uint sum = subgroupAdd(weight);
        if (subgroupElect())
            atomicAdd(totals[gl_WorkGroupID.x], sum);
    }
}
