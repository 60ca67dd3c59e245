// Four times SIZE words of a uniform buffer in a loop, each the operand of one multiply-add.
#version 450
#include "common.glsl"

layout(binding = 2) uniform Words { vec4 words[16]; };

#define STEP(x, n) x = x * 0.5 + words[n];
#define USE(n) if (n % 3 == 0) STEP(u, n) else if (n % 3 == 1) STEP(v, n) else STEP(w, n)

void main()
{
    vec4 u = vec4(seed(0u), seed(1u), seed(2u), seed(3u)), v = u + low, w = u - low;
    [[dont_unroll]] for (uint trip = 0u; trip < trips; trip++) {
        REPEAT(USE)
    }
    results[ID] = dot(u, v + w);
}
