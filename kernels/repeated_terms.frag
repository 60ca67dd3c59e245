// The branch repeats two normalisations from above it. After `cse` little is left in it, so
// `cse,flatten` flattens what `flatten` keeps; `mesa` does the same. `cse` alone gains nothing over
// a driver.
#version 450

layout(location = 0) in vec3 normal;
layout(location = 1) in vec3 toLight;
layout(location = 2) in float reach;
layout(location = 0) out vec4 colour;

void main()
{
    float light = 0.5 + 0.25 * dot(normalize(normal), normalize(toLight));
    if (reach > 0.0)
        light += reach * dot(normalize(toLight), normalize(normal));
    colour = vec4(vec3(light), 1.0);
}
