/* A frame's spectrum, by component. */
#include "analysis/spectrum/spectrum.h"
#include "dashboard/answers.h"
#include "dashboard/options.h"

static json_t *per_kev(const itr_spectrum *spectrum, const double *in_bins)
{
    const double *edge = spectrum->bins.edge;
    json_t *list = json_array();
    for (int b = 0; b < spectrum->bins.count; b++)
        json_array_append_new(list, itr_json_number(in_bins[b] / (edge[b + 1] - edge[b])));
    return list;
}

itr_status itr_answer_spectrum(const itr_http_request *http, json_t *answer, itr_error *err)
{
    g_autoptr(itr_settings) options = NULL;
    itr_spectrum_request request;
    ITR_TRY(itr_options_asked(http, itr_spectrum_options, &options, err));
    ITR_TRY(itr_spectrum_request_read(options, "", &request, err));
    g_autoptr(itr_result) result = NULL;
    g_auto(itr_spectrum) spectrum = {0};
    ITR_TRY(itr_frame_open(http, 0, &result, err));
    ITR_TRY(itr_spectrum_make(result, &request, &spectrum, err));
    g_autofree char *download = itr_download_path(http);
    if (download) {
        ITR_TRY(itr_spectrum_write(&spectrum, download, err));
        return itr_download_attach(download, answer, err);
    }
    json_t *parts = json_object(), *notes = json_array();
    for (int c = 0; c < ITR_COMPONENTS; c++)
        if (spectrum.part[c])
            json_object_set_new(parts, itr_component_names[c],
                                per_kev(&spectrum, spectrum.part[c]));
    for (guint n = 0; n < spectrum.notes->len; n++)
        json_array_append_new(notes, itr_json_message(http, spectrum.notes->pdata[n]));
    g_autofree char *in_bin = itr_spectrum_units(spectrum.units);
    g_autofree char *units = g_strconcat(in_bin, "/keV", NULL);
    json_object_update_new(
        answer, json_pack("{so ss so so so}", "edges",
                          itr_json_numbers(spectrum.bins.edge, (size_t)spectrum.bins.count + 1),
                          "units", units, "total", per_kev(&spectrum, spectrum.total), "parts",
                          parts, "notes", notes));
    return ITR_OK;
}
