#include "analysis/spectrum/complex.h"

#include "core/csv.h"
#include "core/files.h"
#include "core/species.h"
#include "plot/units.h"

const char *itr_complex_name(const itr_observer *observer, int measure)
{
    static const char *const names[] = {"luminosity", "centroid", "width", "equivalent_width"};
    if (measure == ITR_STRENGTH && observer->distance > 0)
        return itr_observer_has_telescope(observer) ? "rate" : "flux";
    return names[measure];
}

const char *itr_complex_units(const itr_observer *observer, int measure)
{
    return measure == ITR_STRENGTH ? itr_observer_units(observer) : "eV";
}

itr_status itr_complex_measure(const itr_result *result, const itr_spectrum_request *request,
                               itr_complex *found, itr_error *err)
{
    itr_spectrum_request of_lines = *request;
    of_lines.sight.observer.in_energy = of_lines.sight.observer.noisy = false;
    itr_spectrum_request of_continuum = of_lines;
    of_continuum.elements = 0;
    for (int c = 0; c < ITR_COMPONENTS; c++)
        of_continuum.wanted[c] = !(of_lines.wanted[c] = c == ITR_LINES);
    g_auto(itr_spectrum) lines = {0}, continuum = {0};
    ITR_TRY(itr_spectrum_make(result, &of_lines, &lines, err));
    ITR_TRY(itr_spectrum_make(result, &of_continuum, &continuum, err));

    const double *edge = lines.bins.edge;
    double mean = 0, variance = 0, band = edge[lines.bins.count] - edge[0];
    for (int b = 0; b < lines.bins.count; b++)
        mean += lines.total[b] / lines.photons * (edge[b] + edge[b + 1]) / 2;
    for (int b = 0; b < lines.bins.count; b++)
        variance += lines.total[b] / lines.photons * pow((edge[b] + edge[b + 1]) / 2 - mean, 2);
    *found = (itr_complex){
        result->time,
        {request->sight.observer.in_energy ? lines.erg : lines.photons, 1e3 * mean,
         1e3 * sqrt(variance),
         continuum.photons > 0 ? 1e3 * band * lines.photons / continuum.photons : NAN},
        continuum.lacks ? "The run did not solve all the gas's elements. The continuum lacks the "
                          "others, so the equivalent width is too high."
                        : NULL};
    return ITR_OK;
}

itr_status itr_complex_check_path(const char *path, itr_error *err)
{
    return itr_file_has_suffix(path, ".csv") || itr_file_has_suffix(path, ".png") ||
                   itr_file_has_suffix(path, ".pdf")
               ? ITR_OK
               : itr_misuse(err, "%s: the name must end in .csv, .png or .pdf", path);
}

static itr_status write_table(const itr_complex *series, size_t count, const itr_observer *observer,
                              const char *path, itr_error *err)
{
    const itr_dataset number = {.type = ITR_FLOAT64};
    g_autoptr(GString) text = g_string_new(NULL);
    itr_csv_heading(text, "time", "s");
    for (int m = 0; m < ITR_COMPLEX_MEASURES; m++)
        itr_csv_heading(text, itr_complex_name(observer, m), itr_complex_units(observer, m));
    itr_csv_end_line(text);
    for (const itr_complex *each = series; each < series + count; each++) {
        itr_csv_cells(text, &number, &each->time);
        for (int m = 0; m < ITR_COMPLEX_MEASURES; m++)
            itr_csv_cells(text, &number, &each->value[m]);
        itr_csv_end_line(text);
    }
    return itr_file_write(path, text->str, text->len, err);
}

static itr_status write_plot(const itr_complex *series, size_t count,
                             const itr_spectrum_request *request, const char *path, itr_error *err)
{
    const itr_observer *observer = &request->sight.observer;
    itr_unit unit = itr_time_unit(series[count - 1].time);
    g_autofree char *across = g_strdup_printf("time (%s)", unit.name);
    g_autofree char *symbols = itr_elements_join(request->elements, ", ");
    g_autofree char *what =
        g_strdup_printf("%s lines from %g to %g keV", *symbols ? symbols : "All", request->band[0],
                        request->band[1]);
    g_autofree char *strength = g_strconcat("log10 ", itr_observer_units(observer), NULL);
    const char *const labels[] = {strength, "centroid (eV)", "width (eV)", "log10 EW (eV)"};
    g_autoptr(itr_chart) chart = itr_chart_create(request->sight.title, across);
    for (int m = 0; m < ITR_COMPLEX_MEASURES; m++) {
        itr_curve curve = {g_new(double, count), g_new(double, count), count,
                           .colour = itr_curve_colour(0)};
        bool logarithmic = m == ITR_STRENGTH || m == ITR_EQUIVALENT_WIDTH;
        for (size_t i = 0; i < count; i++) {
            curve.x[i] = series[i].time / unit.size;
            curve.y[i] = logarithmic ? log10(series[i].value[m]) : series[i].value[m];
        }
        itr_chart_add_panel(chart, labels[m], m == 0 ? what : NULL);
        itr_chart_add_curve(chart, curve);
    }
    return itr_chart_write(chart, path, err);
}

itr_status itr_complex_write(const itr_complex *series, size_t count,
                             const itr_spectrum_request *request, const char *path, itr_error *err)
{
    ITR_TRY(itr_complex_check_path(path, err));
    return itr_file_has_suffix(path, ".csv")
               ? write_table(series, count, &request->sight.observer, path, err)
               : write_plot(series, count, request, path, err);
}
