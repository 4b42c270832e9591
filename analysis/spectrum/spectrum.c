#include "analysis/spectrum/spectrum.h"

#include "analysis/spectrum/elements.h"
#include "core/species.h"
#include "core/text.h"
#include "io/coordinates.h"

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
    itr_pha_clear(&spectrum->observed);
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
        note(spectrum, "Broadening: thermal only; --project adds Doppler shifts");
    else if (from.axis == ITR_OBLIQUE)
        note(spectrum, "Broadening: thermal, and Doppler seen from inclination %g, azimuth %g",
             from.inclination, from.azimuth);
    else
        note(spectrum, "Broadening: thermal, and Doppler seen from %s", sides[from.axis]);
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
         gas->result->time, gas->table->source);
    note(spectrum, "Tracers: %zu%s%s", gas->count, sight->where ? ", where " : "",
         sight->where ? sight->where : "");
    for (int a = 0; a < 2 && !isnan(region[a][0]); a++)
        note(spectrum, "Region, %s: %g to %g cm", a ? "up" : "across", region[a][0], region[a][1]);
    int axes = itr_result_axes(gas->result, "position");
    if (axes && itr_geometry_lacks_length(&gas->result->geometry, axes))
        note(spectrum,
             "Depth: 1 cm along each axis that the run lacks, unless it was given masses");
    note_elements(spectrum, "Elements", gas->elements);
    note_elements(spectrum, "Not solved by the run, and taken in equilibrium", gas->assumed);
    note_elements(spectrum, "Not solved by the run, and left out", gas->unsolved);
    for (int c = 0; c < ITR_COMPONENTS; c++)
        if (request->wanted[c])
            note(spectrum, "Holds %s: %s", itr_component_names[c], itr_component_meanings[c]);
    g_autofree char *data = itr_emission_describe(gas->table);
    note(spectrum, "Atomic data: %s; `iontrace rates --emission` lists them", data);
    if (request->wanted[ITR_LINES] || request->wanted[ITR_RRC])
        note_sight(spectrum, sight);
    spectrum->lacks = g_strdup(gas->unsolved ? "Only the solved elements" : NULL);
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
    if (request->wanted[ITR_LINES] || request->wanted[ITR_RRC])
        ITR_TRY(itr_motions_read(&gas, &request->sight, &shares, &motions, err));
    describe(&gas, request, spectrum);

    for (int c = 0; c < ITR_COMPONENTS; c++)
        spectrum->part[c] = request->wanted[c] ? g_new0(double, spectrum->bins.count) : NULL;
    ITR_TRY(itr_add_elements(&gas, &motions, spectrum->bins, spectrum->part, err));
    add_up(spectrum);
    return ITR_OK;
}
