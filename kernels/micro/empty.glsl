// One store: what it costs to start and end a wave, and a dispatch.
#version 450
#include "common.glsl"

void main()
{
    results[ID] = low;
}
