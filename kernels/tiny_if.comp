// A leaky rectifier: one multiply behind a branch that splits nearly every wave. The jump costs
// more than it could skip, so flattening wins, or ties where the load and the store set the pace.
#version 450

layout(local_size_x = 128) in;

layout(binding = 0) readonly buffer Input { float data[]; };
layout(binding = 1) writeonly buffer Output { float results[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    float value = data[i];
    if (value < 0.0)
        value *= 0.125;
    results[i] = value;
}
