/* The simulator's fast paths against its plain one, on random shaders. RANDOM_COUNT says how many.
 */
#include "tests/support/random_shader.h"
#include "tests/support/simulate.h"

static uint64_t shader_count(void)
{
    const char *text = g_getenv("RANDOM_COUNT");
    return text ? g_ascii_strtoull(text, NULL, 10) : 300;
}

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
    options.plain = true;
    g_autoptr(sim_result) plain = run(module, data, options);
    options.plain = false;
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
    for (uint32_t seed = 0; seed < shader_count() / 8; seed++) {
        g_autofree char *source = random_shader(seed, seed % 2, false);
        g_autoptr(ir_module) module = test_shader(seed % 2 ? "frag" : "comp", source);
        g_autoptr(workload) data = workload_new(module, &wanted, &error);
        test_no_error(error);
        check_module(module, data, seed);
    }
}

static char variable(GRand *random)
{
    return "abcde"[g_rand_int_range(random, 0, 5)];
}

/* Copies between variables under every kind of control flow, so that phis share their values. A
 * condition may hold in some lanes, in all or in none, and a value may be the same in all. */
static void add_statements(GString *code, GRand *random, int depth, bool in_loop)
{
    for (int left = g_rand_int_range(random, 1, 4); left > 0; left--) {
        char to = variable(random), from = variable(random), tested = variable(random);
        int bit = 1 << g_rand_int_range(random, 0, 3);
        int kind = g_rand_int_range(random, 0, depth ? 10 : 5);
        if (kind < 2) {
            g_string_append_printf(code, "%c = %c;", to, from);
        } else if (kind == 2) {
            g_string_append_printf(code, "%c = %c * 3 + %c + 1;", to, from, tested);
        } else if (kind == 3) {
            g_string_append_printf(code, "%c = seed + %d;", to, bit);
        } else if (kind == 4) {
            g_string_append_printf(code, "if ((%c & %d) == 0) { %c = %c; %s }", tested, bit, to,
                                   from,
                                   !in_loop                 ? ""
                                   : g_rand_boolean(random) ? "break;"
                                                            : "continue;");
        } else if (kind < 7) {
            g_string_append_printf(code, "if ((%c & %d) == 0) {", tested, bit);
            add_statements(code, random, depth - 1, in_loop);
            g_string_append(code, "} else {");
            if (kind == 6)
                add_statements(code, random, depth - 1, in_loop);
            g_string_append(code, "}\n");
        } else if (kind == 7) {
            g_string_append_printf(code, "switch (%c & 3) { case 0: %c = %c; case 1:", tested, to,
                                   from);
            add_statements(code, random, depth - 1, in_loop);
            g_string_append_printf(code, "break; case 2: %c = %c + 1; }\n", from, to);
        } else {
            g_string_append_printf(code,
                                   kind == 8 ? "{ uint n = %c & 3; while (n-- > 0) {"
                                             : "{ uint n = %c & 3; do {",
                                   tested);
            add_statements(code, random, depth - 1, true);
            g_string_append(code, kind == 8 ? "}}\n" : "} while (n-- > 0); }\n");
        }
    }
}

static void phis_that_share_rows_keep_their_values(G_GNUC_UNUSED void **unused)
{
    for (uint32_t seed = 0; seed < shader_count(); seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) code = g_string_new(
            "layout(local_size_x = 256) in; void main() { uint seed = gl_WorkGroupID.x;"
            "uint a = id, b = id / 40, c = seed + 1, d = seed * 3, e = id * 7 >> 2;\n");
        for (int i = 0; i < 2; i++)
            add_statements(code, random, 3, false);
        g_string_append(code, "o[id] = a + 31 * b + 977 * c + 30011 * d + 1000003 * e; }");
        g_autoptr(test_simulation) made = test_simulation_new("comp", code->str, 8, 1);
        check_module(made->module, &made->data, seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_path_gives_the_same_outputs_and_counts),
        cmocka_unit_test(phis_that_share_rows_keep_their_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
