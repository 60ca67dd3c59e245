/* Running the program as a user does. The WAVECOST environment variable names it. */
#pragma once

#include "base/json.h"
#include "tests/support/shader.h"

typedef struct {
    int status;
    char *out, *err;
} test_run;

test_run *test_run_list(const char *const *arguments);
#define test_wavecost(...) test_run_list((const char *[]){__VA_ARGS__, NULL})
void test_run_free(test_run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(test_run, test_run_free)

/* Fails the test unless the run ended with `status`. Returns its standard output as JSON. */
json_t *test_json(const test_run *run, int status);
/* Fails the test unless the run ended with status 2 and one line of error that holds `part`.
 * Frees the run. */
void test_refused(test_run *run, const char *part);

/* The first row of report[table] in which each key has that string; the pairs end in NULL. */
json_t *test_row(const json_t *report, const char *table, ...) G_GNUC_NULL_TERMINATED;
const char *test_text(const json_t *row, const char *key);
double test_number(const json_t *row, const char *key);
