/* Pipeline statistics, which lavapipe lacks, from a driver that compiles for an absent GPU. */
#include "harness/vulkan/executable.h"
#include "passes/variant.h"
#include "tests/support/driver.h"
#include "tests/support/shader.h"

static GPtrArray *compile(const vulkan_layout *layout, const ir_module *module, bool pin)
{
    g_autoptr(GError) error = NULL;
    vulkan_pipeline_options options = {VULKAN_TO_TIME, .pin = pin, .keep_text = true};
    g_autoptr(vulkan_pipeline) pipeline = vulkan_pipeline_new(layout, module, &options, &error);
    test_no_error(error);
    return vulkan_executables(pipeline);
}

static void unpinned_variants_become_the_same_code(G_GNUC_UNUSED void **state)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(vulkan_device) device = vulkan_device_open(0, NULL, &error);
    test_no_error(error);
    g_autoptr(ir_module) kept = test_shader(
        "frag", "layout(location = 0) in vec2 v; layout(location = 0) out float c;"
                "void main() { float x = v.x, y = v.y; if (x > 0.5) y = y * x + 2.0; c = y; }");
    g_autoptr(ir_module) flat = ir_module_clone(kept);
    g_autoptr(pass_variant) flatten = variant_parse("flatten:limit=all", NULL);
    assert_true(variant_apply(flatten, flat, &(pass_target){0}));
    g_autoptr(workload) data = workload_new(kept, &WORKLOAD_OPTIONS_DEFAULT, NULL);
    g_autoptr(vulkan_layout) layout = vulkan_layout_new(device, kept, data, &error);
    test_no_error(error);

    g_autoptr(GPtrArray) pinned = compile(layout, kept, true);
    g_autoptr(GPtrArray) unpinned = compile(layout, kept, false);
    g_autoptr(GPtrArray) flattened = compile(layout, flat, true);
    assert_int_equal(pinned->len, 1);
    const vulkan_executable *executable = pinned->pdata[0];
    assert_true(json_integer_value(json_object_get(executable->statistics, "Instructions")) > 3);
    assert_int_equal(vulkan_compare_code(pinned, flattened), VULKAN_CODE_DIFFERENT);
    assert_int_equal(vulkan_compare_code(unpinned, flattened), VULKAN_CODE_SAME);
    json_object_clear(((vulkan_executable *)unpinned->pdata[0])->texts);
    assert_int_equal(vulkan_compare_code(unpinned, flattened), VULKAN_CODE_UNKNOWN);
}

int main(void)
{
    test_use_vulkan_driver("radeon");
    g_setenv("RADV_FORCE_FAMILY", "polaris10", TRUE);
    const struct CMUnitTest tests[] = {cmocka_unit_test(unpinned_variants_become_the_same_code)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
