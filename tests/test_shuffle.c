#include "tests/support/passes.h"

#define LEFT(op, body) AFTER("shuffle", op, body)
#define SWIZZLES(body) LEFT(SpvOpVectorShuffle, body)

/* A fragment shader with inputs %a (vec4) and %b (vec2), which writes %result (vec4). */
#define ASSEMBLY(body)                                                                             \
    "OpCapability Shader\n OpMemoryModel Logical GLSL450\n"                                        \
    "OpEntryPoint Fragment %main \"main\" %in_a %in_b %out\n"                                      \
    "OpExecutionMode %main OriginUpperLeft\n OpDecorate %in_a Location 0\n"                        \
    "OpDecorate %in_b Location 1\n OpDecorate %out Location 0\n"                                   \
    "%void = OpTypeVoid\n %signature = OpTypeFunction %void\n %float = OpTypeFloat 32\n"           \
    "%v2 = OpTypeVector %float 2\n %v4 = OpTypeVector %float 4\n"                                  \
    "%in2 = OpTypePointer Input %v2\n %in4 = OpTypePointer Input %v4\n"                            \
    "%out4 = OpTypePointer Output %v4\n %in_a = OpVariable %in4 Input\n"                           \
    "%in_b = OpVariable %in2 Input\n %out = OpVariable %out4 Output\n"                             \
    "%main = OpFunction %void None %signature\n %entry = OpLabel\n"                                \
    "%a = OpLoad %v4 %in_a\n %b = OpLoad %v2 %in_b\n" body                                         \
    "OpStore %out %result\n OpReturn\n OpFunctionEnd\n"
#define IN_ASSEMBLY(body) test_ops_left("spvasm", ASSEMBLY(body), "shuffle", SpvOpVectorShuffle)

static void arithmetic_moves_before_a_shared_mask(G_GNUC_UNUSED void **state)
{
    assert_int_equal(SWIZZLES("color = a.wzyx * b.wzyx;"), 1);
    assert_int_equal(SWIZZLES("color = fma(a.yzwx, sin(b.yzwx), a.yzwx * k) + x;"), 1);
    assert_int_equal(SWIZZLES("color = a.wzyx * b.yzwx;"), 2);
}

static void reverse_multiply_reverse_leaves_one_multiply(G_GNUC_UNUSED void **state)
{
    assert_int_equal(SWIZZLES("color = (a.wzyx * b.wzyx).wzyx;"), 0);
    assert_int_equal(LEFT(SpvOpFMul, "color = (a.wzyx * b.wzyx).wzyx;"), 1);
}

static void constants_take_the_inverse_mask_on_either_side(G_GNUC_UNUSED void **state)
{
    assert_int_equal(SWIZZLES("color = (vec4(1, 2, 3, 4) - a.yzwx).wxyz;"), 0);
    assert_int_equal(SWIZZLES("color = (a.yzwx / vec4(1, 2, 3, 4)).wxyz;"), 0);
    assert_int_equal(SWIZZLES("color = a.xxyy * vec4(1, 1, 2, 2) + b.xxyy;"), 1);
    assert_int_equal(SWIZZLES("color = a.xxyy * vec4(1, 3, 2, 2) + b.xxyy;"), 2);
}

static void no_mask_is_invented_and_no_shuffle_added(G_GNUC_UNUSED void **state)
{
    assert_int_equal(SWIZZLES("vec4 t = a.yzwx; color = t.yxzw;"), 2);
    assert_int_equal(SWIZZLES("vec4 t = a.yzwx, u = t.yzwx; color = u.zwxy;"), 0);
    assert_int_equal(SWIZZLES("vec4 t = a.yzwx, u = b.yzwx; color = t * u; x = dot(t, u);"), 2);
}

static void one_mask_may_read_vectors_of_different_widths(G_GNUC_UNUSED void **state)
{
    assert_int_equal(
        IN_ASSEMBLY("%p = OpVectorShuffle %v4 %a %a 1 0 1 0\n"
                    "%q = OpVectorShuffle %v4 %b %b 1 0 1 0\n %result = OpFAdd %v4 %p %q\n"),
        2);
}

static void a_mask_that_changes_the_width_is_no_identity(G_GNUC_UNUSED void **state)
{
    assert_int_equal(IN_ASSEMBLY("%p = OpVectorShuffle %v2 %a %a 0 1\n"
                                 "%result = OpCompositeConstruct %v4 %p %b\n"),
                     1);
}

static void a_shuffle_may_read_its_second_operand(G_GNUC_UNUSED void **state)
{
    assert_int_equal(IN_ASSEMBLY("%result = OpVectorShuffle %v4 %b %a 2 3 4 5\n"), 0);
    assert_int_equal(IN_ASSEMBLY("%result = OpVectorShuffle %v4 %b %a 0 1 2 3\n"), 1);
    assert_int_equal(
        IN_ASSEMBLY("%n = OpFNegate %v4 %a\n %p = OpVectorShuffle %v4 %a %n 7 6 5 4\n"
                    "%q = OpVectorShuffle %v4 %a %n 3 2 1 0\n %result = OpFSub %v4 %p %q\n"),
        1);
}

static void an_undefined_lane_is_no_index(G_GNUC_UNUSED void **state)
{
    assert_int_equal(
        IN_ASSEMBLY("%p = OpVectorShuffle %v4 %a %a 0 1 2 4294967295\n"
                    "%q = OpFNegate %v4 %p\n %result = OpVectorShuffle %v4 %q %q 0 1 2 2\n"),
        2);
}

static void a_dropped_lane_never_divides_by_zero(G_GNUC_UNUSED void **state)
{
#define NUMBERS "ivec3 n = ivec3(i, j, 7), m = ivec3(j + 1, 3, i & 1), o = m + 1;"
    assert_int_equal(SWIZZLES(NUMBERS "color = vec4(n.yx / m.yx, 0, 0);"), 2);
    assert_int_equal(SWIZZLES(NUMBERS "color = vec4(n.yzx / o.yzx, 0);"), 1);
}

#define LANES(body) LEFT(SpvOpGroupNonUniformShuffleXor, body)
#define XOR(value, mask) " subgroupShuffleXor(" value ", " mask "u) "

static void subgroup_shuffles_with_one_index_become_one(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LANES("color =" XOR("a", "1") "-" XOR("b", "1") "* 2.0;"), 1);
    assert_int_equal(LANES("color =" XOR("a", "1") "-" XOR("b", "2") ";"), 2);
    assert_int_equal(LANES("color =" XOR(XOR("a", "1") "* 2.0", "1") ";"), 0);
    assert_int_equal(LANES("color =" XOR("a", "1") "* b +" XOR("b", "1") ";"), 2);
}

static void subgroup_shuffles_keep_their_active_lanes(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LANES("vec4 t =" XOR("a", "2") "; if (c) color = t +" XOR("b", "1") ";"), 2);
    assert_int_equal(LANES("vec4 t =" XOR("a", "1") "; if (c) color = t +" XOR("b", "1") ";"), 2);
    assert_int_equal(LANES("x = float(" XOR("i", "1") "/" XOR("j + 1", "1") ");"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_moves_before_a_shared_mask),
        cmocka_unit_test(reverse_multiply_reverse_leaves_one_multiply),
        cmocka_unit_test(constants_take_the_inverse_mask_on_either_side),
        cmocka_unit_test(no_mask_is_invented_and_no_shuffle_added),
        cmocka_unit_test(one_mask_may_read_vectors_of_different_widths),
        cmocka_unit_test(a_mask_that_changes_the_width_is_no_identity),
        cmocka_unit_test(a_shuffle_may_read_its_second_operand),
        cmocka_unit_test(an_undefined_lane_is_no_index),
        cmocka_unit_test(a_dropped_lane_never_divides_by_zero),
        cmocka_unit_test(subgroup_shuffles_with_one_index_become_one),
        cmocka_unit_test(subgroup_shuffles_keep_their_active_lanes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
