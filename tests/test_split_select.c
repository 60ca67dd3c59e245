#include "tests/support/passes.h"

#define LEFT(op, body) AFTER("split-select", op, body)

static void a_condition_of_several_components_is_split(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT(SpvOpSelect, "color = mix(a, b, lessThan(a, b));"), 4);
    assert_int_equal(LEFT(SpvOpSelect, "color.xyz = mix(a.xyz, b.xyz, bvec4(c, d, !c, d).xyz);"),
                     3);
    assert_int_equal(LEFT(SpvOpSelect, "color.xyz = mix(a.xyz, b.xyz, lessThan(a, b).yyx);"), 3);
}

static void one_condition_stays_whole(G_GNUC_UNUSED void **state)
{
    assert_int_equal(LEFT(SpvOpSelect, "color.xyz = mix(a.xyz, b.xyz, lessThan(a, b).yyy);"), 1);
    assert_int_equal(LEFT(SpvOpSelect, "color = mix(a, b, bvec4(c));"), 1);
    assert_int_equal(LEFT(SpvOpSelect, "x = mix(x, b.x, c);"), 1);
    assert_int_equal(AFTER("flatten,split-select", SpvOpSelect, "if (c) color = a;"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_condition_of_several_components_is_split),
        cmocka_unit_test(one_condition_stays_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
