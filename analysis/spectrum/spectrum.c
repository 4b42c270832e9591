#include "analysis/spectrum/spectrum.h"

#include "analysis/spectrum/lines.h"
#include "core/species.h"
#include "core/text.h"

#include <iontrace/version.h>
#include <math.h>

void itr_spectrum_clear(itr_spectrum *spectrum)
{
    g_free(spectrum->bins.edge);
    g_free(spectrum->total);
    for (int c = 0; c < ITR_COMPONENTS; c++)
        g_free(spectrum->part[c]);
    itr_response_free(spectrum->response);
    g_free(spectrum->channel);
    g_free(spectrum->counts);
    g_free(spectrum->observed.counts);
    g_free(spectrum->title);
    g_free(spectrum->lacks);
    g_clear_pointer(&spectrum->notes, g_ptr_array_unref);
}

itr_status itr_spectrum_bins(const itr_spectrum_request *request, itr_bins *bins, itr_error *err)
{
    double lower = request->band[0], upper = request->band[1];
    if (upper - lower < 1e-9 * upper * request->bins)
        return itr_misuse(err, "the band is too narrow for %d bins", request->bins);
    *bins = (itr_bins){request->bins, g_new(double, request->bins + 1)};
    for (int b = 0; b < bins->count; b++) {
        double along = (double)b / bins->count;
        bins->edge[b] = request->edges      ? request->edges[b]
                        : request->log_bins ? lower * pow(upper / lower, along)
                                            : lower + (upper - lower) * along;
    }
    bins->edge[bins->count] = upper;
    return ITR_OK;
}

typedef struct {
    const itr_plasma *gas;
    itr_population ions;
    itr_drivers *drivers; /* or NULL */
} census;

static void count_ions(void *context, size_t e, const double *ions_per_gram)
{
    const census *self = context;
    const itr_emitter *emitter = &self->gas->emitters[e];
    int z = self->ions.z;
    double *measure = self->ions.measure + (size_t)emitter->node * (z + 1);
    for (int n = 0; n < ITR_SHARES; n++, measure += z + 1) {
        double share = emitter->share[n];
#pragma omp simd
        for (int q = 0; q <= z; q++)
            measure[q] += share * ions_per_gram[q];
    }
    for (int d = 0; self->drivers && d < ITR_DRIVERS && d <= z; d++)
        self->drivers[e].per_gram[d] = ions_per_gram[z - d];
}

static itr_status add_elements(const itr_plasma *gas, const itr_motions *motions,
                               const itr_passband bands[ITR_LINES], itr_spectrum *spectrum,
                               itr_error *err)
{
    g_autofree double *by_charge = g_new0(double, gas->nodes *(ITR_MAX_Z + 1));
    g_autofree itr_drivers *drivers = motions->of ? g_new(itr_drivers, gas->count) : NULL;
    ITR_FOR_ELEMENTS (z, gas->elements) {
        g_autofree double *measure = g_new0(double, gas->nodes *(z + 1));
        census counted = {gas, {z, gas->nodes, gas->kt, measure}, drivers};
        if (drivers)
            memset(drivers, 0, gas->count * sizeof *drivers);
        ITR_TRY(itr_plasma_visit(gas, z, count_ions, &counted, err));
        for (int node = 0; node < gas->nodes; node++)
            for (int q = 0; q <= z; q++)
                by_charge[node * (ITR_MAX_Z + 1) + q] += measure[node * (z + 1) + q];
        if (spectrum->part[ITR_RRC])
            itr_add_recombination(counted.ions, bands[ITR_RRC]);
        if (spectrum->part[ITR_PAIRS])
            itr_add_two_photon(counted.ions, bands[ITR_PAIRS]);
        if (drivers)
            itr_add_lines(counted.ions, gas, drivers, motions, spectrum->bins,
                          spectrum->part[ITR_LINES]);
    }
    if (spectrum->part[ITR_FREE_FREE])
        itr_add_free_free((itr_population){ITR_MAX_Z, gas->nodes, gas->kt, by_charge},
                          bands[ITR_FREE_FREE]);
    return ITR_OK;
}

static void add_up(itr_spectrum *spectrum)
{
    const double *edge = spectrum->bins.edge;
    spectrum->total = g_new0(double, spectrum->bins.count);
    for (int b = 0; b < spectrum->bins.count; b++) {
        for (int c = 0; c < ITR_COMPONENTS; c++)
            if (spectrum->part[c]) /* far tails of interpolated temperatures may be negative */
                spectrum->total[b] += spectrum->part[c][b] = fmax(spectrum->part[c][b], 0);
        spectrum->photons += spectrum->total[b];
        spectrum->erg += spectrum->total[b] * (edge[b] + edge[b + 1]) / 2 * ITR_ERG_PER_KEV;
    }
}

/* Users' text must not start a line of its own. */
G_GNUC_PRINTF(2, 3) static void note(itr_spectrum *spectrum, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (char *c = text; *c; c++)
        *c = g_ascii_iscntrl(*c) ? ' ' : *c;
    g_ptr_array_add(spectrum->notes, text);
}

static void note_elements(itr_spectrum *spectrum, const char *words, itr_element_set elements)
{
    g_autofree char *symbols = itr_elements_join(elements, " ");
    if (elements)
        note(spectrum, "%s: %s", words, symbols);
}

static void note_sight(itr_spectrum *spectrum, const itr_map_request *sight)
{
    const char *const sides[] = {"+x", "-y", "+z"};
    itr_direction from = sight->direction;
    if (!sight->project)
        note(spectrum, "Broadening of lines: thermal only; --project adds Doppler shifts");
    else if (from.axis == ITR_OBLIQUE)
        note(spectrum,
             "Broadening of lines: thermal, and Doppler seen from inclination %g, azimuth %g",
             from.inclination, from.azimuth);
    else
        note(spectrum, "Broadening of lines: thermal, and Doppler seen from %s", sides[from.axis]);
}

static void describe(const itr_plasma *gas, const itr_spectrum_request *request,
                     itr_spectrum *spectrum)
{
    const itr_map_request *sight = &request->sight;
    const double(*region)[2] = sight->region;
    spectrum->title = g_strdup(sight->title);
    spectrum->notes = g_ptr_array_new_with_free_func(g_free);
    if (sight->title)
        note(spectrum, "Title: %s", sight->title);
    note(spectrum, "Spectrum of %s at %g s, by iontrace " ITR_VERSION " from %s", gas->result->path,
         gas->result->time, itr_emission_builtin()->source);
    note(spectrum, "Tracers: %zu%s%s", gas->count, sight->where ? ", where " : "",
         sight->where ? sight->where : "");
    for (int a = 0; a < 2 && !isnan(region[a][0]); a++)
        note(spectrum, "Region, %s: %g to %g cm", a ? "up" : "across", region[a][0], region[a][1]);
    note_elements(spectrum, "Elements", gas->elements);
    note_elements(spectrum, "Not solved by the run, and taken in equilibrium", gas->assumed);
    note_elements(spectrum, "Not solved by the run, and left out", gas->unsolved);
    for (int c = 0; c < ITR_COMPONENTS; c++)
        if (request->wanted[c])
            note(spectrum, "Holds %s: %s", itr_component_names[c], itr_component_meanings[c]);
    if (request->wanted[ITR_LINES]) {
        itr_element_set lineless = 0;
        ITR_FOR_ELEMENTS (z, gas->elements) {
            int count;
            itr_yields_of(z, &count);
            lineless |= count ? 0 : ITR_ELEMENT(z);
        }
        note_elements(spectrum, "Elements without data for lines", lineless);
        note_sight(spectrum, sight);
    }
    note(spectrum, ITR_LIGHT_LACKS);
    spectrum->lacks = g_strconcat("No Fe L-shell or fluorescence lines",
                                  gas->unsolved ? ", and only the solved elements" : "", NULL);
}

itr_status itr_spectrum_emit(const itr_result *result, const itr_spectrum_request *request,
                             itr_spectrum *spectrum, itr_error *err)
{
    g_auto(itr_shares) shares = {0};
    g_auto(itr_plasma) gas = {0};
    g_auto(itr_motions) motions = {0};
    ITR_TRY(itr_spectrum_bins(request, &spectrum->bins, err));
    ITR_TRY(itr_shares_read(result, &request->sight, &request->aperture, &shares, err));
    ITR_TRY(itr_plasma_read(result, shares.counted, request->elements, &gas, err));
    if (request->wanted[ITR_LINES])
        ITR_TRY(itr_motions_read(&gas, &request->sight, &shares, &motions, err));
    describe(&gas, request, spectrum);

    itr_passband bands[ITR_LINES] = {{0}};
    for (int c = 0; c < ITR_COMPONENTS; c++) {
        spectrum->part[c] = request->wanted[c] ? g_new0(double, request->bins) : NULL;
        if (request->wanted[c] && c != ITR_LINES)
            bands[c] = (itr_passband){itr_integrator_create(spectrum->bins, spectrum->part[c]),
                                      request->band[0], request->band[1], ITR_ALL_FOLDS};
    }
    itr_status status = add_elements(&gas, &motions, bands, spectrum, err);
    for (int c = 0; c < ITR_LINES; c++)
        g_clear_pointer(&bands[c].integrator, itr_integrator_finish);
    add_up(spectrum);
    return status;
}
