/* Arithmetic, against answers worked out on paper. */
#include "base/half.h"
#include "tests/support/simulate.h"

#include <math.h>
#include <string.h>

/* The compiler cannot fold what depends on `id`, which is 0. */
static const char start[] = "#define F(x) (float(x) + float(id))\n"
                            "#define I(x) (int(x) + int(id))\n"
                            "#define U(x) (uint(x) + id)\n"
                            "#define D(x) (double(x) + double(id))\n"
                            "#define L(x) (int64_t(x) + int64_t(id))\n"
                            "#define H(x) float16_t(F(x))\n"
                            "void main() { uint u, v; int e, k; float f; vec3 a = vec3(F(1), 2, 2);"
                            " mat2x3 m = mat2x3(a, 3, 4, 5); mat3 n = mat3(a, 0, 1, 0, 2, 0, 8);"
                            " float nan = F(0) / F(0);";

static void check(const test_case *cases, size_t count)
{
    g_autofree char *source = test_cases_source(start, cases, count);
    g_autoptr(test_simulation) run = test_simulation_new("comp", source, 1, 1);
    test_cases_check(run, cases, count);
}

static void integers(G_GNUC_UNUSED void **state)
{
    static const test_case cases[] = {
        {"I(-7) / I(2)", -3},
        {"I(-7) % I(3)", 2},
        {"I(7) % I(-3)", -2},
        {"I(6) % I(-3)", 0},
        {"U(0xffffffffu) / U(1)", 4294967295},
        {"U(0xfffffffeu) % U(0xffffffffu)", 4294967294},
        {"U(77) / 8u", 9},
        {"U(77) % 8u", 5},
        {"I(-8) >> 1", -4},
        {"U(0x80000000u) >> 31", 1},
        {"-I(3) * I(5)", -15},
        {"~I(5)", -6},
        {"I(-1) < I(1)", 1},
        {"U(-1) <= U(1)", 0},
        {"abs(I(-4)) + sign(I(-9))", 3},
        {"clamp(I(-9), -2, 5)", -2},
        {"clamp(U(9), 2u, 5u)", 5},
        {"min(I(-1), 1)", -1},
        {"max(U(-1), 1u)", 4294967295},
        {"bitCount(U(0xf0f1))", 9},
        {"bitfieldReverse(U(6))", 0x60000000},
        {"findLSB(U(40))", 3},
        {"findLSB(U(0))", -1},
        {"findMSB(U(40))", 5},
        {"findMSB(I(-40))", 5},
        {"findMSB(I(-1))", -1},
        {"bitfieldExtract(I(0xe50), 4, 8)", -27},
        {"bitfieldExtract(U(0xe50), 4, 8)", 0xe5},
        {"bitfieldExtract(U(9), 0, 32)", 9},
        {"bitfieldExtract(U(9), 0, 0)", 0},
        {"bitfieldInsert(U(0xffff), 0x12u, 4, 4)", 0xff2f},
        {"(uaddCarry(U(-1), 2u, u), u)", 1},
        {"(uaddCarry(U(-2), 1u, u), u)", 0},
        {"(usubBorrow(U(1), 2u, u), u)", 1},
        {"(umulExtended(U(1 << 20), 3u << 20, u, v), u)", 768},
        {"(imulExtended(I(-2), 3, e, k), e)", -1},
        {"ivec3(4, 5, 6)[I(2)]", 6},
    };
    check(cases, G_N_ELEMENTS(cases));
}

static void other_widths(G_GNUC_UNUSED void **state)
{
    static const test_case cases[] = {
        {"int8_t(I(100)) + int8_t(100)", -56},
        {"uint8_t(U(200)) * uint8_t(2)", 144},
        {"int16_t(I(-9)) / int16_t(I(2))", -4},
        {"int16_t(I(-16)) >> 2", -4},
        {"int8_t(I(-1)) < int8_t(1)", 1},
        {"pack32(u8vec4(U(1), 2, 3, 4))", 0x04030201},
        {"unpack16(U(0x12345678)).y", 0x1234},
        {"L(-3) * L(5000000000l)", -15e9},
        {"L(-15000000001l) / L(5)", -3e9},
        {"L(1) << 40", 0x1p40},
        {"L(-1) < L(0)", 1},
        {"uint64_t(L(-1)) >> 33", 0x7fffffff},
        {"int(L(0x1fffffffel))", -2},
        {"int64_t(F(-1e10))", -1e10},
        {"float(L(-16777217))", -16777216},
        {"(D(1) + 1e-12lf - 1) * 1e12lf > 0.99", 1},
        {"sqrt(D(2))", G_SQRT2},
        {"floor(D(-2.5))", -3},
        {"int(D(-7.9))", -7},
        {"length(dvec2(D(3), 4))", 5},
        {"H(2048) + H(1)", 2048},
        {"H(2048) + H(3)", 2052},
        {"H(300) * H(300)", INFINITY},
        {"dot(f16vec2(H(2), 3), f16vec2(4, 5))", 23},
        /* Rounding to a float first would make this a tie, and give 2048. */
        {"float16_t(D(2049) + 1e-9lf)", 2050},
    };
    check(cases, G_N_ELEMENTS(cases));
}

static void floats(G_GNUC_UNUSED void **state)
{
    static const test_case cases[] = {
        {"mod(F(-1), 3.0)", 2},
        {"fract(F(-0.25))", 0.75},
        {"roundEven(F(2.5))", 2},
        {"ceil(F(1.2)) + trunc(F(-1.7))", 1},
        {"sign(F(-3))", -1},
        {"mix(F(2), 6.0, 0.25)", 3},
        {"step(F(1), 1.0)", 1},
        {"smoothstep(F(1), 5.0, 2.0)", 0.15625},
        {"fma(F(2), 3.0, 4.0)", 10},
        {"clamp(F(7), 0.0, 1.0)", 1},
        {"min(nan, 2.0) + max(3.0, nan)", 5},
        {"nan != nan", 1},
        {"nan >= 0 || nan < 0", 0},
        {"isnan(nan) && isinf(1 / F(0))", 1},
        {"floatBitsToUint(nan + 1)", 0x7fc00000},
        {"floatBitsToUint(uintBitsToFloat(U(0xff800001u)))", 0xff800001},
        {"int(F(3e9))", INT32_MAX},
        {"uint(F(3e9))", 3e9},
        {"int(nan)", 0},
        {"float(U(0xffffff00u))", 0xffffff00},
        {"radians(F(90))", G_PI_2},
        {"degrees(F(1))", 57.29578},
        {"sin(F(1))", 0.84147098},
        {"cos(F(1))", 0.54030231},
        {"tan(F(1))", 1.5574077},
        {"asin(F(0.5))", G_PI / 6},
        {"acos(F(0.5))", G_PI / 3},
        {"atan(F(1))", G_PI_4},
        {"atan(F(1), -1.0)", 3 * G_PI_4},
        {"sinh(F(1))", 1.1752012},
        {"cosh(F(1))", 1.5430806},
        {"tanh(F(1))", 0.76159416},
        {"tanh(F(200))", 1},
        {"asinh(F(1))", 0.88137359},
        {"acosh(F(2))", 1.3169579},
        {"atanh(F(0.5))", 0.54930614},
        {"exp(F(1))", G_E},
        {"log(F(2))", G_LN2},
        {"exp2(F(3))", 8},
        {"log2(F(8))", 3},
        {"pow(F(1.5), 2.0)", 2.25},
        {"pow(F(0), 2.0)", 0},
        {"inversesqrt(F(4))", 0.5},
        {"ldexp(F(3), -2)", 0.75},
        {"frexp(F(12), e)", 0.75},
        {"e", 4},
        {"modf(F(-2.25), f)", -0.25},
        {"f", -2},
        {"packUnorm4x8(vec4(F(1), 0, 0.2, 2))", 0xff3300ff},
        {"packSnorm2x16(vec2(F(-1), 1))", 0x7fff8001},
        {"unpackSnorm4x8(U(0x8000)).y", -1},
        {"unpackUnorm2x16(U(0x33330000)).y", 0.2},
        {"packHalf2x16(vec2(F(1), -2))", 0xc0003c00},
    };
    check(cases, G_N_ELEMENTS(cases));
}

static void vectors_and_matrices(G_GNUC_UNUSED void **state)
{
    static const test_case cases[] = {
        {"length(a)", 3},
        {"distance(a, vec3(4, 6, 2))", 5},
        {"normalize(a).y", 2.0 / 3},
        {"dot(cross(a, vec3(3, 4, 5)), vec3(100, 10, 1))", 208},
        {"a.zxy.y", 1},
        {"reflect(a, vec3(0, 1, 0)).y", -2},
        {"faceforward(a, a, a).x", -1},
        {"refract(vec2(F(0.6), -0.8), vec2(0, 1), 0.5).y", -0.9539392},
        {"refract(vec2(F(0.6), -0.8), vec2(0, 1), 2.0).x", 0},
        {"any(greaterThan(a, vec3(1))) && !all(greaterThan(a, vec3(1)))", 1},
        {"mix(a, vec3(9), lessThan(a, vec3(2))).x", 9},
        {"(m * vec2(1, 10)).z", 52},
        {"(a * m).y", 21},
        {"(m * 2.0)[1].z", 10},
        {"transpose(m)[2].y", 5},
        {"(n * m)[1].x", 13},
        {"outerProduct(a, vec2(3, 7))[1].z", 14},
        {"determinant(n)", 4},
        {"inverse(n)[2].x", -0.5},
        {"inverse(n)[0].y", -4},
        {"determinant(mat4(n) * 2.0)", 64},
        {"inverse(mat4(n))[2].y", 1},
        {"inverse(mat2(F(1), 2, 3, 4))[1].x", 1.5},
    };
    check(cases, G_N_ELEMENTS(cases));
}

static uint32_t float_word(float value)
{
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    return word;
}

/* For each half: its value, and where the floats around the tie with the next half round to. */
static void every_half_converts_exactly(G_GNUC_UNUSED void **state)
{
    g_autoptr(test_simulation) run = test_simulation_new(
        "comp",
        "layout(local_size_x = 256) in; layout(binding = 1) buffer B { uvec4 r[]; };"
        " uint h(uint bits) { return packHalf2x16(vec2(uintBitsToFloat(bits), 0)); }"
        " void main() { float x = unpackHalf2x16(id).x, next = unpackHalf2x16(id + 1).x;"
        " uint tie = floatBitsToUint((x + clamp(next, -65536.0, 65536.0)) / 2);"
        " r[id] = uvec4(floatBitsToUint(x), h(floatBitsToUint(x)), h(tie),"
        "               h(tie - 1) | h(tie + 1) << 16); }",
        256, 1);
    g_autofree void *zeros = g_malloc0((size_t)16 << 16);
    test_simulation_buffer(run, WORKLOAD_STORAGE_BUFFER, 1, zeros, (size_t)16 << 16);
    test_simulation_go(run);
    const uint32_t *r = test_simulation_output(run, "set0.binding1");
    for (uint32_t half = 0; half < 1 << 16; half++, r += 4) {
        bool nan = (half & 0x7fff) > 0x7c00;
        uint32_t wide_nan = (half & 0x8000) << 16 | 0x7f800000 | (half & 0x3ff) << 13;
        assert_int_equal(r[0], nan ? wide_nan : float_word(half_to_float((uint16_t)half)));
        assert_int_equal(r[1], half);
        if ((half & 0x7fff) >= 0x7c00)
            continue;
        assert_int_equal(r[2], half + half % 2);
        assert_int_equal(r[3], half | (half + 1) << 16);
    }
}

/* test_simulation_go compares the paths. Random bits include NaNs, subnormals and huge angles. */
static void every_vector_width_gives_the_same_bits(G_GNUC_UNUSED void **state)
{
    g_autoptr(test_simulation) run = test_simulation_new(
        "comp",
        "layout(local_size_x = 256) in; layout(binding = 1) buffer B { uvec2 r[]; };"
        " uint sum = 0; void mixin(vec4 v) { uvec4 w = floatBitsToUint(v);"
        "  sum = sum * 31 + w.x + 3 * w.y + 5 * w.z + 7 * w.w; }"
        " void main() { uvec2 u = r[id]; float x = uintBitsToFloat(u.x), y = uintBitsToFloat(u.y);"
        " if (id % 3 == 0) x = float(int(u.x)) * 1e-9;"
        " mixin(vec4(sin(x), cos(x), tan(x), atan(x, y))); mixin(vec4(asin(x), acos(x), atan(x), "
        "x));"
        " mixin(vec4(sinh(x), cosh(x), tanh(x), pow(x, y))); mixin(vec4(exp(x), log(x), exp2(x), "
        "log2(x)));"
        " mixin(vec4(asinh(x), acosh(x), atanh(x), sqrt(x))); mixin(vec4(x + y, x * y + x, x / y, "
        "x - y));"
        " mixin(vec4(floor(x), ceil(x), trunc(x), round(x))); mixin(vec4(min(x, y), max(x, y), u));"
        " uint d = max(u.y >> (u.x & 31), 2);"
        " o[id] = sum + uint(x) + 3 * int(x); r[id] = uvec2(u.x / d, int(u.x) / int(d)); }",
        16, 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autofree uint32_t *in = g_new(uint32_t, 8192);
    for (int i = 0; i < 8192; i++)
        in[i] = g_rand_int(random);
    test_simulation_buffer(run, WORKLOAD_STORAGE_BUFFER, 1, in, 8192 * sizeof *in);
    test_simulation_go(run);
    const uint32_t *r = test_simulation_output(run, "set0.binding1");
    for (int i = 0; i < 8192; i += 2) {
        uint32_t divisor = MAX(in[i + 1] >> (in[i] & 31), 2);
        assert_int_equal(r[i], in[i] / divisor);
        assert_int_equal((int32_t)r[i + 1], (int32_t)in[i] / (int32_t)divisor);
    }
}

/* Instructions that GLSL cannot spell. `%x` is 2^-20 and `%n` is -7, both read from a buffer. */
static void instructions_of_other_producers(G_GNUC_UNUSED void **state)
{
    static const char head[] =
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\"\n"
        "OpExecutionMode %main LocalSize 1 1 1 OpDecorate %array ArrayStride 4\n"
        "OpDecorate %block BufferBlock OpMemberDecorate %block 0 Offset 0\n"
        "OpDecorate %o DescriptorSet 0 OpDecorate %o Binding 0\n"
        "%void = OpTypeVoid %function = OpTypeFunction %void %int = OpTypeInt 32 1\n"
        "%float = OpTypeFloat 32 %bool = OpTypeBool %pair = OpTypeVector %int 2\n"
        "%array = OpTypeRuntimeArray %int %block = OpTypeStruct %array\n"
        "%to_block = OpTypePointer Uniform %block %to_int = OpTypePointer Uniform %int\n"
        "%zero = OpConstant %int 0 %one = OpConstant %int 1 %three = OpConstant %int 3\n"
        "%seven = OpConstant %int 7 %tiny = OpConstant %float 0x1p-20\n"
        "%o = OpVariable %to_block Uniform %main = OpFunction %void None %function %l = OpLabel\n"
        "%p = OpAccessChain %to_int %o %zero %zero %z = OpLoad %int %p %n = OpISub %int %z %seven\n"
        "%f = OpConvertSToF %float %z %x = OpFAdd %float %f %tiny %nan = OpFDiv %float %f %f\n";
    static const test_case cases[] = {
        {"%r = OpSRem %int %n %three", -1},
        {"%q = OpQuantizeToF16 %float %x %r = OpBitcast %int %q", 0},
        {"%b = OpFUnordEqual %bool %nan %x %r = OpSelect %int %b %seven %three", 7},
        {"%b = OpFOrdNotEqual %bool %nan %x %r = OpSelect %int %b %seven %three", 3},
        {"%b = OpFUnordLessThan %bool %nan %x %r = OpSelect %int %b %seven %three", 7},
        {"%v = OpCompositeConstruct %pair %one %three %w = OpVectorInsertDynamic %pair %v %n %z"
         " %r = OpVectorExtractDynamic %int %w %z",
         -7},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *source =
            g_strconcat(head, cases[i].expression, " OpStore %p %r OpReturn OpFunctionEnd\n", NULL);
        g_autoptr(test_simulation) run = test_simulation_new("spvasm", source, 1, 1);
        assert_int_equal((int32_t)test_simulation_go(run)[0], (int32_t)cases[i].expected);
    }
}

/* Lane 37 of 64 reports, in subgroups of 32 whose every fourth lane is inactive. */
static void subgroups(G_GNUC_UNUSED void **state)
{
    static const test_case cases[] = {
        {"gl_SubgroupSize + 100 * gl_NumSubgroups", 232},
        {"gl_SubgroupInvocationID + 100 * gl_SubgroupID", 105},
        {"gl_SubgroupLtMask.x", 31},
        {"gl_SubgroupEqMask.x", 32},
        {"gl_SubgroupGtMask.x", 0xffffffc0},
        {"gl_SubgroupGeMask.y", 0},
        {"sum", 1152},
        {"before", 102},
        {"least", 1},
        {"cluster", 37 * 38 * 39},
        {"ballot.x", 0xeeeeeeee},
        {"subgroupBallotBitCount(ballot)", 24},
        {"subgroupBallotExclusiveBitCount(ballot)", 3},
        {"subgroupBallotFindLSB(ballot) + 100 * subgroupBallotFindMSB(ballot)", 3101},
        {"subgroupInverseBallot(ballot) && !subgroupBallotBitExtract(ballot, 4)", 1},
        {"moved.x", 33},
        {"moved.y", 39},
        {"moved.z", 0},
        {"moved.w", 38},
        {"quad.x", 38},
        {"quad.y", 39},
        {"votes.x && !votes.y && votes.z && !votes.w", 1},
        {"wide", 24 * 0x1p40},
    };
    g_autofree char *source = test_cases_source(
        "layout(local_size_x = 64) in; void main() { if (id % 4 == 0) return;"
        " uint sum = subgroupAdd(id), before = subgroupExclusiveAdd(id);"
        " float least = subgroupInclusiveMin(float(id) - 32);"
        " uint cluster = subgroupClusteredMul(id, 4); uvec4 ballot = subgroupBallot(true);"
        " uvec4 moved = uvec4(subgroupBroadcastFirst(id), subgroupShuffleXor(id, 2),"
        "                     subgroupShuffleUp(id, 1), subgroupShuffleDown(id, 1));"
        " uvec2 quad = uvec2(subgroupQuadSwapDiagonal(id), subgroupQuadBroadcast(id, 3));"
        " bvec4 votes = bvec4(subgroupAny(id == 63), subgroupAll(id < 63),"
        "                     subgroupAllEqual(id / 32), subgroupElect());"
        " double wide = subgroupAdd(double(1l << 40)); if (id != 37) return;",
        cases, G_N_ELEMENTS(cases));
    g_autoptr(test_simulation) run = test_simulation_new("comp", source, 1, 1);
    test_cases_check(run, cases, G_N_ELEMENTS(cases));
    assert_true(sim_observes_subgroup(run->module));
}

static void subgroups_of_every_size_end_with_their_workgroup(G_GNUC_UNUSED void **state)
{
    g_autoptr(test_simulation) run = test_simulation_new(
        "comp",
        "layout(local_size_x = 100) in; void main() {"
        " o[id] = subgroupAdd(1) + 1000 * subgroupBallotBitCount(subgroupBallot(true)); }",
        3, 1);
    for (int index = 0; index < IR_PROFILE_WIDTHS; index++) {
        uint32_t size = run->options.subgroup_size = ir_profile_width(index);
        const uint32_t *o = test_simulation_go(run);
        for (uint32_t id = 0; id < 300; id++)
            assert_int_equal(o[id], 1001 * MIN(size, 100 - id % 100 / size * size));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers),
        cmocka_unit_test(other_widths),
        cmocka_unit_test(floats),
        cmocka_unit_test(vectors_and_matrices),
        cmocka_unit_test(every_half_converts_exactly),
        cmocka_unit_test(every_vector_width_gives_the_same_bits),
        cmocka_unit_test(instructions_of_other_producers),
        cmocka_unit_test(subgroups),
        cmocka_unit_test(subgroups_of_every_size_end_with_their_workgroup),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
