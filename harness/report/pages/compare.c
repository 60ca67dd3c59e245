#include "harness/report/pages/compare.h"

#include "harness/report/shard.h"
#include "harness/report/summary.h"

#include <math.h>
#include <string.h>

enum {
    EXTREMES_SHOWN = 3,
    REASONS_SHOWN = 3,
};

typedef struct {
    unsigned shaders, ok, priced, unsupported, errors, synthetic, branching, differ, unchecked,
        too_small;
    double coverage; /* summed over those that branch */
} census;

/* Counts the shader whose rows start at `first`, and returns where the next one's do. */
static guint count_shader(const results *found, guint first, census *totals)
{
    const result_row *ok = NULL;
    bool error = false, differs = false, unchecked = false, too_small = false;
    guint end = first;
    for (; end < found->rows->len &&
           result_same_shader(results_row(found, first), results_row(found, end));
         end++) {
        const result_row *row = results_row(found, end);
        too_small |= row->too_small;
        ok = !ok && result_is_ok(row) ? row : ok;
        error |= row->outcome == RESULT_ERROR;
        differs |= row->differs;
        unchecked |= row->unchecked;
    }
    totals->shaders++;
    totals->errors += error;
    totals->unsupported += !ok && !error;
    totals->ok += ok && !error;
    totals->priced += ok != NULL;
    totals->differ += differs;
    totals->unchecked += unchecked;
    totals->too_small += too_small;
    totals->synthetic += ok && g_strcmp0(ok->workload, "file") != 0;
    if (ok && ok->has_branch && !isnan(ok->coverage)) {
        totals->branching++;
        totals->coverage += ok->coverage;
    }
    return end;
}

static void add_gpu_row(page *report, const json_t *gpu, const GArray *summaries, bool inconclusive)
{
    bool modelled = strcmp(json_member_text(gpu, "meter"), "model") == 0;
    page_cell(report, "%s", json_member_text(gpu, "gpu"));
    page_cell(report, "%s%s", modelled ? "model, " : "",
              json_member_text(gpu, modelled ? "checked" : "basis"));
    for (guint i = 0; i < summaries->len; i++) {
        const summary *totals = &g_array_index(summaries, summary, i);
        if (strcmp(totals->gpu, json_member_text(gpu, "gpu")) != 0)
            continue;
        page_cell(report, "%u", totals->outcomes[RESULT_HELPED]);
        page_cell(report, "%u", totals->outcomes[RESULT_HURT]);
        if (inconclusive)
            page_cell(report, "%u", totals->outcomes[RESULT_INCONCLUSIVE]);
        if (totals->headroom)
            page_cell(report, "headroom %+.2f%%", summary_delta_pct(totals));
        else
            page_cell_change(report, summary_delta_pct(totals));
    }
}

static void add_gpu_table(page *report, const results *found)
{
    g_autoptr(GArray) summaries = summary_compute(found);
    g_autoptr(GPtrArray) variants = g_ptr_array_new();
    bool inconclusive = false;
    for (guint i = 0; i < summaries->len; i++) {
        const summary *totals = &g_array_index(summaries, summary, i);
        inconclusive |= totals->outcomes[RESULT_INCONCLUSIVE] > 0;
        if (!g_ptr_array_find(variants, totals->variant, NULL))
            g_ptr_array_add(variants, (gpointer)totals->variant);
    }
    g_autoptr(GString) alignment = g_string_new("ll");
    for (guint i = 0; i < variants->len; i++)
        g_string_append(alignment, inconclusive ? "rrrr" : "rrr");
    page_gap(report);
    page_table(report, alignment->str);
    page_cells(report, "gpu", "basis", NULL);
    for (guint i = 0; i < variants->len; i++) {
        page_cell(report, "%s: helped", (const char *)variants->pdata[i]);
        page_cells(report, "hurt", inconclusive ? "unclear" : "mean", inconclusive ? "mean" : NULL,
                   NULL);
    }
    for (size_t i = 0; i < json_array_size(found->gpus); i++)
        add_gpu_row(report, json_array_get(found->gpus, i), summaries, inconclusive);
    g_autoptr(json_t) totals = summary_json(summaries);
    summary_page_add(report, totals);
}

/* The row of that outcome with the largest change, among shaders that are not yet `shown`. */
static const result_row *find_extreme(const results *found, result_outcome outcome,
                                      GPtrArray *shown, bool per_shader)
{
    const result_row *best = NULL;
    double sign = outcome == RESULT_HELPED ? -1 : 1;
    for (guint i = 0; i < found->rows->len; i++) {
        const result_row *row = results_row(found, i);
        if (row->outcome != outcome || row->differs ||
            (best && sign * row->cost / row->base_cost <= sign * best->cost / best->base_cost))
            continue;
        bool repeat = false;
        for (guint j = 0; j < shown->len; j++)
            repeat |=
                per_shader ? result_same_shader(row, shown->pdata[j]) : row == shown->pdata[j];
        best = repeat ? best : row;
    }
    return best;
}

static void add_extremes(page *report, const results *found, bool per_shader)
{
    bool started = false;
    for (result_outcome outcome = RESULT_HELPED; outcome <= RESULT_HURT; outcome++) {
        g_autoptr(GPtrArray) shown = g_ptr_array_new();
        const result_row *row;
        while (shown->len < EXTREMES_SHOWN &&
               (row = find_extreme(found, outcome, shown, per_shader))) {
            if (!started) {
                page_gap(report);
                page_table(report, "lrllll");
                page_cells(report, "largest", "change", "shader", "gpu", "variant", "cost", NULL);
            }
            started = true;
            g_ptr_array_add(shown, (gpointer)row);
            page_cell(report, outcome == RESULT_HURT ? "loss" : row->headroom ? "headroom" : "win");
            page_cell_change(report, 100 * (row->cost / row->base_cost - 1));
            bool named = row->entry && strcmp(row->entry, "main") != 0;
            page_cell(report, "%s%s%s", row->shader, named ? ":" : "", named ? row->entry : "");
            page_cells(report, row->gpu, row->variant, NULL);
            page_cell(report, "%.1f -> %.1f", row->base_cost, row->cost);
        }
    }
}

static void add_unsupported(page *report, const results *found)
{
    g_autoptr(GPtrArray) reasons = g_ptr_array_new();
    for (guint i = 0; i < found->rows->len && reasons->len <= REASONS_SHOWN; i++) {
        const result_row *row = results_row(found, i);
        if (row->outcome != RESULT_UNSUPPORTED || g_ptr_array_find(reasons, row->reason, NULL))
            continue;
        g_ptr_array_add(reasons, (gpointer)row->reason);
        if (reasons->len > REASONS_SHOWN)
            page_line(report, "Unsupported: more; --json gives every reason.");
        else
            page_line(report, "Unsupported: %s (first in %s on %s)", row->reason, row->shader,
                      row->gpu);
    }
}

static void add_devices(page *report, const results *found)
{
    size_t i;
    const json_t *gpu;
    json_array_foreach(found->gpus, i, gpu) {
        if (!json_member_is(gpu, "meter", "vulkan"))
            continue;
        const char *model = json_member_text(gpu, "model");
        page_line(report, "%s is %s, driver %s%s%s.", json_member_text(gpu, "gpu"),
                  json_member_text(gpu, "device"), json_member_text(gpu, "driver_version"),
                  *model ? "; 'mesa' uses Mesa's settings for " : "", model);
    }
}

/* What each variant's passes say of themselves, and how far its outputs were from the base's. */
static void add_variant_notes(page *report, const results *found)
{
    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const result_row *worst = NULL;
    for (guint i = 0; i < found->rows->len; i++) {
        const result_row *row = results_row(found, i);
        if (row->largest_error > (worst ? worst->largest_error : 0))
            worst = row;
        g_auto(GStrv) lines = row->note ? g_strsplit(row->note, "\n", -1) : NULL;
        for (char **line = lines; line && *line; line++) {
            if (g_hash_table_add(said, g_strdup(*line)))
                page_line(report, "%s", *line);
        }
    }
    if (worst)
        page_line(report, "Largest output error: %.3g, from '%s' in %s.", worst->largest_error,
                  worst->variant, worst->shader);
}

static void add_notes(page *report, const results *found, const census *totals)
{
    g_autofree char *shards = shard_describe(found);
    page_gap(report);
    if (shards)
        page_line(report, "This is only %s; 'wavecost report' merges the shards of a run.", shards);
    add_devices(report, found);
    if (totals->too_small)
        page_line(report,
                  "Too small to fill the device: %u of the shaders. Launching is much of their "
                  "time; raise --invocations.",
                  totals->too_small);
    if (totals->branching)
        page_line(report,
                  "Data: wholly or partly synthetic for %u of %u; it reached %.0f%% of the blocks "
                  "of the %u that branch.",
                  totals->synthetic, totals->priced, 100 * totals->coverage / totals->branching,
                  totals->branching);
    bool headroom = false;
    for (guint i = 0; i < found->rows->len; i++)
        headroom |= results_row(found, i)->headroom;
    if (headroom)
        page_line(report, "Headroom, not proof: the model that chose these branches also judged "
                          "them. Check on a device.");
    add_variant_notes(report, found);
    if (totals->differ)
        page_line(report, "Outputs CHANGED in %u of the shaders.", totals->differ);
    if (totals->unchecked)
        page_line(report, "Outputs could not be checked in %u of the shaders; --json says why.",
                  totals->unchecked);
    add_unsupported(report, found);
}

void compare_page_add(page *report, const results *found)
{
    census totals = {0};
    for (guint i = 0; i < found->rows->len;)
        i = count_shader(found, i, &totals);
    page_heading(report,
                 "%u shader%s (%u ok, %u unsupported, %u in error): change in cost against '%s', "
                 "less is better",
                 totals.shaders, totals.shaders == 1 ? "" : "s", totals.ok, totals.unsupported,
                 totals.errors, json_string_value(json_object_get(found->settings, "base")));
    if (totals.priced || totals.errors < totals.shaders)
        add_gpu_table(report, found);
    add_extremes(report, found, totals.shaders > 1);
    add_notes(report, found, &totals);
}
