#include "tests/support/passes.h"

#define LEFT(op, body) AFTER("meld", op, body)
#define BRANCH SpvOpBranchConditional

static void a_shared_function_runs_once(G_GNUC_UNUSED void **state)
{
#define SINES "if (c) x = sin(a.y); else x = sin(b.y);"
    assert_int_equal(LEFT(IR_GLSL(Sin), SINES), 1);
    assert_int_equal(LEFT(SpvOpSelect, SINES), 1);
    assert_int_equal(LEFT(BRANCH, SINES), 0);
}

static void whole_chains_align_with_one_select(G_GNUC_UNUSED void **state)
{
#define CHAINS                                                                                     \
    "if (c) { float t = a.y * k + 1.0; x = cos(t * t) * k; }"                                      \
    "else { float t = 1.0 + k * b.y; x = k * cos(t * t); }"
    assert_int_equal(LEFT(SpvOpFMul, CHAINS), 3);
    assert_int_equal(LEFT(SpvOpSelect, CHAINS), 1);
    assert_int_equal(LEFT(BRANCH, CHAINS), 0);
}

static void nested_ifs_meld_from_the_inside(G_GNUC_UNUSED void **state)
{
    assert_int_equal(
        LEFT(IR_GLSL(Sin), "if (c) x = sin(a.y); else if (d) x = sin(a.z); else x = sin(b.y);"), 1);
}

static void equal_work_rises_and_the_rest_stays(G_GNUC_UNUSED void **state)
{
#define SHARED "if (c) x = exp2(a.y * k) + b.x; else x = b.y / exp2(k * a.y);"
    assert_int_equal(LEFT(IR_GLSL(Exp2), SHARED), 1);
    assert_int_equal(LEFT(SpvOpSelect, SHARED), 0);
    assert_int_equal(LEFT(BRANCH, SHARED), 1);
}

static void a_costly_pair_melds_between_different_code(G_GNUC_UNUSED void **state)
{
    assert_int_equal(
        LEFT(IR_GLSL(Pow), "if (c) x = pow(a.y * 2.0, k) + b.x; else x = pow(b.y + 1.0, k) * a.z;"),
        1);
    assert_int_equal(
        LEFT(IR_GLSL(Sin), "if (c) { color.y = sin(a.y); discard; } else color.z = sin(b.y);"), 1);
}

static void selects_must_cost_less_than_they_save(G_GNUC_UNUSED void **state)
{
    assert_int_equal(
        LEFT(SpvOpFAdd, "if (c) color.y = a.x + a.y; else color.y = b.x + b.y; x = 0.0;"), 3);
    assert_int_equal(LEFT(SpvOpFMul, "if (c) color = a * b; else color = a.wzyx * b.yxwz;"), 2);
}

static void a_uniform_branch_has_nothing_to_save(G_GNUC_UNUSED void **state)
{
#define UNIFORM "if (k > 0.5) x = sin(a.y); else x = sin(b.y);"
    assert_int_equal(LEFT(IR_GLSL(Sin), UNIFORM), 2);
    assert_int_equal(AFTER("meld:uniform=yes", IR_GLSL(Sin), UNIFORM), 1);
}

static void hints_and_decorations_are_honoured(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT(IR_GLSL(Sin), "[[dont_flatten]] " SINES), 2);
    assert_int_equal(
        LEFT(IR_GLSL(Sin), "mediump float m = a.y; if (c) x = sin(m); else x = sin(b.y);"), 2);
#define COSTLY(hint)                                                                               \
    "float t = pow(tan(a.z), sin(a.w)) * cos(a.y);" hint "if (c) x = sin(t); else x = sin(b.y);"
    assert_int_equal(AFTER("meld,guard", BRANCH, COSTLY("")), 1);
    assert_int_equal(AFTER("meld,guard", BRANCH, COSTLY("[[flatten]]")), 0);
}

static void guarded_work_stays_safe(G_GNUC_UNUSED void **state)
{
    assert_int_equal(
        LEFT(SpvOpSDiv,
             "int n = i & 3; if (n != 0) x = float(j / n); else x = float(j / (n + 5));"),
        1);
    assert_int_equal(
        LEFT(BRANCH, "int n = i & 3; if (n != 0) x = tan(float(j / n)) + 1.0; else x = tan(a.y);"),
        1);
    assert_int_equal(LEFT(BRANCH, "if (i < 4) x = tan(table[i].x) + 1.0; else x = tan(a.y);"), 1);
}

static void operations_across_lanes_stay(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT(SpvOpGroupNonUniformIAdd,
                          "if (c) x = float(subgroupAdd(j)); else x = float(subgroupAdd(j));"),
                     2);
    assert_int_equal(
        LEFT(SpvOpImageSampleImplicitLod,
             "if (c) color = texture(picture, a.xy); else color = texture(picture, b.xy);"),
        2);
}

static void samples_meld_unless_a_constant_operand_differs(G_GNUC_UNUSED void **state)
{
#define SAMPLE(at, offset)                                                                         \
    "color = textureLodOffset(sampler2D(image, smoothly), " at ", 0.0, ivec2(" offset "));"
    const ir_op sample = SpvOpImageSampleExplicitLod;
    assert_int_equal(LEFT(sample, "if (c) " SAMPLE("a.xy", "1") " else " SAMPLE("b.xy", "1")), 1);
    assert_int_equal(LEFT(sample, "if (c) " SAMPLE("a.xy", "1") " else " SAMPLE("a.xy", "1")), 1);
    assert_int_equal(LEFT(sample, "if (c) " SAMPLE("a.xy", "1") " else " SAMPLE("b.xy", "2")), 2);
}

static void a_side_may_leave_a_loop(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT(IR_GLSL(Sin),
                          "for (int n = 0; n < 4; n++) { if (n == (i & 7)) { x += sin(x); break; }"
                          " else { color.y += sin(color.y); if (d) continue; } x *= 2.0; }"),
                     1);
}

/* As where a specialisation constant guards an index. */
static void a_constant_index_out_of_bounds_stays_behind_its_branch(G_GNUC_UNUSED void **state)
{
#define INDEXED(n) "int n = " #n "; if (i < 0) x = sin(table[n].x); else x = sin(b.y);"
    assert_int_equal(LEFT(IR_GLSL(Sin), INDEXED(3)), 1);
    assert_int_equal(LEFT(BRANCH, INDEXED(4)), 1);
    assert_int_equal(AFTER("flatten:limit=all", BRANCH, INDEXED(4)), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shared_function_runs_once),
        cmocka_unit_test(whole_chains_align_with_one_select),
        cmocka_unit_test(nested_ifs_meld_from_the_inside),
        cmocka_unit_test(equal_work_rises_and_the_rest_stays),
        cmocka_unit_test(a_costly_pair_melds_between_different_code),
        cmocka_unit_test(selects_must_cost_less_than_they_save),
        cmocka_unit_test(a_uniform_branch_has_nothing_to_save),
        cmocka_unit_test(hints_and_decorations_are_honoured),
        cmocka_unit_test(guarded_work_stays_safe),
        cmocka_unit_test(a_constant_index_out_of_bounds_stays_behind_its_branch),
        cmocka_unit_test(operations_across_lanes_stay),
        cmocka_unit_test(samples_meld_unless_a_constant_operand_differs),
        cmocka_unit_test(a_side_may_leave_a_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
