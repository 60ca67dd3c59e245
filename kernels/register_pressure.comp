// Two ways of updating a chain of four joint matrices, on a noisy condition. Behind the branch each
// lane needs room for one way's results; flattened, it holds both, and 64 selects join them. Where
// registers are allocated lane by lane that nearly doubles them, and flattening loses.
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
