#include "harness/report/results.h"

#include "harness/report/summary.h"

#include <math.h>
#include <string.h>

results *results_new(json_t *settings)
{
    results *found = g_new(results, 1);
    found->settings = settings;
    found->gpus = json_array();
    found->rows = g_array_new(FALSE, FALSE, sizeof(result_row));
    found->strings = g_string_chunk_new(1 << 20);
    return found;
}

void results_free(results *found)
{
    if (!found)
        return;
    json_decref(found->settings);
    json_decref(found->gpus);
    g_array_unref(found->rows);
    g_string_chunk_free(found->strings);
    g_free(found);
}

static const char *shared_text(results *found, const json_t *row, const char *key)
{
    const char *text = json_string_value(json_object_get(row, key));
    return text ? g_string_chunk_insert_const(found->strings, text) : NULL;
}

static bool says(const json_t *row, const char *key, const char *value)
{
    return g_strcmp0(json_string_value(json_object_get(row, key)), value) == 0;
}

static double number(const json_t *row, const char *key)
{
    const json_t *value = json_object_get(row, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static result_outcome outcome_of(const json_t *row)
{
    const char *key = says(row, "status", "ok") ? "verdict" : "status";
    result_outcome outcome = RESULT_HELPED;
    while (outcome < RESULT_ERROR && !says(row, key, result_outcome_name(outcome)))
        outcome++;
    return outcome;
}

const char *result_outcome_name(result_outcome outcome)
{
    static const char *const names[] = {"helped",       "hurt",        "unchanged",
                                        "inconclusive", "unsupported", "error"};
    return names[outcome];
}

void results_add_line(results *found, const char *line)
{
    g_autoptr(json_t) json = json_loads(line, 0, NULL);
    result_row row = {
        .json = g_string_chunk_insert(found->strings, line),
        .shader = shared_text(found, json, "shader"),
        .entry = shared_text(found, json, "entry"),
        .stage = shared_text(found, json, "stage"),
        .gpu = shared_text(found, json, "gpu"),
        .variant = shared_text(found, json, "variant"),
        .reason =
            shared_text(found, json, says(json, "status", "ok") ? "outputs_reason" : "reason"),
        .workload = shared_text(found, json, "workload"),
        .cost = number(json, "cost"),
        .base_cost = number(json, "base_cost"),
        .coverage = number(json, "coverage"),
        .outcome = outcome_of(json),
        .differs = says(json, "outputs", "differ"),
        .unchecked = says(json, "outputs", "unchecked"),
        .has_branch = number(json, "branches") > 0,
    };
    g_array_append_val(found->rows, row);
}

bool results_is_base(const results *found, const result_row *row)
{
    return says(found->settings, "base", row->variant);
}

bool result_same_shader(const result_row *a, const result_row *b)
{
    return a->shader == b->shader && a->entry == b->entry && a->stage == b->stage;
}

static void write_member(FILE *stream, const char *key, const json_t *value)
{
    fprintf(stream, ",\n  \"%s\": ", key);
    if (!json_array_size(value)) {
        g_autofree char *line = json_line(value);
        fputs(line, stream);
        return;
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        g_autofree char *line = json_line(json_array_get(value, i));
        fprintf(stream, "%s\n    %s", i ? "," : "[", line);
    }
    fputs("\n  ]", stream);
}

static void write_start(FILE *stream)
{
    fprintf(stream, "{\n  \"format\": \"%s\", \"version\": %d", RESULTS_FORMAT, RESULTS_VERSION);
}

void results_write_json(FILE *stream, const void *found)
{
    const results *all = found;
    write_start(stream);
    write_member(stream, "settings", all->settings);
    write_member(stream, "gpus", all->gpus);
    fputs(",\n  \"results\": [", stream);
    for (guint i = 0; i < all->rows->len; i++)
        fprintf(stream, "%s\n    %s", i ? "," : "", results_row(all, i)->json);
    fputs("\n  ]", stream);
    g_autoptr(GArray) summaries = summary_compute(all);
    g_autoptr(json_t) rows = summary_json(summaries);
    write_member(stream, "summary", rows);
    fputs("\n}\n", stream);
}

void results_write_object(FILE *stream, const void *object)
{
    write_start(stream);
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value)
        write_member(stream, key, value);
    fputs("\n}\n", stream);
}
