#include "dashboard/frames.h"

#include "analysis/quantity/derived.h"
#include "core/order.h"
#include "dashboard/answers.h"

#include <math.h>

itr_status itr_frame_rows(const itr_result *result, const itr_result_dataset *dataset, size_t first,
                          size_t count, double *rows, itr_error *err)
{
    itr_result_dataset widened = *dataset;
    widened.type = ITR_FLOAT64;
    return itr_result_read_rows(result, &widened, first, count, rows, err);
}

itr_status itr_frame_value(const itr_result *result, const char *name, size_t row, double *value,
                           itr_error *err)
{
    const itr_result_dataset *dataset = itr_result_find(result, name);
    *value = NAN;
    return dataset && !dataset->columns ? itr_frame_rows(result, dataset, row, 1, value, err)
                                        : ITR_OK;
}

itr_status itr_frame_find_tag(const itr_http_request *http, const itr_result *result, int64_t *tag,
                              size_t *row, itr_error *err)
{
    const char *given = itr_argument(http, "tag", 0), *text = given ? given : "";
    if (!g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, tag, NULL))
        return itr_misuse(err, "\"%s\" is no tag", text);
    g_autofree int64_t *tags = NULL;
    ITR_TRY(itr_result_read_tags(result, &tags, err));
    const int64_t *found = bsearch(tag, tags, result->tracers, sizeof *tags, itr_int64_compare);
    if (!found)
        return itr_fail(err, "%s: no tracer has the tag %s", result->path, text);
    *row = (size_t)(found - tags);
    return ITR_OK;
}

/* A tracer that has left has no position. Without positions, its last sample is an earlier one. */
itr_status itr_frame_presence(const itr_result *result, bool **present, itr_error *err)
{
    const itr_result_dataset *position = itr_result_find(result, "position");
    const itr_result_dataset *telling = position ? position : itr_result_find(result, "time");
    g_autofree double *values = g_new0(double, result->tracers + 1);
    *present = g_new(bool, result->tracers + 1);
    if (telling)
        ITR_TRY(itr_result_read(result, telling, 0, values, err));
    for (size_t t = 0; t < result->tracers; t++)
        (*present)[t] = position ? isfinite(values[t]) : !telling || values[t] >= result->time;
    return ITR_OK;
}

itr_status itr_frame_masses_of(const itr_result *result, int z, double **masses, itr_error *err)
{
    g_autofree bool *present = NULL;
    g_autofree double *whole = NULL;
    ITR_TRY(itr_mass_fraction_read(result, z, masses, err));
    ITR_TRY(itr_frame_presence(result, &present, err));
    if (itr_result_find(result, "mass"))
        ITR_TRY(itr_stored_read(result, "mass", &whole, err));
    for (size_t t = 0; t < result->tracers; t++)
        (*masses)[t] = present[t] ? (*masses)[t] * (whole ? whole[t] : 1) : 0;
    return ITR_OK;
}

itr_status itr_answer_frame(const itr_http_request *http, json_t *answer, itr_error *err)
{
    g_autoptr(itr_result) result = NULL;
    ITR_TRY(itr_frame_open(http, 0, &result, err));
    json_t *datasets = json_array();
    for (const itr_result_dataset *d = result->datasets;
         d < result->datasets + result->dataset_count; d++)
        json_array_append_new(datasets,
                              json_pack("{so so so si}", "name", itr_json_text(d->name), "units",
                                        itr_json_text(d->units), "description",
                                        itr_json_text(d->description), "columns", d->columns));
    json_object_update_new(
        answer, json_pack("{sI so}", "tracers", (json_int_t)result->tracers, "datasets", datasets));
    return ITR_OK;
}
