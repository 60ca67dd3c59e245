#include "tests/support/passes.h"

#define LEFT(op, body) AFTER("cse", op, body)

static void repeated_expressions_merge(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT(IR_GLSL(Sin), "x = sin(a.x * b.y) + sin(b.y * a.x);"), 1);
    assert_int_equal(LEFT(IR_GLSL(Sin), "x = sin(a.x - b.y) + sin(b.y - a.x);"), 2);
    assert_int_equal(LEFT(IR_GLSL(Sin), "color = sin(a.yxzw) + sin(vec4(a.y, a.x, a.zw));"), 1);
    assert_int_equal(LEFT(IR_GLSL(Sin), "color = sin(a.yxzw) + sin(a.yxwz);"), 2);
}

static void only_a_dominating_twin_counts(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT(IR_GLSL(Sin), "x = sin(a.y); if (c) x += sin(a.y);"), 1);
    assert_int_equal(LEFT(IR_GLSL(Sin), "if (c) x = sin(a.y); else x -= sin(a.y); x += sin(a.y);"),
                     3);
}

static void zero_and_minus_zero_differ(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT(SpvOpFMul, "color.y = a.x * 0.0; color.z = a.x * -0.0;"), 2);
    assert_int_equal(LEFT(SpvOpFMul, "color.y = a.x * 0.0; color.z = a.x * 0.0;"), 1);
}

static void decorations_and_types_must_match(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT(SpvOpFMul, "precise float p = a.x * b.x; color.y = p; x = a.x * b.x;"),
                     2);
    assert_int_equal(LEFT(SpvOpFMul, "mediump float m = a.x; color.y = m * m; x = a.x * a.x;"), 2);
    /* One chain is that of gl_FragCoord.x. */
    assert_int_equal(LEFT(SpvOpAccessChain, "x = table[i & 3].x + table[i & 3].x;"), 2);
    assert_int_equal(
        LEFT(SpvOpAccessChain, "int n = i & 3; x = table[n].x + table[nonuniformEXT(n)].x;"), 3);
    assert_int_equal(LEFT(SpvOpFConvert, "x = float(float16_t(a.x)) + float(float16_t(a.x));"), 2);
}

static void image_operands_must_match(G_GNUC_UNUSED void **state)
{
    const ir_op sample = SpvOpImageSampleExplicitLod;
    assert_int_equal(
        LEFT(sample, "color = textureLod(picture, a.xy, 1.0) + textureLod(picture, a.xy, 1.0);"),
        1);
    assert_int_equal(
        LEFT(sample, "color = textureLod(picture, a.xy, 1.0) + textureLod(picture, a.xy, 2.0);"),
        2);
    assert_int_equal(LEFT(sample, "color = textureLod(picture, a.xy, 1.0) + "
                                  "textureLodOffset(picture, a.xy, 1.0, ivec2(1));"),
                     2);
}

static void a_sampled_image_stays_with_its_user(G_GNUC_UNUSED void **state)
{
#define SAMPLE(at) "textureLod(sampler2D(image, smoothly), " at ", 0.0)"
    assert_int_equal(
        LEFT(SpvOpSampledImage, "color = " SAMPLE("a.xy") "; if (c) color += " SAMPLE("b.xy") ";"),
        2);
    assert_int_equal(
        LEFT(SpvOpSampledImage, "color = " SAMPLE("a.xy") "; if (c) color += " SAMPLE("a.xy") ";"),
        1);
    assert_int_equal(LEFT(SpvOpSampledImage, "color = " SAMPLE("c ? a.xy * 2.0 : b.xy") ";"), 1);
}

/* The loads of floats that are left in a shader that reads `in_[0].v` before and after a store. */
static unsigned loads_left(const char *qualifiers)
{
    g_autofree char *source = g_strdup_printf("layout(binding = 0) %s A { float v; } in_[2];"
                                              "layout(binding = 1) buffer B { float w; };"
                                              "void main() { w = in_[0].v; w = 2.0 * in_[0].v; }",
                                              qualifiers);
    return test_ops_left("comp", source, "cse", SpvOpLoad);
}

static void only_memory_that_nothing_writes_is_read_once(G_GNUC_UNUSED void **state)
{
    assert_int_equal(loads_left("uniform"), 1);
    assert_int_equal(loads_left("readonly restrict buffer"), 1);
    assert_int_equal(loads_left("readonly buffer"), 2); /* B may be the same buffer */
    assert_int_equal(loads_left("buffer"), 2);
    assert_int_equal(loads_left("readonly restrict volatile buffer"), 2);
}

static void a_buffer_block_is_writable(G_GNUC_UNUSED void **state)
{
    assert_int_equal(
        test_ops_left(
            "spvasm",
            "OpCapability Shader\n OpMemoryModel Logical GLSL450\n"
            "OpEntryPoint GLCompute %main \"main\"\n OpExecutionMode %main LocalSize 1 1 1\n"
            "OpDecorate %B BufferBlock\n OpMemberDecorate %B 0 Offset 0\n"
            "OpDecorate %b DescriptorSet 0\n OpDecorate %b Binding 0\n"
            "%void = OpTypeVoid\n %f = OpTypeFunction %void\n %int = OpTypeInt 32 0\n"
            "%B = OpTypeStruct %int\n %pB = OpTypePointer Uniform %B\n"
            "%pi = OpTypePointer Uniform %int\n %b = OpVariable %pB Uniform\n"
            "%zero = OpConstant %int 0\n %main = OpFunction %void None %f\n %l = OpLabel\n"
            "%p = OpAccessChain %pi %b %zero\n %x = OpLoad %int %p\n %y = OpNot %int %x\n"
            "OpStore %p %y\n %z = OpLoad %int %p\n OpStore %p %z\n OpReturn\n OpFunctionEnd\n",
            "cse", SpvOpLoad),
        2);
}

static void operations_across_lanes_keep_their_lanes(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT(SpvOpGroupNonUniformIAdd,
                          "x = float(subgroupAdd(i)); if (c) x += float(subgroupAdd(i));"),
                     2);
    assert_int_equal(LEFT(SpvOpDPdx, "x = dFdx(a.y); if (c) x += dFdx(a.y);"), 1);
    assert_int_equal(LEFT(SpvOpDPdx, "int n = 0; do { x += dFdx(a.y); } while (++n < (i & 6));"
                                     "x += dFdx(a.y);"),
                     2);
}

static void phis_are_equal_in_one_block_edge_by_edge(G_GNUC_UNUSED void **state)
{
#define PHIS(code) "float p = a.x, q = a.y, y, z; " code " color.yz = vec2(y, z);"
    assert_int_equal(LEFT(SpvOpPhi, PHIS("if (c) { y = p; z = p; } else { y = q; z = q; }")), 1);
    assert_int_equal(LEFT(SpvOpPhi, PHIS("if (c) { y = p; z = q; } else { y = q; z = p; }")), 2);
    assert_int_equal(LEFT(SpvOpPhi, PHIS("if (c) y = p; else y = q; if (d) z = p; else z = q;")),
                     2);
}

static void mesa_merges_before_it_counts(G_GNUC_UNUSED void **state)
{
    const pass_target target = {.mesa_calls[PASS_MESA_26_1] = (const char *[]){"limit=1", NULL}};
    g_autoptr(ir_module) module =
        test_shader("frag", TEST_FRAGMENT("x = a.y * b.y; if (c) x = a.y * b.y + b.z;"));
    g_autoptr(ir_module) plain = test_apply(module, "flatten:limit=1", &target);
    g_autoptr(ir_module) driven = test_apply(module, "mesa", &target);
    assert_int_equal(test_count(plain, SpvOpBranchConditional), 1);
    assert_int_equal(test_count(driven, SpvOpBranchConditional), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(repeated_expressions_merge),
        cmocka_unit_test(only_a_dominating_twin_counts),
        cmocka_unit_test(zero_and_minus_zero_differ),
        cmocka_unit_test(decorations_and_types_must_match),
        cmocka_unit_test(image_operands_must_match),
        cmocka_unit_test(a_sampled_image_stays_with_its_user),
        cmocka_unit_test(only_memory_that_nothing_writes_is_read_once),
        cmocka_unit_test(a_buffer_block_is_writable),
        cmocka_unit_test(operations_across_lanes_keep_their_lanes),
        cmocka_unit_test(phis_are_equal_in_one_block_edge_by_edge),
        cmocka_unit_test(mesa_merges_before_it_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
