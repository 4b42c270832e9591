#include "io/result_writer.h"
#include "pipeline/track/track.h"
#include "plot/chart.h"
#include "plot/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Ions that never reach these fractions get no curve, and no label. */
#define LEAST_DRAWN 0.01
#define LEAST_LABELLED 0.15

typedef struct {
    const itr_tracks *tracks;
    const char *element;
    double time_unit; /* s */
    itr_chart *chart;
} plot;

static int dataset_named(const plot *p, const char *name)
{
    g_autofree char *whole = g_strconcat(name, g_str_has_suffix(name, "/") ? p->element : "", NULL);
    int d = 0;
    while (strcmp(p->tracks->datasets[d].name, whole) != 0)
        d++;
    return d;
}

/* A name that ends in a slash is followed by the element. */
static double *values_of(const plot *p, size_t tracer, const char *name, int column)
{
    int d = dataset_named(p, name);
    size_t count = itr_track_samples(p->tracks, tracer);
    double *values = g_new0(double, count);
    for (size_t i = 0; i < count; i++) {
        const void *row = itr_track_row(p->tracks, tracer, i, d);
        values[i] = itr_value_at(row, p->tracks->datasets[d].type, (size_t)column);
    }
    return values;
}

static itr_curve curve_of(const plot *p, size_t tracer, const char *name, int column)
{
    itr_curve curve = {.x = values_of(p, tracer, "time", 0),
                       .y = values_of(p, tracer, name, column),
                       .count = itr_track_samples(p->tracks, tracer),
                       .colour = itr_curve_colour(tracer)};
    for (size_t i = 0; i < curve.count; i++)
        curve.x[i] /= p->time_unit;
    return curve;
}

static void add_logarithms(const plot *p, const char *name, bool dashed)
{
    for (size_t t = 0; t < p->tracks->count; t++) {
        itr_curve curve = curve_of(p, t, name, 0);
        curve.dashed = dashed;
        for (size_t i = 0; i < curve.count; i++)
            curve.y[i] = log10(curve.y[i]);
        itr_chart_add_curve(p->chart, curve);
    }
}

static bool electrons_differ(const plot *p)
{
    for (size_t t = 0; t < p->tracks->count; t++) {
        g_autofree double *ions = values_of(p, t, "ion_temperature", 0);
        g_autofree double *electrons = values_of(p, t, "electron_temperature", 0);
        for (size_t i = 0; i < itr_track_samples(p->tracks, t); i++)
            if (fabs(electrons[i] - ions[i]) > 0.01 * ions[i])
                return true;
    }
    return false;
}

static void add_charges(const plot *p)
{
    g_autofree char *label = g_strconcat(p->element, " mean charge", NULL);
    itr_chart_add_panel(p->chart, label, "dashed: in equilibrium");
    for (size_t t = 0; t < p->tracks->count; t++) {
        itr_curve settled = curve_of(p, t, "mean_charge/", 0);
        g_autofree double *excess = values_of(p, t, "di/", 0);
        for (size_t i = 0; i < settled.count; i++)
            settled.y[i] -= excess[i];
        settled.dashed = true;
        itr_chart_add_curve(p->chart, settled);
        itr_chart_add_curve(p->chart, curve_of(p, t, "mean_charge/", 0));
    }
}

static void add_ions(const plot *p, size_t tracer, int z)
{
    g_autofree char *label = g_strconcat(p->element, " ion fractions", NULL);
    g_autofree char *note =
        g_strdup_printf("tag %" PRId64 "; numbers are charges", p->tracks->tags[tracer]);
    itr_chart_add_panel(p->chart, label, note);
    for (int q = z; q >= 0; q--) {
        g_autofree double *fraction = values_of(p, tracer, "ions/", q);
        double peak = 0;
        for (size_t i = 0; i < itr_track_samples(p->tracks, tracer); i++)
            peak = fmax(peak, fraction[i]);
        if (peak < LEAST_DRAWN)
            continue;
        itr_curve curve = curve_of(p, tracer, "ions/", q);
        curve.colour = itr_curve_colour((size_t)q);
        curve.label = peak < LEAST_LABELLED ? NULL : g_strdup_printf("%d", q);
        itr_chart_add_curve(p->chart, curve);
    }
}

itr_status itr_tracks_write_plot(const itr_tracks *tracks, int z, const char *title,
                                 const char *path, itr_error *err)
{
    plot p = {.tracks = tracks, .element = itr_element_symbol(z)};
    double latest = 0;
    for (size_t t = 0; t < tracks->count; t++) {
        g_autofree double *time = values_of(&p, t, "time", 0);
        latest = fmax(latest, fmax(-time[0], time[itr_track_samples(tracks, t) - 1]));
    }
    itr_unit unit = itr_time_unit(latest);
    g_autofree char *x_label = g_strdup_printf("time (%s)", unit.name);
    g_autoptr(itr_chart) chart = itr_chart_create(title, x_label);
    p.chart = chart;
    p.time_unit = unit.size;
    for (size_t t = 0; t < tracks->count; t++) {
        g_autofree char *name = g_strdup_printf("tag %" PRId64, tracks->tags[t]);
        itr_chart_add_key(chart, name, itr_curve_colour(t));
    }
    bool two = electrons_differ(&p);
    itr_chart_add_panel(chart, "log10 T (K)", two ? "solid: electrons; dashed: nuclei" : NULL);
    add_logarithms(&p, "electron_temperature", false);
    if (two)
        add_logarithms(&p, "ion_temperature", true);
    itr_chart_add_panel(chart, "log10 nₑ (cm^-3)", NULL);
    add_logarithms(&p, "electron_density", false);
    add_charges(&p);
    for (size_t t = 0; t < tracks->count; t++)
        add_ions(&p, t, z);
    return itr_chart_write(chart, path, err);
}
