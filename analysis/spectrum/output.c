/* A spectrum as text or as a plot. */
#include "analysis/spectrum/spectrum.h"
#include "core/files.h"

#include <math.h>

/* A plot ends at the faintest part of the total, but spans no more than this. */
#define MOST_DECADES 8

enum { BLACK = 0x000000, PLOT_HEIGHT = 300 };

static double centre_of(itr_bins bins, int b)
{
    return (bins.edge[b] + bins.edge[b + 1]) / 2;
}

static double density_of(itr_bins bins, const double *photons, int b)
{
    return photons[b] / (bins.edge[b + 1] - bins.edge[b]);
}

static itr_status write_text(const itr_spectrum *spectrum, const char *path, itr_error *err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint n = 0; n < spectrum->notes->len; n++)
        g_string_append_printf(text, "# %s\n", (const char *)spectrum->notes->pdata[n]);
    g_string_append(text, "# Columns: bin centre (keV), photons/s/keV\n");
    for (int b = 0; b < spectrum->bins.count; b++) {
        char row[64];
        int length = snprintf(row, sizeof row, "%.12g %.8e\n", centre_of(spectrum->bins, b),
                              density_of(spectrum->bins, spectrum->total, b));
        g_string_append_len(text, row, length);
    }
    return itr_file_write(path, text->str, text->len, err);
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

itr_chart *itr_spectrum_chart(const itr_spectrum *spectrum)
{
    itr_bins bins = spectrum->bins;
    double least = INFINITY, most = 0;
    for (int b = 0; b < bins.count; b++) {
        least = fmin(least, density_of(bins, spectrum->total, b));
        most = fmax(most, density_of(bins, spectrum->total, b));
    }
    double floor = fmax(log10(least) - 1, log10(most) - MOST_DECADES);
    itr_chart *chart = itr_chart_create(spectrum->title, "photon energy (keV)");
    itr_chart_shape(chart, PLOT_HEIGHT, itr_band_is_wide(bins.edge[0], bins.edge[bins.count]));
    itr_chart_add_panel(chart, "log10 photons/s/keV", spectrum->lacks);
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
    return chart;
}

static itr_status write_plot(const itr_spectrum *spectrum, const char *path, itr_error *err)
{
    if (spectrum->photons == 0)
        return itr_fail(err, "%s: nothing to plot: the band is empty of photons", path);
    g_autoptr(itr_chart) chart = itr_spectrum_chart(spectrum);
    return itr_chart_write(chart, path, err);
}

typedef itr_status (*writer)(const itr_spectrum *spectrum, const char *path, itr_error *err);

static writer writer_of(const char *path)
{
    static const struct {
        const char *suffix;
        writer write;
    } formats[] = {{".png", write_plot},
                   {".pdf", write_plot},
                   {".fits", itr_table_model_write},
                   {".mod", itr_table_model_write},
                   {".txt", write_text},
                   {".dat", write_text}};
    for (size_t f = 0; f < G_N_ELEMENTS(formats); f++)
        if (itr_file_has_suffix(path, formats[f].suffix))
            return formats[f].write;
    return NULL;
}

itr_status itr_spectrum_check_path(const char *path, itr_error *err)
{
    return writer_of(path)
               ? ITR_OK
               : itr_misuse(err, "%s: the name must end in .png, .pdf, .fits, .mod, .txt or .dat",
                            path);
}

itr_status itr_spectrum_write(const itr_spectrum *spectrum, const char *path, itr_error *err)
{
    ITR_TRY(itr_spectrum_check_path(path, err));
    return writer_of(path)(spectrum, path, err);
}
