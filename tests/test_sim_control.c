/* Control flow, the profile, stages, and what the simulator refuses. */
#include "tests/support/simulate.h"

#define GROUP(size) "layout(local_size_x = " #size ") in;\n"

static ir_wave_counts counts_at(const test_simulation *run, ir_op op, unsigned skip, uint32_t width)
{
    const ir_inst *inst = test_find(run->module, op, skip);
    return ir_profile_block(run->result->profile,
                            inst->block->label->id)[ir_profile_width_index(width)];
}

static void assert_waves(ir_wave_counts counts, int entered, int only_true, int only_false,
                         int both)
{
    assert_int_equal(counts.entered, entered);
    assert_int_equal(counts.only_true, only_true);
    assert_int_equal(counts.only_false, only_false);
    assert_int_equal(counts.both, both);
}

static void divergence_depends_on_width(G_GNUC_UNUSED void **state)
{
    g_autoptr(test_simulation) run = test_simulation_new(
        "comp", GROUP(256) "void main() { if ((id & 63) < 16) o[id] = 7; }", 4, 1);
    const uint32_t *o = test_simulation_go(run);
    for (uint32_t id = 0; id < 1024; id++)
        assert_int_equal(o[id], (id & 63) < 16 ? 7 : 0);
    assert_int_equal(run->result->profile->invocations, 1024);
    assert_waves(counts_at(run, SpvOpBranchConditional, 0, 1), 1024, 256, 768, 0);
    assert_waves(counts_at(run, SpvOpBranchConditional, 0, 4), 256, 64, 192, 0);
    assert_waves(counts_at(run, SpvOpBranchConditional, 0, 8), 128, 32, 96, 0);
    assert_waves(counts_at(run, SpvOpBranchConditional, 0, 16), 64, 16, 48, 0);
    assert_waves(counts_at(run, SpvOpBranchConditional, 0, 32), 32, 0, 16, 16);
    assert_waves(counts_at(run, SpvOpBranchConditional, 0, 64), 16, 0, 0, 16);
    assert_waves(counts_at(run, SpvOpBranchConditional, 0, 128), 8, 0, 0, 8);
    assert_int_equal(counts_at(run, SpvOpStore, 0, 32).entered, 16);
    assert_false(sim_observes_subgroup(run->module));
}

static void no_wave_spans_two_workgroups(G_GNUC_UNUSED void **state)
{
    g_autoptr(test_simulation) run = test_simulation_new(
        "comp", GROUP(20) "void main() { if (gl_WorkGroupID.x % 2 == 0) o[id] = id; }", 11, 1);
    const uint32_t *o = test_simulation_go(run);
    for (uint32_t id = 0; id < 240; id++)
        assert_int_equal(o[id], id < 220 && id / 20 % 2 == 0 ? id : 0);
    assert_waves(counts_at(run, SpvOpBranchConditional, 0, 8), 33, 18, 15, 0);
    assert_waves(counts_at(run, SpvOpBranchConditional, 0, 128), 11, 6, 5, 0);
}

static void workgroups_have_three_dimensions(G_GNUC_UNUSED void **state)
{
    g_autoptr(test_simulation) run = test_simulation_new(
        "comp",
        "layout(local_size_x = 10, local_size_y = 10, local_size_z = 3) in; void main() {"
        " uvec3 g = gl_GlobalInvocationID; o[(g.z * 30 + g.y) * 20 + g.x] ="
        " gl_LocalInvocationIndex + 1000 * gl_NumWorkGroups.y; }",
        2, 3);
    const uint32_t *o = test_simulation_go(run);
    for (uint32_t i = 0; i < 1800; i++)
        assert_int_equal(o[i], 3000 + i % 10 + i / 20 % 10 * 10 + i / 600 * 100);
    assert_int_equal(counts_at(run, SpvOpStore, 0, 64).entered, 6 * 5);
}

static void lanes_leave_loops_with_their_own_values(G_GNUC_UNUSED void **state)
{
    g_autoptr(test_simulation) run = test_simulation_new(
        "comp",
        GROUP(64) "void main() { uint a = 1, b = 2, i = 0, seen;"
                  " do { uint t = a; a = b; b = t; seen = atomicAdd(o[1000 + id], 3); i++; }"
                  " while (i <= id % 8);"
                  " o[id] = a + 10 * i + 100 * seen; }",
        1, 1);
    const uint32_t *o = test_simulation_go(run);
    for (uint32_t id = 0; id < 64; id++)
        assert_int_equal(o[id], (id % 2 ? 1 : 2) + 10 * (id % 8 + 1) + 300 * (id % 8));
    assert_waves(counts_at(run, SpvOpBranchConditional, 0, 8), 64, 0, 8, 56);
    assert_waves(counts_at(run, SpvOpBranchConditional, 0, 1), 288, 224, 64, 0);
}

/* The same text is both the shader and the C that checks it. */
#define TANGLE                                                                                     \
    uint sum = 0;                                                                                  \
    for (uint i = 0; i < n % 7; i++) {                                                             \
        if ((n + i) % 3 == 0)                                                                      \
            continue;                                                                              \
        uint j = 0;                                                                                \
        for (; j < 9; j++) {                                                                       \
            if (j * i > n % 11)                                                                    \
                break;                                                                             \
            sum = sum * 3 + j;                                                                     \
            if (sum % 97 == 5)                                                                     \
                return sum;                                                                        \
        }                                                                                          \
        sum += j << i;                                                                             \
    }                                                                                              \
    return sum + 1;
#define TEXT(...) #__VA_ARGS__
#define EXPANDED(code) TEXT(code)

typedef unsigned uint;

static uint32_t tangle(uint32_t n)
{
    TANGLE
}

static void nested_loops_break_continue_and_return(G_GNUC_UNUSED void **state)
{
    g_autoptr(test_simulation) run = test_simulation_new(
        "comp", GROUP(96) "uint f(uint n) {" EXPANDED(TANGLE) "} void main() { o[id] = f(id); }", 9,
        1);
    const uint32_t *o = test_simulation_go(run);
    for (uint32_t id = 0; id < 9 * 96; id++)
        assert_int_equal(o[id], tangle(id));
}

static void switches_fall_through(G_GNUC_UNUSED void **state)
{
    g_autoptr(test_simulation) run =
        test_simulation_new("comp",
                            GROUP(64) "void main() { uint v = 0; switch (id / 8) {"
                                      " case 0: case 1: v += 1; case 3: v += 10; break;"
                                      " default: v += 100; case 2: v += 1000; } o[id] = v; }",
                            1, 1);
    const uint32_t *o = test_simulation_go(run);
    static const uint32_t expected[] = {11, 11, 1000, 10, 1100, 1100, 1100, 1100};
    for (uint32_t id = 0; id < 64; id++)
        assert_int_equal(o[id], expected[id / 8]);
    assert_waves(counts_at(run, SpvOpSwitch, 0, 8), 8, 0, 0, 0);
    assert_waves(counts_at(run, SpvOpSwitch, 0, 16), 4, 0, 0, 1);
    assert_waves(counts_at(run, SpvOpSwitch, 0, 64), 1, 0, 0, 1);
}

static void a_runaway_loop_is_named(G_GNUC_UNUSED void **state)
{
    g_autoptr(test_simulation) run =
        test_simulation_new("comp", "void main() {\n\n while (o[0] == 0) o[1]++;\n }", 1, 1);
    run->options.max_steps = 10000;
    test_simulation_refused(run, ":3 was still running after 10000 steps; --max-steps");
}

static void fragments_run_in_morton_order(G_GNUC_UNUSED void **state)
{
    g_autoptr(test_simulation) run = test_simulation_new(
        "frag", "void main() { if (gl_FragCoord.x < 4) o[int(gl_FragCoord.y)] = 1; }", 16, 16);
    test_simulation_go(run);
    /* Waves of 16, 32 and 64 are 4x4, 8x4 and 8x8 pixels. */
    assert_waves(counts_at(run, SpvOpBranchConditional, 0, 16), 16, 4, 12, 0);
    assert_waves(counts_at(run, SpvOpBranchConditional, 0, 32), 8, 0, 4, 4);
    assert_waves(counts_at(run, SpvOpBranchConditional, 0, 64), 4, 0, 2, 2);
}

static void helpers_give_derivatives_and_nothing_else(G_GNUC_UNUSED void **state)
{
    g_autoptr(test_simulation) run = test_simulation_new(
        "frag",
        "layout(location = 1) in float v; layout(location = 0) out ivec4 c; void main() {"
        " vec2 p = gl_FragCoord.xy; atomicAdd(o[0], 1); o[8 + int(p.x)] = 9 / (3 - uint(p.x));"
        " c = ivec4(dFdx(v), fwidth(v), dFdyFine(p.x * p.y) * 2,"
        "           interpolateAtOffset(v, vec2(0.25, -0.25)) - v); }",
        3, 3);
    test_simulation_input(run, 1, 0, (float[]){1, 4, -8});
    const uint32_t *o = test_simulation_go(run), *c = test_simulation_output(run, "location0");
    for (size_t i = 0; i < 9; i++)
        assert_memory_equal(c + 4 * i, ((uint32_t[]){4, 12, i % 3 * 2 + 1, 3}), 16);
    assert_int_equal(o[0], 9);
    assert_memory_equal(o + 8, ((uint32_t[]){3, 4, 9, 0}), 16);
    assert_null(run->result->undefined);
    assert_false(run->result->partial_quads);
    assert_int_equal(run->result->profile->invocations, 9);
    assert_int_equal(counts_at(run, SpvOpReturn, 0, 1).entered, 16);
}

static void check_discard(const char *statement, bool stays)
{
    g_autofree char *source = g_strdup_printf(
        "layout(location = 0) out ivec2 c; void main() { c.y = 5; if (gl_FragCoord.x < 1) %s;"
        " c.x = int(dFdx(gl_FragCoord.x) + dFdx(float(!helperInvocationEXT())));"
        " atomicAdd(o[0], 1); }",
        statement);
    g_autoptr(test_simulation) run = test_simulation_new("frag", source, 4, 2);
    assert_int_equal(test_simulation_go(run)[0], 6);
    const uint32_t *c = test_simulation_output(run, "location0");
    assert_memory_equal(c, ((uint32_t[]){0, 0, 0, 0, stays ? 2 : 0, 5, 0, 0, 1, 5}), 40);
    assert_memory_equal(test_simulation_output(run, "discarded"), ((uint32_t[]){1, 0, 0, 0, 0}),
                        20);
    assert_int_equal(run->result->partial_quads, !stays);
}

static void a_demoted_lane_stays_and_a_killed_one_goes(G_GNUC_UNUSED void **state)
{
    check_discard("demote", true);
    check_discard("discard", false);
}

static void a_quad_of_helpers_ends(G_GNUC_UNUSED void **state)
{
    /* Of four quads in a row, the first two are demoted whole and the third by half. */
    g_autoptr(test_simulation) run =
        test_simulation_new("frag",
                            "layout(location = 0) out vec4 c; void main() {"
                            " if (gl_FragCoord.x < 5) demote; c = sin(gl_FragCoord); }",
                            8, 2);
    test_simulation_go(run);
    const ir_block *after = test_find(run->module, IR_GLSL(Sin), 0)->block;
    const ir_wave_counts *waves = ir_profile_block(run->result->profile, after->label->id);
    assert_true(waves[ir_profile_width_index(1)].entered == 8);
    assert_true(waves[ir_profile_width_index(4)].entered == 2);
}

static void vertices_have_locations_and_builtins(G_GNUC_UNUSED void **state)
{
    g_autoptr(test_simulation) run = test_simulation_new(
        "vert",
        "layout(location = 2) in float a[2]; layout(location = 1, component = 2) out int k;"
        " layout(location = 4) out Block { int first; ivec2 rest[2]; } b; void main() {"
        " gl_Position = vec4(1); k = int(a[gl_VertexIndex & 1]); b.rest[1].y = gl_VertexIndex; }",
        300, 1);
    test_simulation_input(run, 2, 0, (float[]){0, 2, 0});
    test_simulation_input(run, 3, 0, (float[]){77, 0, 0});
    test_simulation_go(run);
    for (size_t i = 0; i < 300; i++) {
        assert_int_equal(test_simulation_output(run, "location1")[4 * i + 2],
                         i % 2 ? 77 : 2 * i + 1);
        assert_int_equal(test_simulation_output(run, "location6")[4 * i + 1], i);
        assert_int_equal(test_simulation_output(run, "Position")[4 * i + 3], 0x3f800000);
    }
}

static void what_cannot_run_is_named(G_GNUC_UNUSED void **state)
{
    g_autoptr(test_simulation) huge = test_simulation_new(
        "comp", "void main() { uint a[50000000]; a[o[0]] = 1; o[1] = a[o[2]]; }", 1, 1);
    test_simulation_refused(huge, "over 256 MiB");
    g_autoptr(test_simulation) shared = test_simulation_new(
        "comp", "shared uint a[1000000]; void main() { a[o[0]] = 1; o[1] = a[o[2]]; }", 1, 1);
    test_simulation_refused(shared, "over 256 MiB");
    g_autoptr(test_simulation) wide = test_simulation_new(
        "comp", "layout(local_size_x = 64, local_size_y = 32) in; void main() { o[0] = 1; }", 1, 1);
    test_simulation_refused(wide, "a workgroup of 2048 invocations");
    g_autoptr(test_simulation) plain =
        test_simulation_new("comp", "void main() { o[0] = o[1] + 1; }", 1, 1);
    test_find(plain->module, SpvOpIAdd, 0)->op = SpvOpFunctionCall;
    test_simulation_refused(plain, "OpFunctionCall");
}

static void printing_is_ignored(G_GNUC_UNUSED void **state)
{
    g_autoptr(test_simulation) run =
        test_simulation_new("comp", "void main() { debugPrintfEXT(\"%u\", id); o[0] = 3; }", 1, 1);
    assert_int_equal(test_simulation_go(run)[0], 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(divergence_depends_on_width),
        cmocka_unit_test(no_wave_spans_two_workgroups),
        cmocka_unit_test(workgroups_have_three_dimensions),
        cmocka_unit_test(lanes_leave_loops_with_their_own_values),
        cmocka_unit_test(nested_loops_break_continue_and_return),
        cmocka_unit_test(switches_fall_through),
        cmocka_unit_test(a_runaway_loop_is_named),
        cmocka_unit_test(fragments_run_in_morton_order),
        cmocka_unit_test(helpers_give_derivatives_and_nothing_else),
        cmocka_unit_test(a_demoted_lane_stays_and_a_killed_one_goes),
        cmocka_unit_test(a_quad_of_helpers_ends),
        cmocka_unit_test(vertices_have_locations_and_builtins),
        cmocka_unit_test(what_cannot_run_is_named),
        cmocka_unit_test(printing_is_ignored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
