/* Threads take an element each. Their sums are added in order
 * of element, so the bits do not depend on the number of threads. */
#include "analysis/spectrum/elements.h"

#include "analysis/spectrum/ion_sums.h"
#include "analysis/spectrum/lines.h"

typedef struct {
    itr_ion_sums summed;
    double *part[ITR_COMPONENTS]; /* its lines and its recombination continuum */
    itr_status status;
    itr_error error;
} element;

static itr_passband open_band(itr_bins bins, double *sums)
{
    return (itr_passband){sums ? itr_integrator_create(bins, sums) : NULL, bins.edge[0],
                          bins.edge[bins.count], ITR_ALL_FOLDS};
}

static itr_status add_own_parts(const itr_plasma *gas, const itr_motions *motions, int z,
                                itr_bins bins, element *self)
{
    double *lines = self->part[ITR_LINES], *rrc = self->part[ITR_RRC];
    ITR_TRY(itr_ion_sums_read(gas, z, rrc && itr_fastest(motions) > 0 ? motions : NULL, lines,
                              &self->summed, &self->error));
    if (rrc) {
        itr_passband band = open_band(bins, rrc);
        itr_ion_sums_recombine(&self->summed, band);
        itr_integrator_finish(band.integrator);
    }
    return lines ? itr_add_lines(gas, motions, self->summed.ions, self->summed.heat_k, bins, lines,
                                 &self->error)
                 : ITR_OK;
}

/* Free-free emission knows only charges, so it is computed once for all elements. */
static void add_up(const itr_plasma *gas, const element *elements, itr_bins bins,
                   double *const part[ITR_COMPONENTS])
{
    g_autofree double *by_charge = g_new0(double, gas->nodes *(ITR_MAX_Z + 1));
    itr_passband pairs = open_band(bins, part[ITR_PAIRS]),
                 free_free = open_band(bins, part[ITR_FREE_FREE]);
    ITR_FOR_ELEMENTS (z, gas->elements) {
        itr_population ions = elements[z].summed.ions;
        for (int c = 0; c < ITR_COMPONENTS; c++)
            for (int b = 0; b < bins.count && elements[z].part[c]; b++)
                part[c][b] += elements[z].part[c][b];
        for (int node = 0; node < gas->nodes; node++)
            for (int q = 0; q <= z; q++)
                by_charge[node * (ITR_MAX_Z + 1) + q] += ions.measure[node * (z + 1) + q];
        if (part[ITR_PAIRS])
            itr_add_two_photon(ions, pairs);
    }
    if (part[ITR_FREE_FREE])
        itr_add_free_free((itr_population){gas->table, ITR_MAX_Z, gas->nodes, gas->kt, by_charge},
                          free_free);
    g_clear_pointer(&pairs.integrator, itr_integrator_finish);
    g_clear_pointer(&free_free.integrator, itr_integrator_finish);
}

itr_status itr_add_elements(const itr_plasma *gas, const itr_motions *motions, itr_bins bins,
                            double *const part[ITR_COMPONENTS], itr_error *err)
{
    g_autofree element *elements = g_new0(element, ITR_MAX_Z + 1);
#pragma omp parallel for schedule(dynamic)
    for (int z = ITR_MAX_Z; z > 0; z--) {
        element *self = &elements[z];
        if (!(gas->elements & ITR_ELEMENT(z)))
            continue;
        self->part[ITR_LINES] = part[ITR_LINES] ? g_new0(double, bins.count) : NULL;
        self->part[ITR_RRC] = part[ITR_RRC] ? g_new0(double, bins.count) : NULL;
        self->status = add_own_parts(gas, motions, z, bins, self);
    }
    const element *failed = elements;
    while (failed < elements + ITR_MAX_Z && failed->status == ITR_OK)
        failed++;
    if (failed->status == ITR_OK)
        add_up(gas, elements, bins, part);
    else
        *err = failed->error;
    ITR_FOR_ELEMENTS (z, gas->elements) {
        itr_ion_sums_clear(&elements[z].summed);
        for (int c = 0; c < ITR_COMPONENTS; c++)
            g_free(elements[z].part[c]);
    }
    return failed->status;
}
