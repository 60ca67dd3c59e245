#include "tests/support/passes.h"

#include "harness/meters/check.h"
#include "passes/variant.h"

ir_module *test_apply(const ir_module *module, const char *variant, const pass_target *target)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(pass_variant) passes = variant_parse(variant, &error);
    test_no_error(error);
    ir_module *result = ir_module_clone(module);
    bool progress = variant_apply(passes, result, target ? target : &(pass_target){0});
    test_valid(result);

    workload *data = workload_new(module, &WORKLOAD_OPTIONS_DEFAULT, &error);
    test_no_error(error);
    g_autoptr(meter_shader) shader =
        meter_shader_new(ir_module_clone(module), data, SIM_OPTIONS_DEFAULT.max_steps);
    meter_module *entry = meter_shader_add(shader, ir_module_clone(result));
    assert_int_equal(progress, entry != shader->original);
    meter_check check = meter_check_outputs(shader, shader->original, entry, 32, 0);
    if (check.outputs != METER_OUTPUTS_EQUAL)
        fail_msg("%s: outputs %s: %s", variant, meter_outputs_name(check.outputs), check.reason);
    return result;
}

unsigned test_ops_left(const char *extension, const char *source, const char *variant, ir_op op)
{
    g_autoptr(ir_module) module = test_shader(extension, source);
    g_autoptr(ir_module) result = test_apply(module, variant, NULL);
    return test_count(result, op);
}

unsigned test_branches_left(const char *extension, const char *source, const char *variant)
{
    return test_ops_left(extension, source, variant, SpvOpBranchConditional);
}
