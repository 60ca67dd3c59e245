#include "harness/report/pages/gate.h"

#include "harness/report/summary.h"

#include <math.h>

enum {
    FAILURES_SHOWN = 30,
    OTHERS_SHOWN = 10,
};

static char *shader_title(const json_t *row)
{
    bool named = *json_member_text(row, "entry") && !json_member_is(row, "entry", "main");
    bool staged = *json_member_text(row, "stage") &&
                  g_str_has_suffix(json_member_text(row, "shader"), ".shader_test");
    return g_strconcat(json_member_text(row, "shader"), named ? ":" : "",
                       named ? json_member_text(row, "entry") : "", staged ? ":" : "",
                       staged ? json_member_text(row, "stage") : "", NULL);
}

/* The first change of each kind in each shader, with the count of its other rows as "others". */
static json_t *group_changes(const json_t *changes)
{
    json_t *groups = json_array();
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t i;
    json_t *change;
    json_array_foreach(changes, i, change) {
        g_autofree char *title = shader_title(change);
        g_autofree char *key = g_strconcat(json_member_text(change, "kind"), " ", title, NULL);
        json_t *others = json_object_get(g_hash_table_lookup(by_key, key), "others");
        if (others) {
            json_integer_set(others, json_integer_value(others) + 1);
            continue;
        }
        json_t *group = json_copy(change);
        json_object_set_new(group, "others", json_integer(0));
        json_array_append_new(groups, group);
        g_hash_table_insert(by_key, g_steal_pointer(&key), group);
    }
    return groups;
}

static void add_detail(page *report, const json_t *change)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!isnan(json_member_number(change, "before")))
        g_string_append_printf(
            text, "%.10g -> %.10g %s", round(100 * json_member_number(change, "before")) / 100,
            round(100 * json_member_number(change, "after")) / 100,
            json_member_text(change, *json_member_text(change, "unit") ? "unit" : "kind"));
    const json_t *interval = json_object_get(change, "interval_pct");
    if (json_is_array(interval))
        g_string_append_printf(text, " (%+.1f%% to %+.1f%%)",
                               json_number_value(json_array_get(interval, 0)),
                               json_number_value(json_array_get(interval, 1)));
    if (*json_member_text(change, "reason"))
        g_string_append_printf(text, "%s%s", text->len ? "; " : "",
                               json_member_text(change, "reason"));
    if (json_member_number(change, "others") > 0)
        g_string_append_printf(text, "; and %.0f more of its rows",
                               json_member_number(change, "others"));
    page_cell(report, "%s", text->str);
}

static void add_rest(page *report, size_t count, size_t shown)
{
    if (count > shown)
        page_line(report, "And %zu more; --json lists them.", count - shown);
}

/* With too many to show, one shader's rows must not hide another's. */
static void add_changes(page *report, const char *title, json_t *changes, size_t shown)
{
    g_autoptr(json_t) rows =
        json_array_size(changes) > shown ? group_changes(changes) : json_incref(changes);
    if (!json_array_size(rows))
        return;
    page_gap(report);
    page_table(report, "lllrl");
    page_cells(report, title, "gpu", "variant", "change", "detail", NULL);
    for (size_t i = 0; i < MIN(json_array_size(rows), shown); i++) {
        const json_t *change = json_array_get(rows, i);
        g_autofree char *shader = shader_title(change);
        page_cells(report, shader, json_member_text(change, "gpu"),
                   json_member_text(change, "variant"), NULL);
        page_cell_change(report, json_member_number(change, "delta_pct"));
        add_detail(report, change);
    }
    add_rest(report, json_array_size(rows), shown);
}

static void add_flagged(page *report, const json_t *flagged)
{
    g_autoptr(json_t) groups = group_changes(flagged);
    for (size_t i = 0; i < MIN(json_array_size(groups), OTHERS_SHOWN); i++) {
        const json_t *change = json_array_get(groups, i);
        g_autofree char *shader = shader_title(change);
        page_line(report, "Check %s: %s.", shader, json_member_text(change, "reason"));
    }
    add_rest(report, json_array_size(groups), OTHERS_SHOWN);
}

static void add_shaders(page *report, const char *title, const json_t *shaders)
{
    size_t count = json_array_size(shaders);
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < MIN(count, FAILURES_SHOWN); i++) {
        const json_t *row = json_array_get(shaders, i);
        g_autofree char *shader = shader_title(row);
        g_string_append_printf(names, "%s%s", i ? ", " : "", shader);
        if (!json_member_is(row, "status", "ok"))
            g_string_append_printf(names, " (%s)", json_member_text(row, "status"));
    }
    if (count)
        page_line(report, "%s (%zu): %s", title, count, names->str);
    add_rest(report, count, FAILURES_SHOWN);
}

static void add_basis(page *report, const json_t *gpus)
{
    size_t modelled = 0;
    for (size_t i = 0; i < json_array_size(gpus); i++)
        modelled += json_member_is(json_array_get(gpus, i), "meter", "model");
    if (modelled)
        page_line(report, "Cycles are modelled, per 64 invocations, not measured.");
}

static void add_advice(page *report, const json_t *judged)
{
    const json_t *verdict = json_object_get(judged, "gate");
    if (json_member_is(json_array_get(json_object_get(judged, "failures"), 0), "kind", "outputs"))
        page_line(report, "Changed outputs fail the gate whatever the baseline says.");
    page_line(report,
              "To accept the new figures, copy %s over %s and commit it. If the baseline "
              "is made from the base branch, merging accepts them.",
              json_member_text(verdict, "new"), json_member_text(verdict, "baseline"));
}

void gate_page_add(page *report, const json_t *judged)
{
    const json_t *verdict = json_object_get(judged, "gate");
    double failures = json_member_number(verdict, "failures");
    page_heading(report,
                 "wavecost gate %s: %.0f regression%s, %.0f improved, in %.0f rows; threshold %g%%",
                 json_is_true(json_object_get(verdict, "passed")) ? "passed" : "FAILED", failures,
                 failures == 1 ? "" : "s", json_member_number(verdict, "improvements"),
                 json_member_number(verdict, "compared"),
                 json_member_number(json_object_get(verdict, "thresholds_pct"), "cost"));
    add_changes(report, "worse", json_object_get(judged, "failures"), FAILURES_SHOWN);
    add_changes(report, "better", json_object_get(judged, "improvements"), OTHERS_SHOWN);
    summary_page_add(report, json_object_get(judged, "summary"));
    page_gap(report);
    add_shaders(report, "Added", json_object_get(judged, "added"));
    add_shaders(report, "Removed", json_object_get(judged, "removed"));
    add_flagged(report, json_object_get(judged, "flagged"));
    size_t i;
    const json_t *note;
    json_array_foreach(json_object_get(judged, "notes"), i, note)
        page_line(report, "%s", json_is_string(note) ? json_string_value(note) : "");
    add_basis(report, json_object_get(judged, "gpus"));
    if (failures > 0 || json_member_number(verdict, "improvements") > 0 ||
        json_array_size(json_object_get(judged, "added")) ||
        json_array_size(json_object_get(judged, "removed")))
        add_advice(report, judged);
}
