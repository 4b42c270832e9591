/* One run's spectrum by component, or the totals of several on the same axes. */
#include "analysis/spectrum/spectrum.h"
#include "dashboard/answers.h"
#include "dashboard/charts.h"

enum { HEIGHT_POINTS = 300, MOST_DECADES = 8 };

itr_status itr_answer_spectrum(const itr_http_request *http, json_t *answer, itr_error *err)
{
    const char *const names[] = {"band", "component", "where", NULL};
    g_autoptr(itr_settings) options = itr_options_create(itr_spectrum_options);
    itr_spectrum_request request;
    ITR_TRY(itr_arguments_apply(http, names, options, err));
    ITR_TRY(itr_spectrum_request_read(options, "", &request, err));
    ITR_TRY(itr_zoom_asked(http, request.band, err));
    request.log_bins = itr_band_is_wide(request.band[0], request.band[1]);
    itr_plot plot = {.note = "No photons",
                     .x_name = "photon energy",
                     .y_name = "photons/s/keV",
                     .x_unit = {.name = "keV", .size = 1},
                     .ends = {request.band[0], request.band[1]},
                     .logarithmic_x = request.log_bins,
                     .decades = MOST_DECADES,
                     .height = HEIGHT_POINTS};
    ITR_TRY(itr_runs_named(http, &plot.runs, err));
    ITR_TRY(itr_comparison_asked(http, &plot.comparison, err));
    json_t *charts = json_array();
    json_object_set_new(answer, "charts", charts);
    g_autoptr(GPtrArray) totals = itr_series_list();
    for (size_t r = 0; r < plot.runs; r++) {
        g_autoptr(itr_result) result = NULL;
        g_auto(itr_spectrum) spectrum = {0};
        ITR_TRY(itr_frame_open(http, r, &result, err));
        ITR_TRY(itr_spectrum_make(result, &request, &spectrum, err));
        if (plot.runs == 1 && spectrum.photons > 0) {
            g_autoptr(itr_chart) chart = itr_spectrum_chart(&spectrum);
            return itr_chart_attach(chart, plot.y_name, 1, charts, err);
        }
        itr_series *total = itr_series_add(totals, "");
        const double *edge = spectrum.bins.edge;
        for (int b = 0; b < spectrum.bins.count; b++)
            itr_series_append(total, (edge[b] + edge[b + 1]) / 2,
                              spectrum.total[b] / (edge[b + 1] - edge[b]));
        plot.series[r] = total;
        if (spectrum.photons > 0)
            plot.note = g_intern_string(spectrum.lacks);
    }
    return itr_plot_draw(&plot, charts, err);
}
