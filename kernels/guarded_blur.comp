// A three-tap blur whose branches guard loads at the ends of the buffer. They look tiny, but
// flattening them would read out of bounds, so they must stay.
#version 450

layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Input { float data[]; };
layout(binding = 1) writeonly buffer Output { float results[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    float sum = 2.0 * data[i], weight = 2.0;
    if (i > 0u) {
        sum += data[i - 1u];
        weight += 1.0;
    }
    if (i + 1u < uint(data.length())) {
        sum += data[i + 1u];
        weight += 1.0;
    }
    results[i] = sum / weight;
}
