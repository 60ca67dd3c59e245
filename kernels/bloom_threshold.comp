// The first pass of bloom, on storage images: only bright pixels go through the soft knee and its
// division. Highlights are small patches, so the width of a wave decides how often it skips them.
#version 450

layout(local_size_x = 8, local_size_y = 8) in;

layout(push_constant) uniform Bloom {
    float threshold;
    float knee;
} bloom;
layout(binding = 0, rgba16f) readonly uniform image2D scene;
layout(binding = 1, rgba32f) writeonly uniform image2D highlights;

void main()
{
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec3 light = imageLoad(scene, pixel).rgb;
    float peak = max(light.r, max(light.g, light.b));
    float excess = peak - bloom.threshold;
    vec3 glow = vec3(0.0);
    if (excess > 0.0)
        glow = light * (excess * excess / ((excess + bloom.knee) * peak));
    imageStore(highlights, pixel, vec4(glow, 1.0));
}
