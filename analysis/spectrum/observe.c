/* From the photons that the gas emits to what an observer records. */
#include "analysis/spectrum/spectrum.h"

#include <iontrace/constants.h>
#include <math.h>

/* Where absorption or energy weighs the photons, bins are cut into parts no wider than this in
 * ln E, which is about the resolution of the cross sections. */
#define WIDEST_PART 1e-3

/* The bins of the emitted spectrum: those of the observer's, cut up and taken to the gas's frame.
 */
typedef struct {
    int count;
    double *edge; /* [count + 1], keV at rest */
    int *bin;     /* [count]: the observer's */
} rest_bins;

static void rest_bins_clear(rest_bins *parts)
{
    g_free(parts->edge);
    g_free(parts->bin);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rest_bins, rest_bins_clear)

static int parts_of(itr_bins bins, int b, const itr_observer *observer)
{
    bool weighed = observer->column > 0 || observer->in_energy;
    return weighed ? (int)(log(bins.edge[b + 1] / bins.edge[b]) / WIDEST_PART) + 1 : 1;
}

static rest_bins cut_up(itr_bins bins, const itr_observer *observer)
{
    int count = 0;
    for (int b = 0; b < bins.count; b++)
        count += parts_of(bins, b, observer);
    rest_bins rest = {0, g_new0(double, count + 1), g_new0(int, count + 1)};
    double stretch = 1 + observer->redshift;
    for (int b = 0; b < bins.count; b++)
        for (int p = 0, parts = parts_of(bins, b, observer); p < parts; p++) {
            rest.bin[rest.count] = b;
            rest.edge[rest.count++] =
                stretch * bins.edge[b] * pow(bins.edge[b + 1] / bins.edge[b], (double)p / parts);
        }
    rest.edge[count] = stretch * bins.edge[bins.count];
    return rest;
}

/* Turn the emitted spectrum into the one that arrives, in the observer's bins. */
static void propagate(const rest_bins *rest, itr_bins bins, itr_spectrum *spectrum)
{
    itr_observer counter = spectrum->observer;
    counter.in_energy = false;
    spectrum->photons = spectrum->erg = 0;
    for (int c = 0; c < ITR_COMPONENTS; c++) {
        g_autofree double *emitted = spectrum->part[c];
        spectrum->part[c] = emitted ? g_new0(double, bins.count) : NULL;
        for (int p = 0; emitted && p < rest->count; p++) {
            double kev = (rest->edge[p] + rest->edge[p + 1]) / 2 / (1 + counter.redshift);
            double photons = emitted[p] * itr_observer_gain(&counter, kev);
            double erg = photons * kev * ITR_ERG_PER_KEV;
            spectrum->part[c][rest->bin[p]] += spectrum->observer.in_energy ? erg : photons;
            spectrum->photons += photons;
            spectrum->erg += erg;
        }
    }
    g_free(spectrum->bins.edge);
    spectrum->bins =
        (itr_bins){bins.count, g_memdup2(bins.edge, (bins.count + 1) * sizeof(double))};
}

static void add_parts(itr_spectrum *spectrum)
{
    g_free(spectrum->total);
    spectrum->total = g_new0(double, spectrum->bins.count);
    for (int c = 0; c < ITR_COMPONENTS; c++)
        for (int b = 0; spectrum->part[c] && b < spectrum->bins.count; b++)
            spectrum->total[b] += spectrum->part[c][b];
}

/* A new array of the values of the spectrum's channels, times a factor. */
static double *pick(const itr_spectrum *spectrum, const double *of_channels, double factor)
{
    double *values = g_new(double, spectrum->bins.count + 1);
    for (int b = 0; b < spectrum->bins.count; b++)
        values[b] = factor * of_channels[spectrum->channel[b]];
    return values;
}

/* The bins become the band's channels, in order of energy. */
static void list_channels(const double band[2], itr_spectrum *spectrum)
{
    const itr_response *response = spectrum->response;
    int last = response->channels - 1, count = 0;
    double *edge = g_new(double, last + 2);
    spectrum->channel = g_new(int, last + 1);
    for (int i = 0; i <= last; i++) {
        int c = response->lower[0] > response->lower[last] ? last - i : i;
        if (itr_response_band_holds(response, band, c)) {
            spectrum->channel[count] = c;
            edge[count++] = fmax(response->lower[c], 1e-3 * response->upper[c]);
            edge[count] = response->upper[c];
        }
    }
    g_free(spectrum->bins.edge);
    spectrum->bins = (itr_bins){count, edge};
}

static void detect(const double band[2], itr_spectrum *spectrum)
{
    const itr_response *response = spectrum->response;
    double exposure = spectrum->observer.exposure > 0 ? spectrum->observer.exposure : 1;
    list_channels(band, spectrum);
    spectrum->counts = g_new0(double, response->channels);
    for (int c = 0; c < ITR_COMPONENTS; c++) {
        g_autofree double *photons = spectrum->part[c];
        if (!photons)
            continue;
        g_autofree double *rates = itr_response_fold(response, photons);
        spectrum->part[c] = pick(spectrum, rates, 1);
        for (int channel = 0; channel < response->channels; channel++)
            spectrum->counts[channel] += exposure * rates[channel];
    }
    itr_observer_add_noise(&spectrum->observer, spectrum->counts, (size_t)response->channels);
    g_free(spectrum->total);
    spectrum->total = pick(spectrum, spectrum->counts, 1 / exposure);
    spectrum->photons = spectrum->erg = 0;
    for (int b = 0; b < spectrum->bins.count; b++)
        spectrum->photons += spectrum->total[b];
}

static void describe(const itr_spectrum_request *request, itr_spectrum *spectrum)
{
    const itr_aperture *aperture = &request->aperture;
    if (aperture->shape != ITR_WHOLE_SKY)
        g_ptr_array_add(spectrum->notes,
                        g_strdup_printf("Region on the sky: %s %s",
                                        itr_aperture_names[aperture->shape], aperture->text));
    itr_observer_describe(&spectrum->observer, spectrum->notes);
}

itr_status itr_spectrum_make(const itr_result *result, const itr_spectrum_request *request,
                             itr_spectrum *spectrum, itr_error *err)
{
    const itr_observer *observer = &request->sight.observer;
    spectrum->observer = *observer;
    spectrum->units = itr_observer_units(observer);
    ITR_TRY(itr_response_read(observer, &spectrum->response, err));
    const itr_response *response = spectrum->response;
    if (response)
        ITR_TRY(itr_response_check_band(response, request->band, err));
    if (response && request->observed)
        ITR_TRY(itr_pha_read(request->observed, response, &spectrum->observed, err));
    g_auto(itr_spectrum) asked = {0};
    if (!response)
        ITR_TRY(itr_spectrum_bins(request, &asked.bins, err));
    itr_bins bins = response ? (itr_bins){response->bins, response->edge} : asked.bins;

    g_auto(rest_bins) rest = cut_up(bins, observer);
    itr_spectrum_request at_rest = *request;
    at_rest.bins = rest.count;
    at_rest.edges = rest.edge;
    at_rest.band[0] = rest.edge[0];
    at_rest.band[1] = rest.edge[rest.count];
    ITR_TRY(itr_spectrum_emit(result, &at_rest, spectrum, err));
    describe(request, spectrum);
    propagate(&rest, bins, spectrum);
    if (response)
        detect(request->band, spectrum);
    else
        add_parts(spectrum);
    return ITR_OK;
}
