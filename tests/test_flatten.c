#include "passes/flatten.h"
#include "tests/support/passes.h"

/* `c` and `d` differ from pixel to pixel, each true somewhere. */
#define FRAGMENT(body)                                                                             \
    "#extension GL_EXT_control_flow_attributes : require\n"                                        \
    "#extension GL_EXT_demote_to_helper_invocation : require\n"                                    \
    "#extension GL_KHR_shader_subgroup_arithmetic : require\n"                                     \
    "layout(location = 0) in vec4 a; layout(location = 1) in vec4 b;\n"                            \
    "layout(location = 0) out vec4 color;\n"                                                       \
    "layout(binding = 0) uniform U { float k; vec4 table[4]; };\n"                                 \
    "layout(binding = 1) uniform sampler2D picture;\n"                                             \
    "layout(binding = 2) buffer B { float shared_value; float values[]; };\n"                      \
    "void main() { int i = int(gl_FragCoord.x), j = int(gl_FragCoord.y);\n"                        \
    "bool c = (i & 2) == 0, d = (j & 2) == 0; float x = a.x; color = b;\n" body                    \
    "\n color.x += x; }"

#define LEFT(variant, body) test_branches_left("frag", FRAGMENT(body), variant)

static void assigning_an_output_on_both_sides_flattens(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT("flatten:limit=0", "if (c) color = a; else color = b;"), 0);
}

static void an_early_return_flattens(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT("flatten", "if (c) { color = a; return; } x *= 2.0;"), 0);
    assert_int_equal(LEFT("flatten:limit=all", "if (c) { if (d) return; x *= 3.0; } x += 1.0;"), 0);
}

static void an_absent_side_keeps_the_arms_in_order(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT("flatten", "if (c) x += 1.0;"), 0);
    assert_int_equal(LEFT("flatten", "if (c) {} else x += 1.0;"), 0);
}

/* Each case is flattened at its count, and kept at one less. */
static void instructions_are_counted_as_in_mesa(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *source;
        int scalar, vector;
    } cases[] = {
        {FRAGMENT("if (c) x = x * b.x + b.y; else x = x - b.z;"), 3, 3},
        {FRAGMENT("if (c) color = a * b + a;"), 8, 2},
        {FRAGMENT("if (c) x = (a * b + a).y;"), 2, 2},
        {FRAGMENT("if (c) x = clamp(-abs(a.wzyx.y * b.x), 0.0, 1.0);"), 1, 1},
        {FRAGMENT("if (c) x = dot(a.xyz, b.xyz);"), 5, 1},
        {FRAGMENT("if (c) x = pow(x, b.x) / 3.0;"), 2, 2},
        {FRAGMENT("if (c) x = x / b.x;"), 2, 2},
        {FRAGMENT("if (c) color.xy = mat2(a) * b.xy;"), 6, 3},
        /* The inner if's one select counts for the outer. */
        {FRAGMENT("if (c) { if (d) color.y += 1.0; x *= 3.0; }"), 3, 3},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases) * 4; i++) {
        bool vectors = i & 1, below = i & 2;
        g_autoptr(ir_module) module = test_shader("frag", cases[i / 4].source);
        int limit = (vectors ? cases[i / 4].vector : cases[i / 4].scalar) - below;
        g_autofree char *variant = g_strdup_printf("flatten:limit=%d", limit);
        g_autoptr(ir_module) result =
            test_apply(module, variant, &(pass_target){.counts_vectors = vectors});
        if (test_count(result, SpvOpBranchConditional) != below)
            fail_msg("case %zu, vectors %d, %s", i / 4, vectors, variant);
    }
}

static void expensive_functions_can_be_kept(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT("flatten", "if (c) x = sin(x);"), 0);
    assert_int_equal(LEFT("flatten:expensive=no", "if (c) x = sin(x);"), 1);
    assert_int_equal(LEFT("flatten:limit=all:expensive=no", "if (c) color = normalize(a);"), 1);
    assert_int_equal(LEFT("flatten:expensive=no", "if (c) x = sqrt(x);"), 0);
    assert_int_equal(LEFT("flatten:keep=sin+pow", "if (c) x = pow(x, b.x); if (d) x = cos(x);"), 1);
}

static void uniform_conditions_have_their_own_limit(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT("flatten:uniform-limit=0", "if (k > 0.5) x *= 3.0;"), 1);
    assert_int_equal(LEFT("flatten:uniform-limit=0", "if (c) x *= 3.0;"), 0);
    assert_int_equal(LEFT("flatten:limit=0:uniform-limit=1", "if (k > 0.5) x *= 3.0;"), 0);
}

static void hints_are_honoured(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT("flatten:limit=all", "[[dont_flatten]] if (c) x = b.y;"), 1);
    assert_int_equal(LEFT("flatten:limit=1:expensive=no", "[[flatten]] if (c) color = sin(a);"), 0);
    assert_int_equal(LEFT("flatten", "[[flatten]] if (c) color = textureLod(picture, a.xy, 0.0);"),
                     1);
}

static void indexed_loads_stay_in_bounds(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT("flatten", "if (i < 4) color = table[i];"), 0);
    assert_int_equal(LEFT("flatten:limit=all", "if (i < 4) x = (a + b)[i];"), 0);
    assert_int_equal(LEFT("flatten:indirect=no", "if (i < 4) color = table[i];"), 1);
    assert_int_equal(LEFT("flatten:loads=no", "if (c) x = k;"), 1);
    assert_int_equal(LEFT("flatten:limit=all", "if (i < values.length()) x = values[i];"), 1);
    assert_int_equal(LEFT("flatten:limit=all", "if (c) x = shared_value;"), 1);
    assert_int_equal(
        LEFT("flatten:limit=all", "if (i < 2) color = texelFetch(picture, ivec2(i, 0), 0);"), 1);

    g_autoptr(ir_module) masked = test_shader("frag", FRAGMENT("if (c) color = table[i & 3];"));
    g_autoptr(ir_module) result = test_apply(masked, "flatten", NULL);
    assert_int_equal(test_count(result, IR_GLSL(UMin)), 0);
}

static void divisors_are_made_safe(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT("flatten", "if (i != 0) x = float(100 / i);"), 0);
    assert_int_equal(LEFT("flatten", "if (i != 0) x = float(100u % uint(i));"), 0);
    assert_int_equal(LEFT("flatten", "if (i > 0) x = float((1 << 31) / (2 * i - 1));"), 0);
    assert_int_equal(LEFT("flatten:limit=all", "if (c) { if (j == 0) discard; x = float(9 / j); }"),
                     1);
}

static void the_dead_side_leaks_no_nan(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT("flatten", "if (i > 8) x = log(float(i - 8));"), 0);
}

static void effects_never_move(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT("flatten:limit=all", "if (i + j == 0) shared_value = x;"), 1);
    assert_int_equal(LEFT("flatten:limit=all", "if (c) x = float(subgroupAdd(i));"), 1);
    assert_int_equal(
        LEFT("flatten:limit=all",
             "for (int n = 0; n < 4; n++) { if (n == i) break; if (c) continue; x *= 2.0; }"),
        3);
    assert_int_equal(LEFT("flatten:limit=all", "for (;;) { x += 1.0; if (x > 3.0) break; }"), 1);
}

static void textures_need_no_limit(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT("flatten:limit=999", "if (c) color = texture(picture, a.xy);"), 1);
    assert_int_equal(LEFT("flatten:limit=all", "if (c) color = texture(picture, a.xy);"), 0);
}

static void discards_become_one(G_GNUC_UNUSED void **state)
{
    const char *kills =
        FRAGMENT("if (c) { x *= 2.0; if (d) discard; x += 1.0; } else { if (i > 9) discard; }");
    assert_int_equal(test_branches_left("frag", kills, "flatten"), 1);
    assert_int_equal(test_branches_left("frag", kills, "flatten:discard=no"), 3);
    assert_int_equal(LEFT("flatten", "if (c) { x *= 2.0; if (d) demote; x += 1.0; } else demote;"),
                     1);
    assert_int_equal(LEFT("flatten", "if (c) { if (d) discard; else x *= 2.0; }"), 1);
    assert_int_equal(LEFT("flatten", "if (c) discard;"), 1);
}

static void nested_ifs_collapse(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT("flatten", "if (c) { if (d) x = shared_value; }"), 1);
    assert_int_equal(LEFT("flatten", "if (c) {} else { if (d) x = shared_value; }"), 1);
    assert_int_equal(LEFT("flatten", "if (c) { if (d) {} else x = shared_value; }"), 1);
    assert_int_equal(LEFT("flatten", "if (c) {} else { if (d) {} else x = shared_value; }"), 1);
    /* x differs according to which condition fails. */
    assert_int_equal(LEFT("flatten", "if (c) { x *= 2.0; if (d) x = shared_value; }"), 2);
    assert_int_equal(LEFT("flatten", "[[flatten]] if (c) { x *= 2.0; if (d) x = shared_value; }"),
                     1);
}

static void composites_are_selected_as_the_version_allows(G_GNUC_UNUSED void **state)
{
    g_autoptr(ir_module) module =
        test_shader("frag", FRAGMENT("mat2 m = mat2(a); if (c) m = mat2(b); color.xy = m * a.zw;"));
    g_autoptr(ir_module) by_column = test_apply(module, "flatten", NULL);
    assert_int_equal(test_count(by_column, SpvOpSelect), 2);
}

static void mesa_follows_the_drivers_calls(G_GNUC_UNUSED void **state)
{
    const char *const calls[] = {"limit=2:indirect=yes:expensive=no:discard=no",
                                 "limit=0:indirect=no:expensive=no:discard=yes", NULL};
    const pass_target target = {.mesa_calls = {calls, calls}};
    static const struct {
        const char *source, *variant;
        unsigned left;
    } cases[] = {
        {FRAGMENT("if (c) x = x * x + 1.0;"), "mesa", 0},
        {FRAGMENT("if (c) x = x * x + 1.0;"), "mesa:limit=1", 1},
        {FRAGMENT("if (c) x = sin(x);"), "mesa:limit=16", 1},
        {FRAGMENT("if (c) x = k;"), "mesa", 0},
        {FRAGMENT("if (c) x = k;"), "mesa:version=22.3", 1},
        {FRAGMENT("[[dont_flatten]] if (c) x = b.y;"), "mesa", 0},
        {FRAGMENT("[[dont_flatten]] if (c) x = b.y;"), "mesa:version=22.3", 1},
        {FRAGMENT("if (c) { if (d) discard; }"), "mesa", 1},
        {FRAGMENT("if (c) { if (d) discard; }"), "mesa:discard=no", 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(ir_module) module = test_shader("frag", cases[i].source);
        g_autoptr(ir_module) result = test_apply(module, cases[i].variant, &target);
        if (test_count(result, SpvOpBranchConditional) != cases[i].left)
            fail_msg("case %zu", i);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(assigning_an_output_on_both_sides_flattens),
        cmocka_unit_test(an_early_return_flattens),
        cmocka_unit_test(an_absent_side_keeps_the_arms_in_order),
        cmocka_unit_test(instructions_are_counted_as_in_mesa),
        cmocka_unit_test(expensive_functions_can_be_kept),
        cmocka_unit_test(uniform_conditions_have_their_own_limit),
        cmocka_unit_test(hints_are_honoured),
        cmocka_unit_test(indexed_loads_stay_in_bounds),
        cmocka_unit_test(divisors_are_made_safe),
        cmocka_unit_test(the_dead_side_leaks_no_nan),
        cmocka_unit_test(effects_never_move),
        cmocka_unit_test(textures_need_no_limit),
        cmocka_unit_test(discards_become_one),
        cmocka_unit_test(nested_ifs_collapse),
        cmocka_unit_test(composites_are_selected_as_the_version_allows),
        cmocka_unit_test(mesa_follows_the_drivers_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
