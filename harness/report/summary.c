#include "harness/report/summary.h"

#include <math.h>

/* Rows repeat their order for every shader, so the search starts at the last match. */
static summary *find_summary(GArray *summaries, const result_row *row, guint *position)
{
    for (guint tried = 0; tried < summaries->len; tried++) {
        *position = (*position + 1) % summaries->len;
        summary *totals = &g_array_index(summaries, summary, *position);
        if (totals->gpu == row->gpu && totals->variant == row->variant)
            return totals;
    }
    *position = summaries->len;
    g_array_append_vals(summaries, &(summary){.gpu = row->gpu, .variant = row->variant}, 1);
    return &g_array_index(summaries, summary, *position);
}

GArray *summary_compute(const results *found)
{
    GArray *summaries = g_array_new(FALSE, FALSE, sizeof(summary));
    guint position = 0;
    for (guint i = 0; i < found->rows->len; i++) {
        const result_row *row = results_row(found, i);
        if (results_is_base(found, row))
            continue;
        summary *totals = find_summary(summaries, row, &position);
        totals->outcomes[row->outcome]++;
        totals->differ += row->differs;
        totals->unchecked += row->unchecked;
        if (!result_is_ok(row))
            continue;
        /* A shader that costs nothing either way is unchanged; a ratio with one zero has no log. */
        if (row->cost > 0 && row->base_cost > 0)
            totals->log_sum += log(row->cost / row->base_cost);
        totals->ratios += (row->cost > 0) == (row->base_cost > 0);
    }
    return summaries;
}

double summary_delta_pct(const summary *totals)
{
    return totals->ratios ? 100 * expm1(totals->log_sum / totals->ratios) : NAN;
}

json_t *summary_json(const GArray *summaries)
{
    json_t *rows = json_array();
    for (guint i = 0; i < summaries->len; i++) {
        const summary *totals = &g_array_index(summaries, summary, i);
        json_t *row = json_pack("{s:s, s:s}", "gpu", totals->gpu, "variant", totals->variant);
        for (int outcome = 0; outcome < RESULT_OUTCOMES; outcome++)
            json_object_set_new(row, result_outcome_name(outcome),
                                json_integer(totals->outcomes[outcome]));
        json_object_set_new(row, "differ", json_integer(totals->differ));
        json_object_set_new(row, "unchecked", json_integer(totals->unchecked));
        json_object_set_new(row, "delta_pct", json_rounded(summary_delta_pct(totals), 3));
        json_array_append_new(rows, row);
    }
    return rows;
}
