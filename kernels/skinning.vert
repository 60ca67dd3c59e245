// Skinning that skips the bones without weight. The conditions are coherent along the mesh, and
// each side loads a matrix by index, which only `indirect=yes` may speculate.
#version 450

layout(binding = 0) uniform Skeleton {
    mat4 viewProjection;
    mat4 bones[32];
} skeleton;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in uvec4 joints;
layout(location = 3) in vec3 weights;
layout(location = 0) out vec3 worldNormal;

void main()
{
    uvec4 bone = joints & 31u;
    mat4 skin = (1.0 - weights.x - weights.y - weights.z) * skeleton.bones[bone.x];
    if (weights.x > 0.0)
        skin += weights.x * skeleton.bones[bone.y];
    if (weights.y > 0.0)
        skin += weights.y * skeleton.bones[bone.z];
    if (weights.z > 0.0)
        skin += weights.z * skeleton.bones[bone.w];
    worldNormal = mat3(skin) * normal;
    gl_Position = skeleton.viewProjection * (skin * vec4(position, 1.0));
}
