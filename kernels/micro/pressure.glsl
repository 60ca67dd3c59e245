// SIZE (1 or 2) rounds of one multiply-add on each of 16 times LIVE values, which all stay live.
#version 450
#include "common.glsl"

#ifndef LIVE
#define LIVE 1
#endif

#define ONE_IF(WORK, n) if (LIVE > (n)) { WORK((n)) }
#define SOME(WORK, n) ONE_IF(WORK, n) ONE_IF(WORK, n + 1) ONE_IF(WORK, n + 2) ONE_IF(WORK, n + 3)
#define EACH(WORK) SOME(WORK, 0) SOME(WORK, 4) SOME(WORK, 8) SOME(WORK, 12) SOME(WORK, 16)
#define COLUMNS(WORK, n) WORK(4 * n) WORK(4 * n + 1) WORK(4 * n + 2) WORK(4 * n + 3)

#define START_ONE(i) v[i] = seed(0u) + vec4(4 * (i), 4 * (i) + 1, 4 * (i) + 2, 4 * (i) + 3) / 2048.0;
#define STEP_ONE(i) v[i] = v[i] * v[((i) + 1) % (4 * LIVE)] + low;
#define ADD_ONE(i) sum += v[i];
#define START(n) COLUMNS(START_ONE, n)
#define STEP(n) COLUMNS(STEP_ONE, n)
#define ADD(n) COLUMNS(ADD_ONE, n)

void main()
{
    vec4 v[80], sum = vec4(0.0);
    EACH(START)
    [[dont_unroll]] for (uint trip = 0u; trip < trips; trip++) {
        EACH(STEP)
#if SIZE > 1
        EACH(STEP)
#endif
    }
    EACH(ADD)
    results[ID] = dot(sum, vec4(1.0));
}
