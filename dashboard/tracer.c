/* One tracer's state in a frame. */
#include "dashboard/answers.h"
#include "dashboard/frames.h"
#include "dashboard/places.h"

static itr_status add_state(const itr_result *result, size_t row, json_t *state, itr_error *err)
{
    for (const itr_result_dataset *d = result->datasets;
         d < result->datasets + result->dataset_count; d++) {
        size_t count = (size_t)MAX(d->columns, 1);
        g_autofree double *values = g_new(double, count);
        ITR_TRY(itr_frame_rows(result, d, row, 1, values, err));
        json_array_append_new(state, json_pack("{so so so}", "name", itr_json_text(d->name),
                                               "units", itr_json_text(d->units), "values",
                                               itr_json_numbers(values, count)));
    }
    return ITR_OK;
}

static itr_status find(const itr_http_request *http, const itr_result *result, int64_t *tag,
                       size_t *row, itr_error *err)
{
    if (itr_argument(http, "tag", 0))
        return itr_frame_find_tag(http, result, tag, row, err);
    g_autofree int64_t *tags = NULL;
    ITR_TRY(itr_result_read_tags(result, &tags, err));
    ITR_TRY(itr_find_nearest(http, result, row, err));
    *tag = tags[*row];
    return ITR_OK;
}

itr_status itr_answer_tracer(const itr_http_request *http, json_t *answer, itr_error *err)
{
    g_autoptr(itr_result) result = NULL;
    g_autofree bool *present = NULL;
    int64_t tag = 0;
    size_t row = 0;
    ITR_TRY(itr_frame_open(http, 0, &result, err));
    ITR_TRY(find(http, result, &tag, &row, err));
    ITR_TRY(itr_frame_presence(result, &present, err));
    json_t *state = json_array();
    json_object_update_new(answer, json_pack("{so sb so so so}", "tag", itr_json_tag(tag), "left",
                                             !present[row], "geometry",
                                             itr_json_text(result->geometry.name), "places",
                                             itr_places_of(http, result, row), "state", state));
    return add_state(result, row, state, err);
}
