// Sprites that face the camera fully or turn about the vertical alone, by a uniform, with a corner
// chosen from the vertex index. The corner's conditions split every wave.
#version 450

layout(binding = 0) uniform Camera {
    mat4 viewProjection;
    vec3 right;
    int upright;
    vec3 up;
} camera;

layout(location = 0) in vec3 centre;
layout(location = 1) in float size;
layout(location = 0) out vec2 uv;

void main()
{
    vec3 right = camera.right, up = camera.up;
    if (camera.upright != 0) {
        right = normalize(vec3(right.x, 0.0, right.z));
        up = vec3(0.0, 1.0, 0.0);
    }
    uv = vec2(0.0);
    if ((gl_VertexIndex & 1) != 0) {
        right = -right;
        uv.x = 1.0;
    }
    if ((gl_VertexIndex & 2) != 0) {
        up = -up;
        uv.y = 1.0;
    }
    gl_Position = camera.viewProjection * vec4(centre + size * (right + up), 1.0);
}
