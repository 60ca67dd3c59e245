// A switch of eight cases in a loop, over SIZE of which the lanes of a wave are spread.
#version 450
#include "common.glsl"

#define RELAX(k) u = u * u.yzwx + k; v = v * v.yzwx + k;
#define PATH(n) case n: RELAX(low / float(n + 1u)) RELAX(low) RELAX(-low / float(n + 2u)) break;

void main()
{
    vec4 u = vec4(seed(0u), seed(1u), seed(2u), seed(3u)), v = u + low;
    uint path = ID & (uint(SIZE - 1) + zero);
    [[dont_unroll]] for (uint trip = 0u; trip < trips; trip++) {
        [[dont_flatten]] switch ((path + trip * one) & 7u) {
            PATH(0u) PATH(1u) PATH(2u) PATH(3u) PATH(4u) PATH(5u) PATH(6u) PATH(7u)
        }
    }
    results[ID] = dot(u, v);
}
