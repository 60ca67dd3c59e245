// An uber-shader: uniform flags switch a normal map, an emissive map and a tint. The first two
// sides hold a texture sample, which flattening would run in every draw.
#version 450

const uint NORMAL_MAP = 1u, EMISSIVE = 2u, TINT = 4u;

layout(binding = 0) uniform Material {
    vec4 tint;
    vec3 sunDirection;
    uint flags;
} material;
layout(binding = 1) uniform sampler2D albedoMap;
layout(binding = 2) uniform sampler2D normalMap;
layout(binding = 3) uniform sampler2D emissiveMap;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 tangent;
layout(location = 0) out vec4 colour;

void main()
{
    vec4 albedo = texture(albedoMap, uv);
    if ((material.flags & TINT) != 0u)
        albedo *= material.tint;
    vec3 n = normal;
    if ((material.flags & NORMAL_MAP) != 0u) {
        vec2 bump = texture(normalMap, uv).xy - 0.5;
        n += bump.x * tangent + bump.y * cross(normal, tangent);
    }
    vec3 shade = albedo.rgb * (0.1 + max(dot(normalize(n), material.sunDirection), 0.0));
    if ((material.flags & EMISSIVE) != 0u)
        shade += texture(emissiveMap, uv).rgb;
    colour = vec4(shade, albedo.a);
}
