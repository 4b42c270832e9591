/* A spectrum in the format that a file's name asks for. */
#include "analysis/spectrum/spectrum.h"
#include "core/files.h"

char *itr_spectrum_units(const char *units)
{
    GString *words = g_string_new(units);
    g_string_replace(words, "photon", "photons", 1);
    g_string_replace(words, "count", "counts", 1);
    return g_string_free(words, FALSE);
}

static itr_status write_text(const itr_spectrum *spectrum, const char *path, itr_error *err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint n = 0; n < spectrum->notes->len; n++)
        g_string_append_printf(text, "# %s\n", (const char *)spectrum->notes->pdata[n]);
    g_autofree char *units = itr_spectrum_units(spectrum->units);
    g_string_append_printf(text, "# Columns: bin centre (keV), %s/keV\n", units);
    const double *edge = spectrum->bins.edge;
    for (int b = 0; b < spectrum->bins.count; b++) {
        char row[64];
        int length = snprintf(row, sizeof row, "%.12g %.8e\n", (edge[b] + edge[b + 1]) / 2,
                              spectrum->total[b] / (edge[b + 1] - edge[b]));
        g_string_append_len(text, row, length);
    }
    return itr_file_write(path, text->str, text->len, err);
}

static itr_status write_plot(const itr_spectrum *spectrum, const char *path, itr_error *err)
{
    if (spectrum->photons == 0)
        return itr_fail(err, "%s: nothing to plot: the band is empty of photons", path);
    g_autoptr(itr_chart) chart = itr_spectrum_chart(spectrum);
    return itr_chart_write(chart, path, err);
}

static itr_status write_pha(const itr_spectrum *spectrum, const char *path, itr_error *err)
{
    return itr_pha_write(spectrum->counts, &spectrum->observer, spectrum->response, spectrum->notes,
                         path, err);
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
                   {".pha", write_pha},
                   {".pi", write_pha},
                   {".txt", write_text},
                   {".dat", write_text}};
    for (size_t f = 0; f < G_N_ELEMENTS(formats); f++)
        if (itr_file_has_suffix(path, formats[f].suffix))
            return formats[f].write;
    return NULL;
}

static itr_status check_format(const itr_observer *observer, const char *path, itr_error *err)
{
    writer write = writer_of(path);
    if (!write)
        return itr_misuse(
            err, "%s: the name must end in .png, .pdf, .pha, .pi, .fits, .mod, .txt or .dat", path);
    if (write == write_pha && observer->exposure == 0)
        return itr_misuse(err, "%s: a PHA file needs --distance, --arf, --rmf and --exposure",
                          path);
    if (write == itr_table_model_write &&
        (itr_observer_has_telescope(observer) || observer->in_energy))
        return itr_misuse(err, "%s: a table model holds photons, not %s", path,
                          observer->in_energy ? "energy" : "counts; name a .pha file for those");
    return ITR_OK;
}

itr_status itr_spectrum_check_path(const itr_spectrum_request *request, const char *path,
                                   itr_error *err)
{
    ITR_TRY(check_format(&request->sight.observer, path, err));
    if (request->observed && writer_of(path) != write_plot)
        return itr_misuse(err, "%s: only a .png or .pdf plot shows an observed spectrum", path);
    return ITR_OK;
}

itr_status itr_spectrum_write(const itr_spectrum *spectrum, const char *path, itr_error *err)
{
    ITR_TRY(check_format(&spectrum->observer, path, err));
    return writer_of(path)(spectrum, path, err);
}
