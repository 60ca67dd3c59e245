// SIZE stores in a loop. Neighbouring lanes write neighbouring words, and each store other words
// than the last, so that none is dead. What lands there is the same whichever lane wins.
#version 450
#include "common.glsl"

#define STORE(n) results[ID ^ (((trip + uint(n)) & 15u) * 128u)] = low;

void main()
{
    [[dont_unroll]] for (uint trip = 0u; trip < trips; trip++) {
        REPEAT(STORE)
    }
}
