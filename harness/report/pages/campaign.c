#include "harness/report/pages/campaign.h"

#include "harness/report/pages/calibrate.h"
#include "harness/report/pages/sweep.h"
#include "harness/report/pages/validate.h"

void campaign_page_add(page *report, const json_t *done)
{
    const json_t *sweeps = json_object_get(done, "sweeps");
    calibrate_page_add(report, json_object_get(done, "model"));
    for (size_t i = 0; i < json_array_size(sweeps); i++)
        sweep_page_add(report, json_array_get(sweeps, i));
    validate_page_add(report, json_object_get(done, "validation"));
    page_gap(report);
    page_line(report, "The campaign took %.0f s, and wrote %s.",
              json_member_number(done, "seconds"), json_member_text(done, "folder"));
}
