#include "dashboard/series.h"

#include "control/curves.h"
#include "core/files.h"
#include "dashboard/flash.h"
#include "dashboard/json.h"
#include "dashboard/run.h"

#include <math.h>

enum { MOST_ANCESTORS = 3 };

static void free_series(void *bytes)
{
    itr_series *series = bytes;
    g_free(series->name);
    g_array_unref(series->x);
    g_array_unref(series->y);
    g_free(series);
}

GPtrArray *itr_series_list(void)
{
    return g_ptr_array_new_with_free_func(free_series);
}

itr_series *itr_series_add(GPtrArray *all, const char *name)
{
    itr_series *series = g_new(itr_series, 1);
    *series = (itr_series){g_utf8_make_valid(name, -1), g_array_new(FALSE, FALSE, sizeof(double)),
                           g_array_new(FALSE, FALSE, sizeof(double))};
    g_ptr_array_add(all, series);
    return series;
}

void itr_series_append(itr_series *series, double x, double y)
{
    if (!isfinite(x))
        return;
    guint kept = series->x->len;
    while (kept > 0 && g_array_index(series->x, double, kept - 1) >= x)
        kept--;
    g_array_append_val(g_array_set_size(series->x, kept), x);
    g_array_append_val(g_array_set_size(series->y, kept), y);
}

const itr_series *itr_series_find(const GPtrArray *all, const char *name)
{
    for (guint s = 0; s < all->len; s++) {
        const itr_series *series = all->pdata[s];
        if (series->x->len > 0 && g_str_equal(series->name, name))
            return series;
    }
    return NULL;
}

/* How many points lie before x. */
static guint count_before(const itr_series *series, double x)
{
    guint low = 0, high = series->x->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(series->x, double, middle) < x)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

double itr_series_near(const itr_series *series, double x, double reach)
{
    const double *xs = (double *)series->x->data, *ys = (double *)series->y->data;
    guint before = count_before(series, x);
    guint low = MAX(before, 1) - 1, high = MIN(before, series->x->len - 1);
    if (fmin(fabs(x - xs[low]), fabs(xs[high] - x)) > reach)
        return NAN;
    return x == xs[high] || low == high
               ? ys[high]
               : ys[low] + (ys[high] - ys[low]) * (x - xs[low]) / (xs[high] - xs[low]);
}

json_t *itr_series_to_json(const itr_series *series, const double ends[2], double most)
{
    const double *x = (double *)series->x->data, *y = (double *)series->y->data;
    guint first = MAX(count_before(series, ends[0]), 1) - 1;
    guint end = MIN(count_before(series, ends[1]) + 1, series->x->len);
    guint stretch = (guint)(2 * (end - first) / fmax(most, 2)) + 1;
    json_t *xs = json_array(), *ys = json_array();
    for (guint start = first; start < end; start += stretch) {
        guint least = start, greatest = start, stop = MIN(start + stretch, end);
        for (guint p = start; p < stop; p++) {
            least = y[p] < y[least] ? p : least;
            greatest = y[p] > y[greatest] ? p : greatest;
        }
        for (guint p = start; p < stop; p++)
            if (p == least || p == greatest || p == first || p == end - 1 || stretch <= 2) {
                json_array_append_new(xs, json_real(x[p]));
                json_array_append_new(ys, itr_json_number(y[p]));
            }
    }
    return json_pack("{so so}", "x", xs, "y", ys);
}

/* From a run back through the sources of its tracers, such as a store and then its FLASH run. */
static void add_simulation(const itr_http_request *http, const char *folder, int steps,
                           GPtrArray *all)
{
    itr_flash_add_series(http, folder, all);
    json_auto_t *run = all->len == 0 && steps > 0 ? itr_run_describe(http, folder) : NULL;
    g_autofree char *source = g_build_filename(http->root, itr_json_string(run, "source"), NULL);
    if (*itr_json_string(run, "source"))
        add_simulation(http, source, steps - 1, all);
}

itr_status itr_series_read(const itr_http_request *http, size_t index, GPtrArray *all,
                           itr_error *err)
{
    g_autofree char *folder = NULL;
    ITR_TRY(itr_run_path(http, index, &folder, err));
    const char *host = itr_argument(http, "host", index); /* a listener may not know its own */
    g_autofree char *start = host ? g_build_filename(http->root, host, NULL) : g_strdup(folder);
    ITR_TRY(itr_file_admit(start, -1, err));
    add_simulation(http, start, MOST_ANCESTORS, all);
    g_autoptr(GPtrArray) curves = NULL;
    ITR_TRY(itr_curves_read(folder, &curves, err));
    for (guint c = 0; c < curves->len; c++) {
        const GArray *points = ((const itr_live_curve *)curves->pdata[c])->points;
        itr_series *series = itr_series_add(all, ((const itr_live_curve *)curves->pdata[c])->name);
        for (guint p = 0; p < points->len; p++)
            itr_series_append(series, g_array_index(points, itr_curve_point, p).time,
                              g_array_index(points, itr_curve_point, p).value);
    }
    return ITR_OK;
}
