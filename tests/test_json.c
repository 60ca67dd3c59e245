#include "base/json.h"
#include "tests/support/shader.h"

#include <math.h>

static void expect_as_jansson(json_t *owned)
{
    g_autoptr(json_t) value = owned;
    g_autofree char *ours = json_line(value);
    g_autofree char *theirs = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(14));
    assert_string_equal(ours, theirs);
}

static void numbers_are_written_as_jansson_writes_them(G_GNUC_UNUSED void **unused)
{
    const double edges[] = {0, -0.0, 0.0001, 0.00009, 999999999.9999, 1e9, 1e14, 1e300, 5e-324};
    for (size_t i = 0; i < G_N_ELEMENTS(edges); i++)
        expect_as_jansson(json_real(edges[i]));
    expect_as_jansson(json_pack("{s:I, s:I, s:i}", "a", INT64_MAX, "b", INT64_MIN, "c", 0));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        double value =
            g_rand_double_range(random, -1, 1) * pow(10, g_rand_int_range(random, -6, 13));
        expect_as_jansson(json_rounded(value, i % 10));
        expect_as_jansson(json_integer((json_int_t)value));
    }
}

static void texts_and_containers_are_too(G_GNUC_UNUSED void **unused)
{
    for (int byte = 1; byte < 256; byte++) {
        g_autofree char *bytes = g_strdup_printf("caf\u00e9 %c/\u2028", byte);
        g_autoptr(json_t) text = json_text(bytes);
        expect_as_jansson(json_pack("{s:O, s:{}, s:{s:[i, n], s:b, s:b}}", json_string_value(text),
                                    text, "empty", "inner", "list", 1, "yes", 1, "no", 0));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_written_as_jansson_writes_them),
        cmocka_unit_test(texts_and_containers_are_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
