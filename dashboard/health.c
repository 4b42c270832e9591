#include "dashboard/health.h"

#include "analysis/quantity/quantity.h"
#include "core/order.h"
#include "dashboard/answers.h"
#include "dashboard/frames.h"
#include "dashboard/series.h"
#include "reducers/ionization/summary.h"

#include <math.h>

enum { WORST = 3, ONSET_POINTS = 1000 };

typedef struct {
    const char *name;
    const char *measure; /* a dataset, or NULL for the drift of sums */
    double limit;
    const char *onset; /* a dataset of times, or NULL */
} doubt;

static const doubt DOUBTS[] = {{"repairs", "repairs", 0, "repair_time"},
                               {"cadence", "cadence_error", ITR_UNRESOLVED_CHARGES, "shock_time"},
                               {"drift", NULL, 1e-6, NULL}};

static itr_status add_drift(const itr_result *result, const itr_result_dataset *ions, double *drift,
                            itr_error *err)
{
    enum { ROWS = 1 << 12 };
    g_autofree double *values = g_new(double, ROWS *(size_t)ions->columns);
    for (size_t first = 0; first < result->tracers; first += ROWS) {
        size_t count = MIN(ROWS, result->tracers - first);
        ITR_TRY(itr_frame_rows(result, ions, first, count, values, err));
        for (size_t r = 0; r < count; r++) {
            double sum = 0;
            for (int c = 0; c < ions->columns; c++)
                sum += values[r * ions->columns + c];
            drift[first + r] = MAX(drift[first + r], isnan(sum) ? INFINITY : fabs(sum - 1));
        }
    }
    return ITR_OK;
}

/* Gives NULL if the result cannot tell. The caller frees the values even on failure. */
static itr_status measure(const itr_result *result, const doubt *kind, double **values,
                          itr_error *err)
{
    if (kind->measure)
        return itr_result_find(result, kind->measure)
                   ? itr_stored_read(result, kind->measure, values, err)
                   : ITR_OK;
    for (const itr_result_dataset *d = result->datasets;
         d < result->datasets + result->dataset_count; d++)
        if (g_str_has_prefix(d->name, "ions/") && d->columns > 0) {
            *values = *values ? *values : g_new0(double, result->tracers + 1);
            ITR_TRY(add_drift(result, d, *values, err));
        }
    return ITR_OK;
}

itr_status itr_marked_asked(const itr_http_request *http, const itr_result *result, bool **marked,
                            itr_error *err)
{
    const char *name = itr_argument(http, "mark", 0);
    const doubt *kind = DOUBTS;
    if (!name)
        return ITR_OK;
    while (!g_str_equal(kind->name, name))
        if (++kind == DOUBTS + G_N_ELEMENTS(DOUBTS))
            return itr_misuse(err, "mark: must be repairs, cadence or drift, not \"%s\"", name);
    g_autofree double *values = NULL;
    ITR_TRY(measure(result, kind, &values, err));
    *marked = g_new0(bool, result->tracers + 1);
    for (size_t t = 0; values && t < result->tracers; t++)
        (*marked)[t] = values[t] > kind->limit;
    return ITR_OK;
}

/* The number of doubtful tracers over time. */
static itr_status add_onsets(const itr_result *result, const doubt *kind, const double *values,
                             json_t *found, itr_error *err)
{
    g_autofree double *time = NULL;
    ITR_TRY(itr_stored_read(result, kind->onset, &time, err));
    size_t count = 0;
    for (size_t t = 0; t < result->tracers; t++)
        if (values[t] > kind->limit && isfinite(time[t]))
            time[count++] = time[t];
    qsort(time, count, sizeof *time, itr_double_compare);
    g_autoptr(GPtrArray) owner = itr_series_list();
    itr_series *series = itr_series_add(owner, kind->name);
    for (size_t n = 0; n < count; n++)
        itr_series_append(series, time[n], (double)n + 1);
    json_object_set_new(found, "onsets",
                        itr_series_to_json(series, (double[]){-INFINITY, INFINITY}, ONSET_POINTS));
    return ITR_OK;
}

/* Spoils the values. */
static json_t *take_worst(double *values, const int64_t *tags, size_t tracers)
{
    json_t *list = json_array();
    for (int n = 0; n < WORST; n++) {
        size_t worst = 0;
        for (size_t t = 0; t < tracers; t++)
            worst = values[t] > values[worst] ? t : worst;
        if (values[worst] > 0)
            json_array_append_new(list, json_pack("{so so}", "tag", itr_json_tag(tags[worst]),
                                                  "value", itr_json_number(values[worst])));
        values[worst] = 0;
    }
    return list;
}

itr_status itr_answer_health(const itr_http_request *http, json_t *answer, itr_error *err)
{
    g_autoptr(itr_result) result = NULL;
    g_autofree int64_t *tags = NULL;
    ITR_TRY(itr_frame_open(http, 0, &result, err));
    ITR_TRY(itr_result_read_tags(result, &tags, err));
    for (const doubt *kind = DOUBTS; kind < DOUBTS + G_N_ELEMENTS(DOUBTS); kind++) {
        g_autofree double *values = NULL;
        ITR_TRY(measure(result, kind, &values, err));
        if (!values)
            continue;
        json_int_t doubtful = 0;
        for (size_t t = 0; t < result->tracers; t++)
            doubtful += values[t] > kind->limit;
        json_t *found = json_pack("{sI sI sf}", "tracers", doubtful, "of",
                                  (json_int_t)result->tracers, "limit", kind->limit);
        json_object_set_new(answer, kind->name, found);
        if (kind->onset)
            ITR_TRY(add_onsets(result, kind, values, found, err));
        json_object_set_new(found, "worst", take_worst(values, tags, result->tracers));
    }
    return ITR_OK;
}
