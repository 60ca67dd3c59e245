// glslang's C interface can neither name an HLSL entry point nor resolve includes.
#include "harness/input/shims.h"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>
#include <glslang/build_info.h>

#include <cstring>

namespace
{

class Includer : public glslang::TShader::Includer
{
  public:
    explicit Includer(const shim_source *from) : source(from)
    {
    }

    IncludeResult *includeSystem(const char *name, const char *includer, size_t depth) override
    {
        const char *path = nullptr;
        const char *text = source->include(source->data, name, includer, depth, &path);
        return text ? new IncludeResult(path, text, strlen(text), nullptr) : nullptr;
    }

    void releaseInclude(IncludeResult *result) override
    {
        delete result;
    }

  private:
    const shim_source *source;
};

EShLanguage language_of(SpvExecutionModel stage)
{
    static const std::pair<SpvExecutionModel, EShLanguage> languages[] = {
        {SpvExecutionModelVertex, EShLangVertex},
        {SpvExecutionModelFragment, EShLangFragment},
        {SpvExecutionModelGeometry, EShLangGeometry},
        {SpvExecutionModelTessellationControl, EShLangTessControl},
        {SpvExecutionModelTessellationEvaluation, EShLangTessEvaluation},
        {SpvExecutionModelTaskEXT, EShLangTask},
        {SpvExecutionModelMeshEXT, EShLangMesh},
        {SpvExecutionModelRayGenerationKHR, EShLangRayGen},
        {SpvExecutionModelIntersectionKHR, EShLangIntersect},
        {SpvExecutionModelAnyHitKHR, EShLangAnyHit},
        {SpvExecutionModelClosestHitKHR, EShLangClosestHit},
        {SpvExecutionModelMissKHR, EShLangMiss},
        {SpvExecutionModelCallableKHR, EShLangCallable},
    };
    for (const auto &pair : languages) {
        if (pair.first == stage)
            return pair.second;
    }
    return EShLangCompute;
}

void configure(glslang::TShader &shader, const shim_source *source)
{
    // Vulkan 1.1 is the oldest with subgroups. Ray tracing and mesh shaders need a later one.
    bool late = shader.getStage() > EShLangCompute;
    shader.setEnvInput(source->hlsl ? glslang::EShSourceHlsl : glslang::EShSourceGlsl,
                       shader.getStage(), glslang::EShClientVulkan, 100);
    shader.setEnvClient(glslang::EShClientVulkan,
                        late ? glslang::EShTargetVulkan_1_2 : glslang::EShTargetVulkan_1_1);
    shader.setEnvTarget(glslang::EShTargetSpv,
                        late ? glslang::EShTargetSpv_1_5 : glslang::EShTargetSpv_1_3);
    shader.setPreamble(source->preamble);
    shader.setAutoMapBindings(true);
    shader.setAutoMapLocations(true);
    if (source->hlsl)
        shader.setEntryPoint(source->entry);
    else
        shader.setEnvInputVulkanRulesRelaxed();
}

#if GLSLANG_VERSION_MAJOR < 13
// These versions give `if (flag)` the line of an earlier statement, because only operations get
// lines. A copy of the flag is one.
class ConditionMarker : public glslang::TIntermTraverser
{
    bool visitSelection(glslang::TVisit, glslang::TIntermSelection *node) override
    {
        glslang::TIntermTyped *condition = node->getCondition();
        if (node->getBasicType() == glslang::EbtVoid && condition->getAsSymbolNode()) {
            auto *copy = new glslang::TIntermUnary(glslang::EOpCopyObject);
            copy->setType(glslang::TType(glslang::EbtBool));
            copy->setOperand(condition);
            copy->setLoc(node->getLoc());
            node->setCondition(copy);
        }
        return true;
    }
};
#endif

// glslang keeps its built-in symbol tables for the life of the process.
void initialise()
{
    static const bool ready = glslang::InitializeProcess();
    (void)ready;
}

} // namespace

char *shim_preprocess(const shim_source *source, char **log)
{
    initialise();
    glslang::TShader shader(language_of(source->stage));
    shader.setStringsWithLengthsAndNames(&source->text, nullptr, &source->path, 1);
    shader.setPreamble(source->preamble);
    glslang::TShader::ForbidIncluder includer;
    std::string text;
    if (shader.preprocess(GetDefaultResources(), 110, ENoProfile, false, false, EShMsgRelaxedErrors,
                          &text, includer))
        return g_strdup(text.c_str());
    *log = g_strdup(shader.getInfoLog());
    return nullptr;
}

GBytes *shim_compile(const shim_source *source, char **log)
{
    initialise();
    glslang::TShader shader(language_of(source->stage));
    shader.setStringsWithLengthsAndNames(&source->text, nullptr, &source->path, 1);
    configure(shader, source);
    auto messages = EShMessages(EShMsgSpvRules | EShMsgVulkanRules |
                                (source->hlsl ? EShMsgReadHlsl | EShMsgHlslOffsets : 0));
    Includer includer(source);
    if (!shader.parse(GetDefaultResources(), 450, false, messages, includer)) {
        *log = g_strdup(shader.getInfoLog());
        return nullptr;
    }
    glslang::TProgram program;
    program.addShader(&shader);
    if (!program.link(messages) || !program.mapIO() ||
        strstr(program.getInfoLog(), "Entry point not found")) {
        *log = g_strdup(program.getInfoLog());
        return nullptr;
    }
#if GLSLANG_VERSION_MAJOR < 13
    ConditionMarker marker;
    program.getIntermediate(shader.getStage())->getTreeRoot()->traverse(&marker);
#endif
    glslang::SpvOptions options;
    options.generateDebugInfo = true;
    options.disableOptimizer = true;
    std::vector<unsigned> words;
    glslang::GlslangToSpv(*program.getIntermediate(shader.getStage()), words, &options);
    return g_bytes_new(words.data(), words.size() * sizeof(unsigned));
}
