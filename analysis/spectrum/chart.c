/* A spectrum as a plot, perhaps beside an observed one. */
#include "analysis/spectrum/spectrum.h"

#include <math.h>

/* A plot ends at the faintest part of the total, but spans no more than this. */
#define MOST_DECADES 8
#define MOST_DECADES_OF_COUNTS 5
/* Observed channels are joined until their counts are so many times their error, and they span this
 * much of the plot. */
#define LEAST_SIGNIFICANCE 5
#define NARROWEST_GROUP (1.0 / 300)

enum { BLACK = 0x000000, OBSERVED_COLOUR = 0xcc3311, PLOT_HEIGHT = 300, HALF_HEIGHT = 190 };

static double density_of(itr_bins bins, const double *photons, int b)
{
    return photons[b] / (bins.edge[b + 1] - bins.edge[b]);
}

static void add_curve(itr_chart *chart, itr_bins bins, const double *photons, double floor,
                      const char *name, itr_colour colour)
{
    size_t count = 2 * (size_t)bins.count;
    itr_curve curve = {g_new(double, count), g_new(double, count), count, colour, .thin = true};
    for (size_t i = 0; i < count; i++) {
        curve.x[i] = bins.edge[(i + 1) / 2];
        curve.y[i] = log10(density_of(bins, photons, (int)(i / 2)));
    }
    /* A curve runs down to the floor, and not along it. */
    bool before = false;
    for (size_t i = 0; i < count; i++) {
        bool above = curve.y[i] > floor, after = i + 1 < count && curve.y[i + 1] > floor;
        curve.y[i] = above ? curve.y[i] : before || after ? floor : NAN;
        before = above;
    }
    itr_chart_add_curve(chart, curve);
    itr_chart_add_key(chart, name, colour);
}

typedef struct {
    double lower, upper, width;     /* keV; the width is that of the good channels */
    double counts, variance, model; /* in the observation's exposure */
} channel_group;

static GArray *group_channels(const itr_spectrum *spectrum)
{
    const itr_pha *observed = &spectrum->observed;
    const double *edge = spectrum->bins.edge;
    int bins = spectrum->bins.count;
    double least_ratio = pow(edge[bins] / edge[0], NARROWEST_GROUP);
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(channel_group));
    channel_group group = {.lower = edge[0]};
    for (int b = 0; b < bins; b++) {
        group.upper = edge[b + 1];
        int channel = spectrum->channel[b];
        if (!isnan(observed->counts[channel])) {
            group.width += edge[b + 1] - edge[b];
            group.counts += observed->counts[channel];
            group.variance += observed->variance[channel];
            group.model += spectrum->total[b] * observed->exposure;
        }
        bool enough = group.counts > 0 && group.counts >= LEAST_SIGNIFICANCE * sqrt(group.variance);
        if (b + 1 == bins || (enough && group.upper >= least_ratio * group.lower)) {
            g_array_append_val(groups, group);
            group = (channel_group){.lower = group.upper};
        }
    }
    return groups;
}

/* A cross for each group: its width, and its error. It shows the rate, or the ratio to the
 * model. */
static void add_crosses(itr_chart *chart, const GArray *groups, double exposure, bool ratio)
{
    enum { POINTS = 6 };
    size_t count = POINTS * (size_t)groups->len;
    itr_curve curve = {g_new(double, count), g_new(double, count), count, OBSERVED_COLOUR,
                       .thin = true};
    for (guint g = 0; g < groups->len; g++) {
        channel_group group = g_array_index(groups, channel_group, g);
        double middle = (group.lower + group.upper) / 2, error = sqrt(group.variance);
        double unit = ratio ? group.model : exposure * group.width;
        const double x[POINTS] = {group.lower, group.upper, middle, middle, middle, middle};
        const double y[POINTS] = {
            group.counts,         group.counts, NAN, fmax(group.counts - error, 0.1 * group.counts),
            group.counts + error, NAN};
        for (int p = 0; p < POINTS; p++) {
            curve.x[g * POINTS + p] = x[p];
            curve.y[g * POINTS + p] = log10(y[p] / unit);
        }
    }
    itr_chart_add_curve(chart, curve);
}

static void add_observed(itr_chart *chart, const itr_spectrum *spectrum)
{
    g_autoptr(GArray) groups = group_channels(spectrum);
    add_crosses(chart, groups, spectrum->observed.exposure, false);
    itr_chart_add_key(chart, "observed", OBSERVED_COLOUR);
    itr_chart_add_panel(chart, "log10 observed / model", NULL);
    const double ends[] = {spectrum->bins.edge[0], spectrum->bins.edge[spectrum->bins.count]};
    itr_chart_add_curve(chart, (itr_curve){g_memdup2(ends, sizeof ends), g_new0(double, 2), 2,
                                           BLACK, .dashed = true});
    add_crosses(chart, groups, spectrum->observed.exposure, true);
}

itr_chart *itr_spectrum_chart(const itr_spectrum *spectrum)
{
    itr_bins bins = spectrum->bins;
    bool compared = spectrum->observed.counts;
    double least = INFINITY, most = 0;
    for (int b = 0; b < bins.count; b++) {
        double density = density_of(bins, spectrum->total, b);
        least = density > 0 || !spectrum->observer.noisy ? fmin(least, density) : least;
        most = fmax(most, density);
    }
    double floor = fmax(log10(least) - 1,
                        log10(most) - (spectrum->response ? MOST_DECADES_OF_COUNTS : MOST_DECADES));
    g_autofree char *units = itr_spectrum_units(spectrum->units);
    g_autofree char *label = g_strdup_printf("log10 %s/keV", units);
    itr_chart *chart = itr_chart_create(
        spectrum->title, spectrum->response ? "channel energy (keV)" : "photon energy (keV)");
    itr_chart_shape(chart, compared ? HALF_HEIGHT : PLOT_HEIGHT,
                    itr_band_is_wide(bins.edge[0], bins.edge[bins.count]));
    itr_chart_add_panel(chart, label, spectrum->lacks);
    /* Lines get no curve of their own beside continua, which it would hide. */
    int continua = 0;
    for (int c = 0; c < ITR_LINES; c++)
        if (spectrum->part[c]) {
            add_curve(chart, bins, spectrum->part[c], floor, itr_component_names[c],
                      itr_curve_colour(c));
            continua++;
        }
    if (spectrum->part[ITR_LINES])
        add_curve(chart, bins, spectrum->total, floor, continua ? "total, with lines" : "lines",
                  BLACK);
    else if (continua > 1)
        add_curve(chart, bins, spectrum->total, floor, "total", BLACK);
    if (compared)
        add_observed(chart, spectrum);
    return chart;
}
