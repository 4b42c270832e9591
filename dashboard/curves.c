/* Curves over time: a chart for each name, with a line for each run. */
#include "dashboard/answers.h"
#include "dashboard/charts.h"

#include <math.h>

enum { MOST_CHARTS = 24, HEIGHT_POINTS = 170 };

/* Left out until they are asked for. */
#define LESSER "momentum|^E_(kinetic|internal)|^mean\\(\\w+/(?!O\\)|Si\\)|Fe\\))\\w+\\)$"

static const itr_series *series_of(const GPtrArray *list, const char *name)
{
    for (guint s = 0; s < list->len; s++) {
        const itr_series *series = list->pdata[s];
        if (series->x->len > 0 && g_str_equal(series->name, name))
            return series;
    }
    return NULL;
}

/* Gives the first run's first and last value under each name, and null for names that it lacks. */
static json_t *survey(const GPtrArray *runs, double ends[2])
{
    json_t *names = json_object();
    for (guint r = 0; r < runs->len; r++) {
        const GPtrArray *list = runs->pdata[r];
        for (guint s = 0; s < list->len; s++) {
            const itr_series *series = list->pdata[s];
            const double *x = (double *)series->x->data, *y = (double *)series->y->data;
            guint end = series->x->len - 1;
            if (series->x->len == 0)
                continue;
            ends[0] = fmin(ends[0], x[0]);
            ends[1] = fmax(ends[1], x[end]);
            if (!json_object_get(names, series->name))
                json_object_set_new(
                    names, series->name,
                    r ? json_null()
                      : json_pack("[oo]", itr_json_number(y[0]), itr_json_number(y[end])));
        }
    }
    return names;
}

static bool is_wanted(const itr_http_request *http, const char *name)
{
    size_t count = itr_argument_count(http, "curve");
    for (size_t c = 0; c < count; c++)
        if (g_strcmp0(itr_argument(http, "curve", c), name) == 0)
            return true;
    return count == 0 && !g_regex_match_simple(LESSER, name, 0, 0);
}

itr_status itr_answer_curves(const itr_http_request *http, json_t *answer, itr_error *err)
{
    itr_plot plot = {.x_name = "time",
                     .y_name = "value",
                     .ends = {INFINITY, -INFINITY},
                     .height = HEIGHT_POINTS};
    ITR_TRY(itr_runs_named(http, &plot.runs, err));
    ITR_TRY(itr_comparison_asked(http, &plot.comparison, err));
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (size_t r = 0; r < plot.runs; r++) {
        g_ptr_array_add(runs, itr_series_list());
        ITR_TRY(itr_series_read(http, r, runs->pdata[r], err));
    }
    json_t *names = survey(runs, plot.ends), *charts = json_array(), *ends;
    json_object_update_new(answer, json_pack("{so so}", "curves", names, "charts", charts));
    plot.x_unit = itr_time_unit(fmax(fmax(-plot.ends[0], plot.ends[1]), 0));
    ITR_TRY(itr_zoom_asked(http, plot.ends, err));
    json_object_foreach (names, plot.title, ends) {
        for (size_t r = 0; r < plot.runs; r++)
            plot.series[r] = series_of(runs->pdata[r], plot.title);
        if (is_wanted(http, plot.title) && json_array_size(charts) < MOST_CHARTS)
            ITR_TRY(itr_plot_draw(&plot, charts, err));
    }
    return ITR_OK;
}
