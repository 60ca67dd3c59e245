#include "harness/study/campaign.h"

#include "base/file.h"
#include "harness/report/calibrate_page.h"
#include "harness/report/campaign_page.h"
#include "harness/study/held_out.h"
#include "harness/study/sweep.h"
#include "harness/study/validate.h"

#include <errno.h>

static bool save(const char *folder, const char *name, void (*write)(FILE *, const void *),
                 const void *data, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return file_write(path, write, data, error);
}

/* Puts the model before the last of `gpus`. */
static bool add_model(GPtrArray *gpus, const char *item, GError **error)
{
    gpointer device = g_ptr_array_steal_index(gpus, gpus->len - 1);
    bool added = meter_model_kind.select(item, &(meter_options){0}, gpus, error);
    g_ptr_array_add(gpus, device);
    return added;
}

/* The model that the fit started from runs beside it, which shows what the fit gained. */
static bool calibrate(const campaign_plan *plan, const char *folder, json_t *done, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "model.json", NULL);
    json_t *model =
        file_check_writable(path, error) ? calibrate_run(&plan->calibration, error) : NULL;
    if (!model)
        return false;
    json_object_set_new(done, "model", model);
    const char *start = json_member_text(model, "extends");
    return file_write(path, calibrate_write_model, model, error) &&
           add_model(plan->gpus, path, error) && (!*start || add_model(plan->gpus, start, error));
}

static bool validate(const campaign_plan *plan, const char *folder, json_t *done, GError **error)
{
    g_autoptr(validation) study =
        validate_new(plan->gpus, &plan->calibration.pool, plan->rows, error);
    if (!study || !validate_add_held_out(study, plan->calibration.only, error))
        return false;
    json_t *report = validate_report(study);
    json_object_set_new(done, "validation", report);
    return save(folder, "accuracy.json", results_write_object, report, error);
}

static json_t *sweep_one(const campaign_plan *plan, const held_out_case *each, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_autoptr(GPtrArray) variants = g_ptr_array_new_with_free_func((GDestroyNotify)variant_free);
    g_ptr_array_add(files, each->kernel->path);
    g_ptr_array_add(variants, variant_parse("none", NULL));
    g_ptr_array_add(variants, variant_parse("flatten:limit=all", NULL));
    compare_plan comparison = {.files = files,
                               .variants = variants,
                               .gpus = plan->gpus,
                               .subject = each->kernel->subject,
                               .pool = plan->calibration.pool};
    g_autoptr(sweep_range) range = sweep_range_parse(each->range, SWEEP_DEFAULT_MAX_POINTS, error);
    return range ? sweep_run(&comparison, range, plan->rows, error) : NULL;
}

static bool sweep(const campaign_plan *plan, const char *folder, json_t *done, GError **error)
{
    g_autoptr(GPtrArray) sweeps = held_out_sweeps(plan->calibration.only);
    json_t *reports = json_array();
    json_object_set_new(done, "sweeps", reports);
    for (guint i = 0; i < sweeps->len; i++) {
        const held_out_case *each = sweeps->pdata[i];
        g_autofree char *name = g_strconcat("sweep-", each->name, ".json", NULL);
        g_autoptr(json_t) report = sweep_one(plan, each, error);
        if (!report || !save(folder, name, results_write_object, report, error))
            return false;
        json_array_append(reports, report);
    }
    return true;
}

json_t *campaign_run(const campaign_plan *plan, GError **error)
{
    gint64 start = g_get_monotonic_time();
    g_autofree char *name = calibrate_device_name(plan->calibration.device);
    g_autofree char *folder = g_build_filename(plan->parent, name, NULL);
    if (g_mkdir_with_parents(folder, 0777) != 0) {
        error_input(error, "%s: cannot make the folder: %s", folder, g_strerror(errno));
        return NULL;
    }
    g_autoptr(json_t) done = json_pack("{s:o}", "folder", json_text(folder));
    if (!calibrate(plan, folder, done, error) || !validate(plan, folder, done, error) ||
        !sweep(plan, folder, done, error))
        return NULL;
    json_object_set_new(done, "seconds",
                        json_integer((g_get_monotonic_time() - start) / G_TIME_SPAN_SECOND));
    g_autoptr(page) report = page_new(PAGE_MARKDOWN);
    campaign_page_add(report, done);
    return save(folder, "report.md", page_write, report, error) ? g_steal_pointer(&done) : NULL;
}
