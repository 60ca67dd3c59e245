// What the held-out kernels share. `validate` measures a model on them, and `calibrate` never does.
// The inputs repeat every 4,096 invocations, so that a large dispatch stays in the cache.
layout(local_size_x = 128) in;

layout(binding = 0) uniform Settings { vec4 tint; vec4 light; float gain; uint steps; uint enabled; };
layout(binding = 1) readonly restrict buffer Inputs {
    vec4 inputs[4096];
    uint first[4096];
    uint second[4096];
};
layout(binding = 2) writeonly restrict buffer Results { float results[]; };

#define TWICE(work) work work
#define FIRST (first[gl_GlobalInvocationID.x & 4095u] != 0u)
#define SECOND (second[gl_GlobalInvocationID.x & 4095u] != 0u)

vec4 shade(vec4 v);

void main()
{
    uint i = gl_GlobalInvocationID.x;
    results[i] = dot(shade(inputs[i & 4095u]), vec4(0.25));
}
