// Three times SIZE ifs in a loop. Each tests its own bit of BITS, so that no two can be merged. A side
// is twelve multiply-adds, too long to be predicated. With SERIAL they and the ifs form one chain.
#version 450
#include "common.glsl"

#ifndef BITS
#define BITS ones
#endif

#ifdef SERIAL
#define TWO(v, k) v.x = v.x * v.y + k; v.y = v.y * v.x + k;
#define SIDE(v, k) { TWO(v, k) TWO(v, k) TWO(v, k) TWO(v, k) TWO(v, k) TWO(v, k) }
#else
#define SIDE(v, k) v = (v * v.yzwx + k) * (v * k - v.zwxy) + k;
#endif
#ifdef ELSE
#define BRANCH(v, n) [[dont_flatten]] if ((bits & (1u << ((n) & 31))) != 0u) SIDE(v, low) else SIDE(v.yxwz, -low)
#else
#define BRANCH(v, n) [[dont_flatten]] if ((bits & (1u << ((n) & 31))) != 0u) SIDE(v, low)
#endif
#ifdef SERIAL
#define THREE(n) BRANCH(u, 3 * n) BRANCH(u, 3 * n + 1) BRANCH(u, 3 * n + 2)
#else
#define THREE(n) BRANCH(u, 3 * n) BRANCH(v, 3 * n + 1) BRANCH(w, 3 * n + 2)
#endif

void main()
{
    vec4 u = vec4(seed(0u), seed(1u), seed(2u), seed(3u)), v = u + low, w = u - low;
    uint pattern = BITS;
    [[dont_unroll]] for (uint trip = 0u; trip < trips; trip++) {
        uint bits = pattern ^ (trip & zero);
        REPEAT(THREE)
    }
    results[ID] = dot(u, v + w);
}
