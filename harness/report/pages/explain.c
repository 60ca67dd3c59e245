#include "harness/report/pages/explain.h"

#include "harness/report/stored.h"

#include <math.h>

static void add_title(page *report, const json_t *row)
{
    g_autofree char *place = json_member_string(row, "file")
                                 ? g_strdup_printf("%s:%.0f: ", json_member_string(row, "file"),
                                                   json_member_number(row, "line"))
                                 : g_strdup("");
    page_heading(report, "Branch %.0f: %s%s (%s)", json_member_number(row, "id"), place,
                 json_member_string(row, "kind"), json_member_string(row, "condition"));

    g_autoptr(GString) facts =
        g_string_new(json_is_true(json_object_get(row, "uniform")) ? "Uniform" : "May diverge");
    if (isnan(json_member_number(row, "divergent_share")))
        g_string_append(facts, "; never reached");
    if (!isnan(json_member_number(row, "taken_share")))
        g_string_append_printf(facts, "; true in %.0f%% of lanes",
                               100 * json_member_number(row, "taken_share"));
    if (json_is_true(json_object_get(row, "assumed")))
        g_string_append(facts, " (assumed, as is the divergence)");
    if (g_strcmp0(json_member_string(row, "written_hint"), "none") != 0)
        g_string_append_printf(facts, "; marked %s", json_member_string(row, "written_hint"));
    if (json_member_number(row, "copies") > 1)
        g_string_append_printf(facts, "; %.0f inlined copies, together",
                               json_member_number(row, "copies"));
    if (json_member_number(row, "inner_branches") > 0)
        g_string_append_printf(facts, "; flattened with the %.0f inside it",
                               json_member_number(row, "inner_branches"));
    page_line(report, "%s.", facts->str);
}

static void add_costs(page *report, const json_t *row, const char *checked)
{
    page_cells(report, json_member_string(row, "gpu"), checked, NULL);
    /* Two waves that share a thread control diverge as one. */
    bool paired =
        json_member_number(row, "divergence_width") > json_member_number(row, "wave_size");
    page_cell(report, "%s%.0f", paired ? "2x" : "", json_member_number(row, "wave_size"));
    page_cell(report, "%.0f%%", 100 * json_member_number(row, "divergent_share"));
    page_cell(report, "%s", json_member_string(row, "bound") ?: "-");
    page_cell(report, "%.1f", json_member_number(row, "keep_cost"));
    if (isnan(json_member_number(row, "flatten_cost"))) {
        page_cells(report, "-", "-", "-", json_member_string(row, "reason"), "-", "-", NULL);
        return;
    }
    page_cell(report, "%.1f", json_member_number(row, "flatten_cost"));
    page_cell_change(
        report,
        100 * (json_member_number(row, "flatten_cost") / json_member_number(row, "keep_cost") - 1));
    double break_even = json_member_number(row, "break_even");
    if (break_even > 0)
        page_cell(report, "above %.0f%%", 100 * break_even);
    else
        page_cell(report, break_even == 0 ? "always" : "never");
    bool tie = json_member_number(row, "flatten_cost") == json_member_number(row, "keep_cost");
    page_cell(report, "%s%s", json_member_string(row, "advice") ?: "-", tie ? " (a tie)" : "");
    page_cell(report, "%s", json_member_string(row, "mesa") ?: "-");
    if (json_is_true(json_object_get(row, "hint_ignored")))
        page_cell(report, "Mesa would ignore %s", json_member_string(row, "hint"));
    else
        page_cell(report, "%s", json_member_string(row, "hint") ?: "-");
}

/* Without a choice to make, all that matters is how it diverged at each width. */
static void add_divergence(page *report, const json_t *rows, size_t first, size_t end)
{
    g_autoptr(GString) shares = g_string_new(NULL);
    for (int width = 2; width <= 128; width *= 2) {
        size_t i = first;
        while (i < end && json_member_number(json_array_get(rows, i), "divergence_width") != width)
            i++;
        double share =
            i < end ? json_member_number(json_array_get(rows, i), "divergent_share") : NAN;
        if (!isnan(share))
            g_string_append_printf(shares, "%s%.0f%% at %d lanes", shares->len ? ", " : "",
                                   100 * share, width);
    }
    if (shares->len && !json_is_true(json_object_get(json_array_get(rows, first), "uniform")))
        page_line(report, "Divergent waves: %s.", shares->str);
    page_line(report, "No choice to price: %s.",
              json_member_string(json_array_get(rows, first), "reason"));
}

static void add_branch(page *report, const json_t *explained, size_t first, size_t end)
{
    const json_t *rows = json_object_get(explained, "branches");
    bool priced = false;
    for (size_t i = first; i < end; i++)
        priced |= !json_member_string(json_array_get(rows, i), "reason");
    add_title(report, json_array_get(rows, first));
    if (!priced) {
        add_divergence(report, rows, first, end);
        return;
    }
    page_table(report, "llrrlrrrllll");
    page_cells(report, "gpu", "model", "wave", "divergent", "bound", "keep", "flatten", "change",
               "flatten wins", "advice", "Mesa 26.1", "hint to write", NULL);
    for (size_t i = first; i < end; i++) {
        const json_t *row = json_array_get(rows, i);
        const json_t *gpu =
            stored_find_gpu(json_object_get(explained, "gpus"), json_member_text(row, "gpu"));
        add_costs(report, row, json_member_text(gpu, "checked"));
    }
}

static void add_survival(page *report, const json_t *rows)
{
    bool started = false;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i), *survived = json_object_get(row, "survived");
        if (!survived)
            continue;
        if (!started) {
            page_heading(report,
                         "What the compilers do. The cycles above are from the model of each "
                         "one's generation");
            page_table(report, "rllrr");
            page_cells(report, "branch", "compiler", "left to the driver", "instructions: kept",
                       "flattened", NULL);
        }
        started = true;
        page_cell(report, "%.0f", json_member_number(row, "id"));
        page_cells(report, json_member_string(row, "gpu"),
                   json_is_null(survived)   ? "unknown"
                   : json_is_true(survived) ? "survives"
                                            : "removed",
                   NULL);
        page_cell(report, "%.0f", json_member_number(row, "keep_instructions"));
        if (isnan(json_member_number(row, "flatten_instructions")))
            page_cell(report, "-");
        else
            page_cell(report, "%.0f", json_member_number(row, "flatten_instructions"));
    }
}

void explain_page_add(page *report, const json_t *explained)
{
    const json_t *rows = json_object_get(explained, "branches");
    page_heading(report, "%s (%s): modelled cycles per 64 invocations, for the whole shader",
                 json_member_string(explained, "shader"), json_member_string(explained, "stage"));
    page_line(report, "Data: %s; it reached %.0f%% of the blocks.",
              json_member_string(explained, "workload"),
              100 * json_member_number(explained, "coverage"));
    size_t i;
    const json_t *skipped;
    json_array_foreach(json_object_get(explained, "unsupported"), i, skipped)
        page_line(report, "Unsupported on %s: %s", json_member_string(skipped, "gpu"),
                  json_member_string(skipped, "reason"));
    if (!json_array_size(rows))
        page_line(report, "It has no branches.");
    for (size_t first = 0, end = 0; first < json_array_size(rows); first = end) {
        end++;
        while (json_member_number(json_array_get(rows, end), "id") ==
               json_member_number(json_array_get(rows, first), "id"))
            end++;
        add_branch(report, explained, first, end);
    }
    add_survival(report, rows);
}
