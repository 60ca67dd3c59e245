#include "tests/support/command.h"

#include <string.h>
#include <sys/wait.h>

test_run *test_run_list(const char *const *arguments)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, g_getenv("WAVECOST") ? g_getenv("WAVECOST") : "./wavecost");
    g_strv_builder_addv(words, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    test_run *run = g_new0(test_run, 1);
    g_autoptr(GError) error = NULL;
    int status = 0;
    g_spawn_sync(NULL, argv, NULL, 0, NULL, NULL, &run->out, &run->err, &status, &error);
    test_no_error(error);
    if (!WIFEXITED(status) || strstr(run->err, "Sanitizer") || strstr(run->err, "runtime error"))
        fail_msg("wavecost crashed: %s", run->err);
    run->status = WEXITSTATUS(status);
    return run;
}

void test_run_free(test_run *run)
{
    g_free(run->out);
    g_free(run->err);
    g_free(run);
}

json_t *test_json(const test_run *run, int status)
{
    if (run->status != status)
        fail_msg("exit status %d, not %d: %s", run->status, status, run->err);
    json_t *json = json_loads(run->out, 0, NULL);
    assert_non_null(json);
    return json;
}

void test_refused(test_run *run, const char *part)
{
    test_contains(run->err, part);
    assert_int_equal(run->status, 2);
    assert_string_equal(run->err + strcspn(run->err, "\n"), "\n");
    test_run_free(run);
}

json_t *test_row(const json_t *report, const char *table, ...)
{
    size_t i;
    json_t *row;
    json_array_foreach(json_object_get(report, table), i, row) {
        bool matches = true;
        va_list pairs;
        va_start(pairs, table);
        for (const char *key; (key = va_arg(pairs, const char *));)
            matches &= g_strcmp0(va_arg(pairs, const char *),
                                 json_string_value(json_object_get(row, key))) == 0;
        va_end(pairs);
        if (matches)
            return row;
    }
    fail_msg("no such row in \"%s\"", table);
    return NULL;
}

const char *test_text(const json_t *row, const char *key)
{
    if (!json_is_string(json_object_get(row, key)))
        fail_msg("\"%s\" is no string in %s", key, json_line(row));
    return json_string_value(json_object_get(row, key));
}

double test_number(const json_t *row, const char *key)
{
    if (!json_is_number(json_object_get(row, key)))
        fail_msg("\"%s\" is no number in %s", key, json_line(row));
    return json_number_value(json_object_get(row, key));
}
