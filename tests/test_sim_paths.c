/* The simulator's fast paths against its plain one, on random shaders. RANDOM_COUNT says how many.
 */
#include "harness/sim/sim.h"
#include "passes/variant.h"
#include "tests/support/random_shader.h"
#include "tests/support/shader.h"

#define USUAL_COUNT 60

static sim_result *run(const ir_module *module, const workload *data, sim_options options)
{
    g_autoptr(GError) error = NULL;
    sim_result *result = sim_run(module, data, &options, &error);
    test_no_error(error);
    return result;
}

static void expect_same(const ir_module *module, const sim_result *plain, const sim_result *fast,
                        uint32_t seed)
{
    workload_difference difference = workload_outputs_compare(plain->outputs, fast->outputs, 0);
    if (!difference.equal)
        fail_msg("seed %u: %s", seed, difference.where);
    ir_foreach_block(block, ir_entry_function(module)) {
        assert_memory_equal(ir_profile_block(plain->profile, block->label->id),
                            ir_profile_block(fast->profile, block->label->id),
                            IR_PROFILE_WIDTHS * sizeof(ir_wave_counts));
    }
}

static void check_module(const ir_module *module, const workload *data, uint32_t seed)
{
    sim_options options = SIM_OPTIONS_DEFAULT;
    options.subgroup_size = 4u << seed / 2 % 6;
    options.vectors = SIM_VECTORS_PORTABLE;
    options.separate_phis = true;
    g_autoptr(sim_result) plain = run(module, data, options);
    options.separate_phis = false;
    for (options.vectors = SIM_VECTORS_BEST; options.vectors <= SIM_VECTORS_PORTABLE;
         options.vectors++) {
        g_autoptr(sim_result) fast = run(module, data, options);
        expect_same(module, plain, fast, seed);
    }
}

static void every_path_gives_the_same_outputs_and_counts(G_GNUC_UNUSED void **unused)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(workload_file) file = workload_file_read(random_workload(false), 1 << 20, &error);
    test_no_error(error);
    workload_options wanted = WORKLOAD_OPTIONS_DEFAULT;
    wanted.file = file;
    /* These leave phis that share values, which a front end seldom does. */
    g_autoptr(pass_variant) passes = variant_parse("cse,guard", &error);
    test_no_error(error);
    const char *text = g_getenv("RANDOM_COUNT");
    uint64_t count = text ? g_ascii_strtoull(text, NULL, 10) : USUAL_COUNT;
    for (uint32_t seed = 0; seed < count; seed++) {
        g_autofree char *source = random_shader(seed, seed % 2, false);
        g_autoptr(ir_module) module = test_shader(seed % 2 ? "frag" : "comp", source);
        g_autoptr(workload) data = workload_new(module, &wanted, &error);
        test_no_error(error);
        check_module(module, data, seed);
        if (variant_apply(passes, module, &(pass_target){0}))
            check_module(module, data, seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_path_gives_the_same_outputs_and_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
