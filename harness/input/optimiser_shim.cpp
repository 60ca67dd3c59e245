// SPIRV-Tools has no C interface to its optimiser.
#include "harness/input/shims.h"

#include <spirv-tools/optimizer.hpp>

#include <cstring>

GBytes *shim_optimise(GBytes *binary, const char *const *flags, char **message)
{
    std::string problem = "no reason given";
    spvtools::Optimizer optimizer(SPV_ENV_UNIVERSAL_1_6);
    optimizer.SetMessageConsumer([&](spv_message_level_t, const char *, const spv_position_t &,
                                     const char *text) { problem = text; });
    bool known = true;
    for (; *flags; flags++) {
        if (strcmp(*flags, "--eliminate-dead-code-aggressive") == 0)
            optimizer.RegisterPass(spvtools::CreateAggressiveDCEPass(/*preserve_interface=*/true));
        else
            known &= optimizer.RegisterPassFromFlag(*flags);
    }
    spvtools::OptimizerOptions options;
    options.set_run_validator(false);
    options.set_preserve_bindings(true);
    std::vector<uint32_t> words;
    if (!known || !optimizer.Run(static_cast<const uint32_t *>(g_bytes_get_data(binary, nullptr)),
                                 g_bytes_get_size(binary) / 4, &words, options)) {
        *message = g_strdup(problem.c_str());
        return nullptr;
    }
    return g_bytes_new(words.data(), words.size() * 4);
}
