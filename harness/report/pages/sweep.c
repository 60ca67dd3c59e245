#include "harness/report/pages/sweep.h"

#include "harness/report/stored.h"

#include <string.h>

/* With more curves than this, only their ends and turns are shown. */
#define MOST_COLUMNS 6

static bool same(const json_t *a, const json_t *b, const char *key)
{
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

static bool on_curve(const GPtrArray *curve, const json_t *row)
{
    return same(curve->pdata[0], row, "gpu") && same(curve->pdata[0], row, "variant");
}

GPtrArray *sweep_curves(const json_t *rows, const char *base)
{
    GPtrArray *curves = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    size_t index;
    json_t *row;
    json_array_foreach(rows, index, row) {
        if (strcmp(json_member_text(row, "status"), "ok") != 0 ||
            strcmp(json_member_text(row, "variant"), base) == 0)
            continue;
        guint place = 0;
        while (place < curves->len && !on_curve(curves->pdata[place], row))
            place++;
        if (place == curves->len)
            g_ptr_array_add(curves, g_ptr_array_new());
        g_ptr_array_add(curves->pdata[place], row);
    }
    return curves;
}

static void add_change(page *report, const json_t *row)
{
    bool unsure = strcmp(json_member_text(row, "verdict"), "inconclusive") == 0;
    page_cell(report, "%s%+.1f%%", unsure ? "~" : "", json_member_number(row, "delta_pct"));
}

static bool starts_gpu(const GPtrArray *curves, guint index)
{
    const GPtrArray *curve = curves->pdata[index],
                    *before = index ? curves->pdata[index - 1] : NULL;
    return !before || !same(curve->pdata[0], before->pdata[0], "gpu");
}

static void add_point(page *report, const GPtrArray *curves, const json_t *point)
{
    page_cell(report, "%g", json_member_number(point, "value"));
    for (guint i = 0; i < curves->len; i++) {
        const GPtrArray *curve = curves->pdata[i];
        const json_t *row = NULL;
        for (guint j = 0; j < curve->len && !row; j++)
            row = same(curve->pdata[j], point, "value") ? curve->pdata[j] : NULL;
        if (!row) {
            page_cells(report, "-", starts_gpu(curves, i) ? "-" : NULL, NULL);
            continue;
        }
        if (starts_gpu(curves, i))
            page_cell(report, "%.1f", json_member_number(row, "base_cost"));
        add_change(report, row);
    }
}

static void add_points(page *report, const GPtrArray *curves, const json_t *rows, const char *name)
{
    g_autoptr(GString) alignment = g_string_new("r");
    for (guint i = 0; i < curves->len; i++)
        g_string_append(alignment, starts_gpu(curves, i) ? "rr" : "r");
    page_gap(report);
    page_table(report, alignment->str);
    page_cell(report, "%s", name);
    for (guint i = 0; i < curves->len; i++) {
        const json_t *row = ((const GPtrArray *)curves->pdata[i])->pdata[0];
        if (starts_gpu(curves, i))
            page_cell(report, "%s (%s)", json_member_text(row, "gpu"),
                      json_member_text(row, "unit"));
        page_cell(report, "%s", json_member_text(row, "variant"));
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (!i || !same(json_array_get(rows, i), json_array_get(rows, i - 1), "value"))
            add_point(report, curves, json_array_get(rows, i));
    }
}

static char *describe_turns(const GPtrArray *curve, const json_t *turns)
{
    GString *text = g_string_new(NULL);
    size_t index;
    json_t *turn;
    json_array_foreach(turns, index, turn) {
        if (!on_curve(curve, turn))
            continue;
        if (!text->len)
            g_string_append(text, json_member_text(turn, "before"));
        bool crosses = json_is_number(json_object_get(turn, "value"));
        g_string_append_printf(text, crosses ? ", %s from about %.3g" : ", %s from %g",
                               json_member_text(turn, "after"),
                               json_member_number(turn, crosses ? "value" : "to"));
    }
    if (!text->len)
        g_string_printf(text, "%s, with no crossover",
                        json_member_text(curve->pdata[0], "verdict"));
    return g_string_free(text, FALSE);
}

static void add_curves(page *report, const GPtrArray *curves, const json_t *swept)
{
    const json_t *gpus = json_object_get(swept, "gpus");
    page_gap(report);
    page_table(report, "lllrrl");
    page_cells(report, "gpu", "basis", "variant", "first", "last", "verdict", NULL);
    for (guint i = 0; i < curves->len; i++) {
        const GPtrArray *curve = curves->pdata[i];
        const json_t *first = curve->pdata[0];
        const json_t *gpu = stored_find_gpu(gpus, json_member_text(first, "gpu"));
        bool modelled = json_member_is(gpu, "meter", "model");
        g_autofree char *turns = describe_turns(curve, json_object_get(swept, "crossovers"));
        page_cell(report, "%s", json_member_text(first, "gpu"));
        page_cell(report, "%s%s", modelled ? "model, " : "",
                  json_member_text(gpu, modelled ? "checked" : "basis"));
        page_cell(report, "%s", json_member_text(first, "variant"));
        add_change(report, first);
        add_change(report, curve->pdata[curve->len - 1]);
        page_cell(report, "%s", turns);
    }
}

static void add_notes(page *report, const json_t *rows)
{
    const json_t *unsupported = NULL;
    bool unsure = false;
    size_t index;
    json_t *row;
    json_array_foreach(rows, index, row) {
        unsure |= strcmp(json_member_text(row, "verdict"), "inconclusive") == 0;
        if (!unsupported && strcmp(json_member_text(row, "status"), "unsupported") == 0)
            unsupported = row;
    }
    if (unsure || unsupported)
        page_gap(report);
    if (unsure)
        page_line(report, "~ marks a change that the meter cannot tell from none.");
    if (unsupported)
        page_line(report, "Unsupported: %s (first on %s at %g)",
                  json_member_text(unsupported, "reason"), json_member_text(unsupported, "gpu"),
                  json_member_number(unsupported, "value"));
}

void sweep_page_add(page *report, const json_t *swept)
{
    const json_t *settings = json_object_get(swept, "settings");
    const json_t *rows = json_object_get(swept, "results");
    const char *name = json_member_text(settings, "swept"),
               *base = json_member_text(settings, "base");
    g_autoptr(GPtrArray) curves = sweep_curves(rows, base);
    page_heading(report, "%s along %s: change in cost against '%s', less is better",
                 json_member_text(json_array_get(rows, 0), "shader"), name, base);
    if (curves->len && curves->len <= MOST_COLUMNS)
        add_points(report, curves, rows, name);
    if (curves->len)
        add_curves(report, curves, swept);
    add_notes(report, rows);
}
