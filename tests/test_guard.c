#include "ir/block.h"
#include "tests/support/passes.h"

#define LEFT(op, body) AFTER("guard", op, body)
#define BRANCH SpvOpBranchConditional
#define COSTLY "pow(a.y, sin(b.y))"

/* Whether `op` ends up on that side of the first if. */
static bool is_guarded(const char *source, ir_op op, int side)
{
    g_autoptr(ir_module) module = test_shader("frag", source);
    g_autoptr(ir_module) result = test_apply(module, "guard", NULL);
    ir_if shape;
    assert_true(ir_if_match(test_find(result, BRANCH, 0)->block, &shape));
    assert_int_equal(shape.control, SpvSelectionControlDontFlattenMask);
    return test_find(result, op, 0)->block == shape.sides[side];
}

static void costly_work_moves_behind_its_own_side(G_GNUC_UNUSED void **state)
{
    assert_true(is_guarded(TEST_FRAGMENT("x = mix(x, " COSTLY ", c);"), IR_GLSL(Sin), 0));
    assert_true(is_guarded(TEST_FRAGMENT("x = mix(" COSTLY ", x, c);"), IR_GLSL(Sin), 1));
    assert_true(is_guarded(TEST_FRAGMENT("color = mix(a, sin(b), bvec4(c));"), IR_GLSL(Sin), 0));
}

static void cheap_shared_and_mixed_work_stays(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT(BRANCH, "x = mix(x, sin(a.y), c);"), 0);
    assert_int_equal(AFTER("guard:limit=3", BRANCH, "x = mix(x, sin(a.y), c);"), 1);
    assert_int_equal(LEFT(BRANCH, "float t = " COSTLY "; x = mix(x, t, c); color.y = t;"), 0);
    assert_int_equal(LEFT(BRANCH, "float t = " COSTLY "; x = mix(-t, t, c);"), 0);
    assert_int_equal(LEFT(BRANCH, "color = mix(a, sin(b), bvec4(c, d, c, d));"), 0);
}

static void selects_on_one_condition_share_a_branch(G_GNUC_UNUSED void **state)
{
#define TWO "float t = " COSTLY "; float y = mix(x, t, c); x = mix(a.z, t + 1.0, c); color.y = y;"
    assert_int_equal(LEFT(BRANCH, TWO), 1);
    assert_int_equal(LEFT(SpvOpSelect, TWO), 0);
    assert_int_equal(
        LEFT(BRANCH, "x = mix(x, " COSTLY ", c); color.y = x * 2.0; x = mix(a.z, tan(x), c);"), 2);
}

static void nested_selects_get_nested_branches(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT(BRANCH, "x = mix(x, mix(a.z, " COSTLY ", d), c);"), 2);
}

static void operations_across_lanes_and_stale_loads_never_move_in(G_GNUC_UNUSED void **state)
{
    assert_false(is_guarded(TEST_FRAGMENT("x = mix(x, tan(dFdx(a.y)), c);"), SpvOpDPdx, 0));
    assert_false(is_guarded(TEST_FRAGMENT("x = mix(x, tan(texture(picture, a.xy).x), c);"),
                            SpvOpImageSampleImplicitLod, 0));
    assert_false(is_guarded(TEST_FRAGMENT("x = mix(x, tan(float(subgroupAdd(i))), c);"),
                            SpvOpGroupNonUniformIAdd, 0));
    assert_false(is_guarded(TEST_FRAGMENT("float t = tan(cell); cell = 2.0; x = mix(x, t, c);"),
                            SpvOpAccessChain, 0));
}

static void a_sampled_image_follows_its_user(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT(BRANCH, "color = textureLod(sampler2D(image, smoothly), "
                                  "vec2(mix(x, " COSTLY ", c)), 0.0);"),
                     1);
}

static void a_loop_of_one_block_is_split(G_GNUC_UNUSED void **state)
{
    assert_int_equal(
        LEFT(BRANCH, "int n = 0; do { x = mix(x, tan(x), c); } while (++n < (j & 3));"), 2);
}

static void hints_are_honoured_both_ways(G_GNUC_UNUSED void **state)
{
    assert_int_equal(AFTER("guard,flatten:limit=all", BRANCH, "x = mix(x, " COSTLY ", c);"), 1);
    assert_int_equal(AFTER("flatten:limit=all,guard", BRANCH, "if (c) x = " COSTLY ";"), 1);
    assert_int_equal(AFTER("flatten,guard", BRANCH, "[[flatten]] if (c) x = " COSTLY ";"), 0);
    assert_int_equal(
        AFTER("guard,flatten", BRANCH, "[[flatten]] if (d) x = mix(x, " COSTLY ", c);"), 0);
}

static void a_new_branch_takes_no_old_number(G_GNUC_UNUSED void **state)
{
    g_autoptr(ir_module) module = test_shader("frag", TEST_FRAGMENT("if (c) x = " COSTLY ";"));
    g_autoptr(ir_module) result = test_apply(module, "flatten:limit=all,guard", NULL);
    assert_int_equal(test_find(module, BRANCH, 0)->branch_id, 1);
    assert_int_equal(test_find(result, BRANCH, 0)->branch_id, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(costly_work_moves_behind_its_own_side),
        cmocka_unit_test(cheap_shared_and_mixed_work_stays),
        cmocka_unit_test(selects_on_one_condition_share_a_branch),
        cmocka_unit_test(nested_selects_get_nested_branches),
        cmocka_unit_test(operations_across_lanes_and_stale_loads_never_move_in),
        cmocka_unit_test(a_sampled_image_follows_its_user),
        cmocka_unit_test(a_loop_of_one_block_is_split),
        cmocka_unit_test(hints_are_honoured_both_ways),
        cmocka_unit_test(a_new_branch_takes_no_old_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
