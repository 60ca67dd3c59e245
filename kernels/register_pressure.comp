// Two ways of updating a chain of four joint matrices. Each side needs its 64 results at once, so
// the flat form holds the inputs and both sets of results: fewer waves fit, or registers spill.
// The condition is noisy, so the branch skips nothing, and only registers argue for keeping it.
#version 450

layout(local_size_x = 64) in;

struct Chain {
    mat4 a, b, c, d;
};

layout(binding = 0) readonly buffer Modes { uint forwards[]; };
layout(binding = 1) buffer Chains { Chain chains[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    mat4 a = chains[i].a, b = chains[i].b, c = chains[i].c, d = chains[i].d;
    if (forwards[i] != 0u) {
        b = a * b;
        c = b * c;
        d = c * d;
        a = d * a;
    } else {
        c = d * c;
        b = c * b;
        a = b * a;
        d = a * d;
    }
    chains[i] = Chain(a, b, c, d);
}
