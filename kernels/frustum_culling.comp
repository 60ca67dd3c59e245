// Culls bounding spheres and picks a level of detail: a chain of short-circuit tests and nested
// ifs, on objects that are sorted by depth but scattered sideways.
#version 450

layout(local_size_x = 64) in;

layout(binding = 0) uniform View {
    vec4 planes[4];
    vec2 detailDepths;
} view;
layout(binding = 1) readonly buffer Objects { vec4 spheres[]; };
layout(binding = 2) writeonly buffer Draws { uint levels[]; };

bool inside(vec4 plane, vec4 sphere)
{
    return dot(plane.xyz, sphere.xyz) + plane.w > -sphere.w;
}

void main()
{
    uint i = gl_GlobalInvocationID.x;
    vec4 sphere = spheres[i];
    uint level = 0u;
    if (inside(view.planes[0], sphere) && inside(view.planes[1], sphere) &&
        inside(view.planes[2], sphere) && inside(view.planes[3], sphere)) {
        if (sphere.z < view.detailDepths.x)
            level = 1u;
        else if (sphere.z < view.detailDepths.y)
            level = 2u;
        else
            level = 3u;
    }
    levels[i] = level;
}
