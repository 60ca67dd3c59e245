// Selects with a condition for each channel. `split-select` changes nothing for a scalar GPU, and
// shows what the lowering costs on one that has vectors.
#version 450

layout(push_constant) uniform Grade { vec4 threshold; };

layout(location = 0) in vec4 below;
layout(location = 1) in vec4 above;
layout(location = 0) out vec4 colour;

void main()
{
    vec4 graded = mix(below * below, above, greaterThan(below, threshold));
    graded = mix(graded, graded * above, lessThan(above, threshold));
    colour = mix(graded, below, greaterThan(graded, above));
}
