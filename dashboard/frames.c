/* What one frame holds: its datasets, and one tracer's state. */
#include "dashboard/answers.h"
#include "dashboard/places.h"

#include <inttypes.h>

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

static itr_status find_tagged(const char *text, const itr_result *result, const int64_t *tags,
                              size_t *row, itr_error *err)
{
    gint64 tag;
    if (!g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &tag, NULL))
        return itr_misuse(err, "\"%s\" is no tag", text);
    for (*row = 0; *row < result->tracers; ++*row)
        if (tags[*row] == tag)
            return ITR_OK;
    return itr_fail(err, "%s: no tracer has the tag %s", result->path, text);
}

itr_status itr_answer_tracer(const itr_http_request *http, json_t *answer, itr_error *err)
{
    g_autoptr(itr_result) result = NULL;
    g_autofree int64_t *tags = NULL;
    ITR_TRY(itr_frame_open(http, 0, &result, err));
    ITR_TRY(itr_result_read_tags(result, &tags, err));
    const char *tag = itr_argument(http, "tag", 0);
    size_t row = 0;
    ITR_TRY(tag ? find_tagged(tag, result, tags, &row, err)
                : itr_find_nearest(http, result, &row, err));
    json_t *state = json_array();
    /* As text, since JavaScript would round a long tag. */
    json_object_set_new(answer, "tag", json_sprintf("%" PRId64, tags[row]));
    json_object_set_new(answer, "state", state);
    if (tag)
        json_object_set_new(answer, "place", itr_place_of(http, result, row));
    for (const itr_result_dataset *d = result->datasets;
         d < result->datasets + result->dataset_count; d++) {
        g_autofree double *values = g_new(double, MAX(d->columns, 1));
        ITR_TRY(itr_frame_rows(result, d, row, 1, values, err));
        json_t *list = json_array();
        for (int c = 0; c < MAX(d->columns, 1); c++)
            json_array_append_new(list, itr_json_number(values[c]));
        json_array_append_new(state, json_pack("{so so so}", "name", itr_json_text(d->name),
                                               "units", itr_json_text(d->units), "values", list));
    }
    return ITR_OK;
}
