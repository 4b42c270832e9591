/** Curves in panels, one above another, that share their horizontal axis. */
#ifndef ITR_PLOT_CHART_H
#define ITR_PLOT_CHART_H

#include "plot/colours.h"

#include <glib.h>
#include <iontrace/error.h>

typedef struct {
    double *x, *y; /* x rises; a y that is not finite leaves a gap */
    size_t count;
    itr_colour colour;
    bool dashed, thin;
    char *label; /* written at its peak, if there is room; or NULL */
} itr_curve;

typedef struct itr_chart itr_chart;

/** Text is copied, and may hold powers such as "cm^-3", except the title, which may be NULL. */
itr_chart *itr_chart_create(const char *title, const char *x_label);
void itr_chart_free(itr_chart *chart);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_chart, itr_chart_free)

/** Before any curve is added, choose the panels' height in points, and the kind of x axis. */
void itr_chart_shape(itr_chart *chart, double height, bool logarithmic);

/** Start a panel below the others. `note`, which may be NULL, stands above it. */
void itr_chart_add_panel(itr_chart *chart, const char *y_label, const char *note);

/** Add to the last panel. The chart takes the curve's arrays and label. */
void itr_chart_add_curve(itr_chart *chart, itr_curve curve);

/** Add a coloured name to the legend at the top. */
void itr_chart_add_key(itr_chart *chart, const char *name, itr_colour colour);

/** Write a PNG, or a PDF if `path` ends in .pdf, replacing any old file. */
itr_status itr_chart_write(const itr_chart *chart, const char *path, itr_error *err);

/** Six colours that most people tell apart, over and over (Okabe and Ito 2008). */
itr_colour itr_curve_colour(size_t index);

#endif
