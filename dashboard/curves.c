/* A run's curves over time, as they are or against those of another run. */
#include "dashboard/answers.h"
#include "dashboard/series.h"

#include <math.h>

/* Left out until they are asked for. */
#define LESSER "momentum|^E_(kinetic|internal)|^mean\\(\\w+/(?!O\\)|Si\\)|Fe\\))\\w+\\)$"

enum { USUAL_POINTS = 4000 };

typedef struct {
    const char *show; /* NULL, "change", "difference" or "ratio" */
    double tolerance; /* the share by which the times of two runs' points may differ */
    double ends[2];   /* s */
    double most_points;
} wishes;

static itr_status read_wishes(const itr_http_request *http, size_t runs, wishes *wanted,
                              itr_error *err)
{
    *wanted = (wishes){itr_argument(http, "show", 0), 0, {-INFINITY, INFINITY}, USUAL_POINTS};
    const char *const alone[] = {"", "change", NULL}, *const paired[] = {"difference", "ratio",
                                                                         NULL};
    if (!g_strv_contains(runs == 1 ? alone : paired, wanted->show ? wanted->show : ""))
        return itr_misuse(
            err, "show: must be difference or ratio for two runs, and may be change for one");
    ITR_TRY(itr_argument_number_if_given(http, "tolerance", &wanted->tolerance, err));
    ITR_TRY(itr_argument_number_if_given(http, "from", &wanted->ends[0], err));
    ITR_TRY(itr_argument_number_if_given(http, "to", &wanted->ends[1], err));
    if (wanted->ends[0] >= wanted->ends[1])
        return itr_misuse(err, "from: %g is not below %g", wanted->ends[0], wanted->ends[1]);
    return itr_argument_number_if_given(http, "points", &wanted->most_points, err);
}

static bool is_wanted(const itr_http_request *http, const char *name)
{
    size_t count = itr_argument_count(http, "curve");
    for (size_t c = 0; c < count; c++)
        if (g_strcmp0(itr_argument(http, "curve", c), name) == 0)
            return true;
    return count == 0 && !g_regex_match_simple(LESSER, name, 0, 0);
}

/* Keeps only the times that both curves have, since a line between sparse points is no measurement.
 */
static void compare(const itr_series *series, const itr_series *reference, const wishes *wanted,
                    itr_series *out)
{
    const double *x = (double *)series->x->data, *y = (double *)series->y->data;
    bool ratio = g_str_equal(wanted->show, "ratio");
    for (guint p = 0; p < series->x->len; p++) {
        double other =
            !reference ? y[0] : itr_series_near(reference, x[p], wanted->tolerance * fabs(x[p]));
        if (!isnan(other))
            itr_series_append(out, x[p],
                              !reference ? y[p] / other - 1
                              : ratio    ? y[p] / other
                                         : y[p] - other);
    }
}

itr_status itr_answer_curves(const itr_http_request *http, json_t *answer, itr_error *err)
{
    size_t runs;
    wishes wanted;
    ITR_TRY(itr_runs_named(http, 2, &runs, err));
    ITR_TRY(read_wishes(http, runs, &wanted, err));
    g_autoptr(GPtrArray) own = itr_series_list(), references = itr_series_list(),
                         made = itr_series_list();
    ITR_TRY(itr_series_read(http, runs - 1, own, err));
    if (runs == 2)
        ITR_TRY(itr_series_read(http, 0, references, err));
    json_t *names = json_array(), *curves = json_object();
    json_object_update_new(answer, json_pack("{so so}", "names", names, "curves", curves));
    for (guint s = 0; s < own->len; s++) {
        itr_series *series = own->pdata[s];
        const itr_series *reference = itr_series_find(references, series->name);
        if (series->x->len == 0)
            continue;
        json_array_append_new(names, json_string(series->name));
        if (!is_wanted(http, series->name) || (runs == 2 && !reference))
            continue;
        if (wanted.show) {
            series = itr_series_add(made, series->name);
            compare(own->pdata[s], reference, &wanted, series);
        }
        json_object_set_new(curves, series->name,
                            itr_series_to_json(series, wanted.ends, wanted.most_points));
    }
    return ITR_OK;
}
