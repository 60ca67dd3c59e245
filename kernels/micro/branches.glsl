// Twice SIZE ifs in a loop. Each tests its own bit of BITS, so that no two can be merged. A side is twelve
// multiply-adds: too long to be predicated, and independent of the if before it.
#version 450
#include "common.glsl"

#ifndef BITS
#define BITS ones
#endif

#define RELAX(v, k) v = v * v.yzwx + k;
#define SIDE(v, k) { RELAX(v, k) RELAX(v, k) RELAX(v, k) }
#ifdef ELSE
#define BRANCH(v, n) [[dont_flatten]] if ((bits & (1u << (n))) != 0u) SIDE(v, low) else SIDE(v.wzyx, -low)
#else
#define BRANCH(v, n) [[dont_flatten]] if ((bits & (1u << (n))) != 0u) SIDE(v, low)
#endif
#define PAIR(n) BRANCH(u, 2 * n) BRANCH(v, 2 * n + 1)

void main()
{
    vec4 u = vec4(seed(0u), seed(1u), seed(2u), seed(3u)), v = u + low;
    uint pattern = BITS;
    [[dont_unroll]] for (uint trip = 0u; trip < trips; trip++) {
        uint bits = pattern ^ (trip & zero);
        REPEAT(PAIR)
    }
    results[ID] = dot(u, v);
}
