// WORK steps, up to 32, behind one branch: the kernel of a campaign's sweeps. A step is two
// multiply-adds, or with HEAVY two sines as well.
#version 450
#include "common.glsl"

#ifndef WORK
#define WORK 16
#endif

#ifdef HEAVY
#define STEP(n) if (WORK > n) v = vec4(v.zw, sin(v.xy * v.yz + gain));
#else
#define STEP(n) if (WORK > n) v = vec4(v.zw, v.xy * v.yz + 0.125);
#endif
#define FOUR(n) STEP(n) STEP(n + 1) STEP(n + 2) STEP(n + 3)

vec4 shade(vec4 v)
{
    if (FIRST) {
        FOUR(0) FOUR(4) FOUR(8) FOUR(12) FOUR(16) FOUR(20) FOUR(24) FOUR(28)
    }
    return v;
}
