#include "dashboard/charts.h"

#include "dashboard/json.h"

#include <math.h>

enum { MOST_STRETCHES = 2000, MOST_ZOOM = 100000 };

static const char *const COMPARISONS[] = {"overlaid", "difference", "ratio", "change"};

itr_status itr_comparison_asked(const itr_http_request *http, itr_comparison *comparison,
                                itr_error *err)
{
    const char *show = itr_argument(http, "show", 0);
    itr_comparison found = ITR_OVERLAID;
    while (show && !g_str_equal(show, COMPARISONS[found]))
        if (++found > ITR_CHANGE)
            return itr_misuse(err, "show: must be difference, ratio or change, not \"%s\"", show);
    bool possible = found == ITR_CHANGE || itr_argument_count(http, "run") > 1;
    *comparison = possible ? found : ITR_OVERLAID;
    return ITR_OK;
}

/* A range that sticks out is moved back in. */
itr_status itr_zoom_asked(const itr_http_request *http, double ends[2], itr_error *err)
{
    double from, to;
    if (!itr_argument(http, "from", 0) && !itr_argument(http, "to", 0))
        return ITR_OK;
    ITR_TRY(itr_argument_number(http, "from", &from, err));
    ITR_TRY(itr_argument_number(http, "to", &to, err));
    if (from >= to)
        return itr_misuse(err, "from: %g is not below %g", from, to);
    double width = fmax(to - from, fmax(-ends[0], ends[1]) / MOST_ZOOM);
    if (width < ends[1] - ends[0]) {
        ends[0] = CLAMP(from, ends[0], ends[1] - width);
        ends[1] = ends[0] + width;
    }
    return ITR_OK;
}

static double value_of(const itr_plot *plot, const itr_series *series, double x)
{
    double value = itr_series_at(series, x);
    switch (plot->comparison) {
    case ITR_DIFFERENCE:
        return value - itr_series_at(plot->series[0], x);
    case ITR_RATIO:
        return log10(value / itr_series_at(plot->series[0], x));
    case ITR_CHANGE:
        return value / g_array_index(series->y, double, 0) - 1;
    default:
        return plot->decades > 0 ? log10(value) : value;
    }
}

/* The part between the plot's ends, with the points at which it crosses them. */
static itr_curve curve_of(const itr_plot *plot, const itr_series *series)
{
    const double *x = (double *)series->x->data;
    size_t count = series->x->len;
    itr_curve curve = {g_new(double, count), g_new(double, count), .count = 0};
    for (size_t p = 0; p < count; p++)
        if (x[MIN(p + 1, count - 1)] >= plot->ends[0] && x[p ? p - 1 : 0] <= plot->ends[1]) {
            double inside = CLAMP(x[p], plot->ends[0], plot->ends[1]);
            curve.x[curve.count] = inside / plot->x_unit.size;
            curve.y[curve.count++] = value_of(plot, series, inside);
        }
    return curve;
}

/* A long curve keeps the least and the most of each stretch, so that spikes stay. */
static void thin_out(itr_curve *curve)
{
    size_t count = curve->count, stretch = count / MOST_STRETCHES + 1;
    curve->count = 0;
    for (size_t start = 0; start < count; start += stretch) {
        size_t least = start, most = start, end = MIN(start + stretch, count);
        for (size_t p = start; p < end; p++) {
            least = curve->y[p] < curve->y[least] ? p : least;
            most = curve->y[p] > curve->y[most] ? p : most;
        }
        for (size_t p = start; p < end; p++)
            if (p == least || p == most) {
                curve->x[curve->count] = curve->x[p];
                curve->y[curve->count++] = curve->y[p];
            }
    }
}

/* Give logarithms a floor, or take a power of ten out of other numbers. Gives the axis's label. */
static char *rescale(const itr_plot *plot, itr_curve *curves, size_t count)
{
    bool logarithms = plot->comparison == ITR_OVERLAID && plot->decades > 0;
    double largest = -INFINITY;
    for (const itr_curve *c = curves; c < curves + count; c++)
        for (size_t p = 0; p < c->count; p++)
            if (isfinite(c->y[p]))
                largest = fmax(largest, logarithms ? c->y[p] : fabs(c->y[p]));
    bool unwieldy = !logarithms && largest > 0 && (largest < 0.1 || largest >= 1e4);
    int power = unwieldy ? (int)floor(log10(largest)) : 0;
    for (const itr_curve *c = curves; c < curves + count; c++)
        for (size_t p = 0; p < c->count; p++)
            c->y[p] =
                logarithms && c->y[p] < largest - plot->decades ? NAN : c->y[p] / pow(10, power);
    g_autofree char *what = plot->comparison == ITR_RATIO    ? g_strdup("log10 ratio")
                            : plot->comparison == ITR_CHANGE ? g_strdup("relative change")
                            : plot->comparison == ITR_DIFFERENCE
                                ? g_strconcat("difference in ", plot->y_name, NULL)
                                : g_strconcat(logarithms ? "log10 " : "", plot->y_name, NULL);
    return power ? g_strdup_printf("%s / 10^%d", what, power) : g_steal_pointer(&what);
}

itr_status itr_plot_draw(const itr_plot *plot, json_t *charts, itr_error *err)
{
    bool against_first = plot->comparison == ITR_DIFFERENCE || plot->comparison == ITR_RATIO;
    g_autofree char *across = g_strdup_printf("%s (%s)", plot->x_name, plot->x_unit.name);
    g_autoptr(itr_chart) chart = itr_chart_create(plot->title, across);
    itr_chart_shape(chart, plot->height, plot->logarithmic_x);
    itr_curve curves[ITR_MOST_COMPARED];
    size_t count = 0;
    for (size_t r = against_first; r < plot->runs && (plot->series[0] || !against_first); r++) {
        if (!plot->series[r])
            continue;
        curves[count] = curve_of(plot, plot->series[r]);
        thin_out(&curves[count]);
        curves[count].thin = plot->logarithmic_x; /* for the crowded lines of a wide band */
        curves[count++].colour = itr_curve_colour(r);
    }
    if (count == 0)
        return ITR_OK;
    g_autofree char *up = rescale(plot, curves, count);
    itr_chart_add_panel(chart, up, plot->note);
    for (size_t c = 0; c < count; c++)
        itr_chart_add_curve(chart, curves[c]);
    for (int end = 0; end < 2; end++)
        itr_chart_reach(chart, plot->ends[end] / plot->x_unit.size);
    return itr_chart_attach(chart, plot->title ? plot->title : plot->y_name, plot->x_unit.size,
                            charts, err);
}

itr_status itr_chart_attach(const itr_chart *chart, const char *name, double unit, json_t *charts,
                            itr_error *err)
{
    g_autoptr(GByteArray) png = g_byte_array_new();
    itr_chart_axis x;
    ITR_TRY(itr_chart_encode(chart, false, png, &x, err));
    for (int end = 0; end < 2; end++)
        x.ends[end] = x.logarithmic ? x.ends[end] + log10(unit) : x.ends[end] * unit;
    json_array_append_new(charts,
                          json_pack("{so so s[[oo]] s[ff] sb}", "name", itr_json_text(name),
                                    "picture", itr_json_png(png->data, png->len), "region",
                                    itr_json_number(x.ends[0]), itr_json_number(x.ends[1]), "box",
                                    x.shares[0], x.shares[1], "powers", x.logarithmic));
    return ITR_OK;
}
