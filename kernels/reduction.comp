// A sum in shared memory. The tree's branch holds a store, so it stays; it splits no wave until
// the stride is narrower than one. The clamp of outliers before it can be flattened.
#version 450

layout(local_size_x = 256) in;

layout(push_constant) uniform Settings { float ceiling; } settings;
layout(binding = 0) readonly buffer Input { float data[]; };
layout(binding = 1) writeonly buffer Output { float sums[]; };

shared float partial[256];

void main()
{
    uint local = gl_LocalInvocationID.x;
    float value = data[gl_GlobalInvocationID.x];
    if (value > settings.ceiling)
        value = settings.ceiling + 0.125 * (value - settings.ceiling);
    partial[local] = value;
    barrier();
    for (uint stride = 128u; stride > 0u; stride >>= 1) {
        if (local < stride)
            partial[local] += partial[local + stride];
        barrier();
    }
    if (local == 0u)
        sums[gl_WorkGroupID.x] = partial[0];
}
