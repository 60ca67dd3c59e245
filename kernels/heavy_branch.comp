// A long chain of multiply-adds behind a branch, for finding where flattening starts to win. The
// workload sets how often it is taken and in runs of what length; -D WORK=1 to 8 sets its length.
#version 450

#ifndef WORK
#define WORK 4
#endif

layout(local_size_x = 128) in;

layout(binding = 0) readonly buffer Flags { uint data[]; };
layout(binding = 1) buffer Values { vec4 values[]; };

// Keeps every component between 0 and 1, and shrinks rounding errors.
vec4 relax(vec4 v)
{
    v = v * v.yzwx * 0.25 + 0.375;
    return v * v.wxyz * 0.25 + 0.5;
}

void main()
{
    uint i = gl_GlobalInvocationID.x;
    vec4 v = values[i];
    if (data[i] != 0u) {
        v = relax(v);
#if WORK >= 2
        v = relax(v);
#endif
#if WORK >= 3
        v = relax(v);
#endif
#if WORK >= 4
        v = relax(v);
#endif
#if WORK >= 5
        v = relax(v);
#endif
#if WORK >= 6
        v = relax(v);
#endif
#if WORK >= 7
        v = relax(v);
#endif
#if WORK >= 8
        v = relax(v);
#endif
    }
    values[i] = v;
}
