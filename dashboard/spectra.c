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

static json_t *observed_rates(const itr_spectrum *spectrum)
{
    if (!spectrum->observed.counts)
        return NULL;
    g_autofree double *rates = g_new(double, spectrum->bins.count);
    for (int b = 0; b < spectrum->bins.count; b++)
        rates[b] = spectrum->observed.counts[spectrum->channel[b]] / spectrum->observed.exposure;
    return per_kev(spectrum, rates);
}

/* A PHA file without an RMF of the user's comes with a second file, so it is left to the command.
 */
static json_t *formats_of(const itr_spectrum_request *request)
{
    json_t *formats = json_array();
    for (const char *const *name = (const char *[]){".png", ".pdf", ".fits", ".pha", ".txt", NULL};
         *name; name++)
        if (itr_spectrum_check_path(request, *name, &(itr_error){0}) == ITR_OK &&
            (request->sight.observer.rmf || !g_str_equal(*name, ".pha")))
            json_array_append_new(formats, json_string(*name + 1));
    return formats;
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
        ITR_TRY(itr_spectrum_check_path(&request, download, err));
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
    g_autofree char *units = itr_spectrum_units(spectrum.units);
    json_object_update_new(
        answer,
        json_pack("{so ss+ sb so so so* so so}", "edges",
                  itr_json_numbers(spectrum.bins.edge, (size_t)spectrum.bins.count + 1), "units",
                  units, "/keV", "channels", spectrum.response != NULL, "total",
                  per_kev(&spectrum, spectrum.total), "parts", parts, "observed",
                  observed_rates(&spectrum), "formats", formats_of(&request), "notes", notes));
    return ITR_OK;
}
