/* The figures of a frame by which the runs of a sweep are compared. */
#include "analysis/quantity/quantity.h"
#include "analysis/spectrum/spectrum.h"
#include "dashboard/answers.h"
#include "dashboard/frames.h"

#include <math.h>

static const char *const BANDS[] = {"0.5-2", "2-10"}; /* keV */

/* Over the tracers that are present, weighted by the element's mass. */
static itr_status mean_of(const itr_result *result, const char *name, int z, double *mean,
                          itr_error *err)
{
    g_autofree double *values = NULL, *masses = NULL;
    ITR_TRY(itr_stored_read(result, name, &values, err));
    ITR_TRY(itr_frame_masses_of(result, z, &masses, err));
    double sum = 0, mass = 0;
    for (size_t t = 0; t < result->tracers; t++)
        if (masses[t] > 0 && isfinite(values[t])) {
            sum += masses[t] * values[t];
            mass += masses[t];
        }
    *mean = sum / mass;
    return ITR_OK;
}

static itr_status add_luminosity(const itr_result *result, const char *band, json_t *answer,
                                 itr_error *err)
{
    g_autoptr(itr_settings) options = itr_options_create(itr_spectrum_options);
    g_auto(itr_spectrum) spectrum = {0};
    itr_spectrum_request request;
    ITR_TRY(itr_option_set(options, "band", band, err));
    ITR_TRY(itr_spectrum_request_read(options, "", &request, err));
    ITR_TRY(itr_spectrum_make(result, &request, &spectrum, err));
    json_object_set_new(json_object_get(answer, "luminosities"), band,
                        itr_json_number(spectrum.erg));
    json_object_set_new(answer, "lacks_elements", json_boolean(spectrum.lacks));
    return ITR_OK;
}

itr_status itr_answer_totals(const itr_http_request *http, json_t *answer, itr_error *err)
{
    g_autoptr(itr_result) result = NULL;
    ITR_TRY(itr_frame_open(http, 0, &result, err));
    json_t *charges = json_object();
    json_object_update_new(answer, json_pack("{so s{}}", "charges", charges, "luminosities"));
    ITR_FOR_ELEMENTS (z, ITR_ALL_ELEMENTS) {
        const itr_result_dataset *charge = itr_result_find_element(result, "mean_charge", z);
        double mean;
        if (!charge)
            continue;
        ITR_TRY(mean_of(result, charge->name, z, &mean, err));
        json_object_set_new(charges, itr_element_symbol(z), itr_json_number(mean));
    }
    itr_error why;
    for (size_t b = 0; b < G_N_ELEMENTS(BANDS); b++)
        if (add_luminosity(result, BANDS[b], answer, &why) != ITR_OK)
            json_object_set_new(answer, "no_light", itr_json_message(http, why.message));
    return ITR_OK;
}
