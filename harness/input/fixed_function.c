/* From the OpenGL Shading Language 1.20 specification, chapter 7. */
#include "harness/input/fixed_function.h"

#include <string.h>

#define MATERIAL "struct { vec4 emission, ambient, diffuse, specular; float shininess; }"
#define LIGHT                                                                                      \
    "struct { vec4 ambient, diffuse, specular, position, halfVector; vec3 spotDirection; "         \
    "float spotExponent, spotCutoff, spotCosCutoff, constantAttenuation, linearAttenuation, "      \
    "quadraticAttenuation; }"
#define POINT                                                                                      \
    "struct { float size, sizeMin, sizeMax, fadeThresholdSize, distanceConstantAttenuation, "      \
    "distanceLinearAttenuation, distanceQuadraticAttenuation; }"

typedef struct {
    const char *pattern; /* of the name after gl_ */
    const char *storage; /* "varying" depends on the stage */
    const char *type;
    const char *ending; /* "[]" is as long as the shader needs */
} built_in;

/* The first match counts. */
static const built_in built_ins[] = {
    {"Vertex", "in", "vec4", ""},
    {"Normal", "in", "vec3", ""},
    {"Color", "in", "vec4", ""},
    {"SecondaryColor", "in", "vec4", ""},
    {"MultiTexCoord?", "in", "vec4", ""},
    {"FogCoord", "in", "float", ""},
    {"Front*Color", "out", "vec4", ""},
    {"Back*Color", "out", "vec4", ""},
    {"ClipVertex", "out", "vec4", ""},
    {"TexCoord", "varying", "vec4", "[]"},
    {"FogFragCoord", "varying", "float", ""},
    {"FragColor", "out", "vec4", ""},
    {"FragData", "out", "vec4", "[]"},
    {"SecondaryFragColorEXT", "out", "vec4", ""},
    {"NormalMatrix", "uniform", "mat3", ""},
    {"TextureMatrix*", "uniform", "mat4", "[8]"},
    {"ModelView*Matrix*", "uniform", "mat4", ""},
    {"ProjectionMatrix*", "uniform", "mat4", ""},
    {"NormalScale", "uniform", "float", ""},
    {"DepthRange", "uniform", "struct { float near, far, diff; }", ""},
    {"ClipPlane", "uniform", "vec4", "[8]"},
    {"Point", "uniform", POINT, ""},
    {"*Material", "uniform", MATERIAL, ""},
    {"LightSource", "uniform", LIGHT, "[8]"},
    {"LightModel", "uniform", "struct { vec4 ambient; }", ""},
    {"*LightModelProduct", "uniform", "struct { vec4 sceneColor; }", ""},
    {"*LightProduct", "uniform", "struct { vec4 ambient, diffuse, specular; }", "[8]"},
    {"TextureEnvColor", "uniform", "vec4", "[8]"},
    {"EyePlane?", "uniform", "vec4", "[8]"},
    {"ObjectPlane?", "uniform", "vec4", "[8]"},
    {"Fog", "uniform", "struct { vec4 color; float density, start, end, scale; }", ""},
    {"MaxLights", "const", "int", " = 8"},
    {"MaxClipPlanes", "const", "int", " = 8"},
    {"MaxTextureUnits", "const", "int", " = 8"},
    {"MaxTextureCoords", "const", "int", " = 8"},
};

static const built_in *find_built_in(const char *name)
{
    for (size_t i = 0; g_str_has_prefix(name, "gl_") && i < G_N_ELEMENTS(built_ins); i++) {
        if (g_pattern_match_simple(built_ins[i].pattern, name + strlen("gl_")))
            return &built_ins[i];
    }
    return NULL;
}

bool input_is_fixed_function(const char *name)
{
    return find_built_in(name) != NULL;
}

void input_declare_fixed_function(GString *text, const char *name, SpvExecutionModel stage,
                                  unsigned length)
{
    const built_in *found = find_built_in(name);
    const char *storage = found->storage;
    if (g_str_equal(storage, "varying"))
        storage = stage == SpvExecutionModelFragment ? "in" : "out";
    if (g_str_has_prefix(found->type, "struct"))
        g_string_append_printf(text, "struct " INPUT_RENAMED "%sType%s; %s " INPUT_RENAMED "%sType",
                               name, found->type + strlen("struct"), storage, name);
    else
        g_string_append_printf(text, "%s %s", storage, found->type);
    g_string_append_printf(text, " " INPUT_RENAMED "%s", name);
    if (g_str_equal(found->ending, "[]"))
        g_string_append_printf(text, "[%u];\n", length);
    else
        g_string_append_printf(text, "%s;\n", found->ending);
}
