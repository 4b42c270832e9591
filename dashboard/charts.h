/** Charts in which the page can zoom, with a line for each run. */
#ifndef ITR_DASHBOARD_CHARTS_H
#define ITR_DASHBOARD_CHARTS_H

#include "dashboard/series.h"
#include "plot/chart.h"
#include "plot/units.h"

/** Each run as it is; minus, or over, the first run; or relative to its own first value. */
typedef enum { ITR_OVERLAID, ITR_DIFFERENCE, ITR_RATIO, ITR_CHANGE } itr_comparison;

/** Borrows all that it holds. */
typedef struct {
    const char *title, *note; /* or NULL */
    const char *x_name, *y_name;
    itr_unit x_unit;
    double ends[2];     /* of x, as the series have it */
    bool logarithmic_x; /* the ends are positive */
    double decades;     /* of y, which is linear if this is 0 or runs are not overlaid */
    double height;      /* points */
    itr_comparison comparison;
    size_t runs;
    const itr_series *series[ITR_MOST_COMPARED]; /* NULL for a run without any */
} itr_plot;

/** From the argument "show". One run is compared with no other. */
itr_status itr_comparison_asked(const itr_http_request *http, itr_comparison *comparison,
                                itr_error *err);

/** Narrow the ends of an axis to the arguments "from" and "to", if there are any. */
itr_status itr_zoom_asked(const itr_http_request *http, double ends[2], itr_error *err);

/** Append a chart to a list, unless it has no line. The page has the legend: run r is in
 *  itr_curve_colour(r). */
itr_status itr_plot_draw(const itr_plot *plot, json_t *charts, itr_error *err);

/** Append any chart, with what the page needs to turn a place in it into x times `unit`. */
itr_status itr_chart_attach(const itr_chart *chart, const char *name, double unit, json_t *charts,
                            itr_error *err);

#endif
