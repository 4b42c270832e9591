#include "analysis/emission/light.h"

#include "analysis/emission/continuum.h"

#include <math.h>

/* A band's continua are computed this far apart in ln T, and their logarithms are interpolated. */
#define CONTINUUM_STEP 0.2
#define CONTINUUM_FOLDS 14.0

/* Continua are weighted in bins of this width in ln E. */
#define WEIGHT_STEP 0.003

typedef struct {
    const itr_plasma *gas;
    int z;
    double *rate;    /* [node][z + 1], photons cm^3/s */
    double *photons; /* [row] */
} tally;

static double weight_at(const itr_light *light, double energy)
{
    return light->weight ? light->weight->at(light->weight->context, energy) : 1;
}

/* Of one ion at one temperature. */
static double continuum_rate(int z, int charge, double kt, const itr_light *light, itr_bins bins,
                             const double *weights)
{
    double measure[ITR_MAX_Z + 1] = {0}, rate = 0;
    g_autofree double *photons = g_new0(double, bins.count);
    measure[charge] = 1;
    itr_population ion = {z, 1, &kt, measure};
    itr_passband band = {itr_integrator_create(bins, photons), light->band[0], light->band[1],
                         CONTINUUM_FOLDS};
    if (light->wanted[ITR_RRC])
        itr_add_recombination(ion, band);
    if (light->wanted[ITR_FREE_FREE])
        itr_add_free_free(ion, band);
    if (light->wanted[ITR_PAIRS])
        itr_add_two_photon(ion, band);
    itr_integrator_finish(band.integrator);
    for (int b = 0; b < bins.count; b++)
        rate += weights[b] * photons[b];
    return rate;
}

static void add_continua(const tally *self, const itr_light *light, itr_bins bins,
                         const double *weights)
{
    const itr_plasma *gas = self->gas;
    double first = log(gas->kt[0]) - CONTINUUM_STEP;
    int steps = (int)((log(gas->kt[gas->nodes - 1]) - first) / CONTINUUM_STEP) + 4;
#pragma omp parallel for schedule(dynamic)
    for (int q = 0; q <= self->z; q++) {
        g_autofree double *rate = g_new0(double, steps);
        for (int step = 0; step < steps; step++)
            rate[step] = log(continuum_rate(self->z, q, exp(first + step * CONTINUUM_STEP), light,
                                            bins, weights));
        for (int node = 0; node < gas->nodes; node++) {
            double at = (log(gas->kt[node]) - first) / CONTINUUM_STEP, weight[4], log_rate = 0;
            int second = MAX((int)at, 1);
            itr_cubic_weights(at - second, weight);
            for (int i = 0; i < 4; i++)
                log_rate += weight[i] * rate[second - 1 + i];
            self->rate[node * (self->z + 1) + q] += isfinite(log_rate) ? exp(log_rate) : 0;
        }
    }
}

static void add_lines(const tally *self, const itr_light *light)
{
    int count;
    const itr_yield *yields = itr_yields_of(self->z, &count);
#pragma omp parallel for schedule(static, 16)
    for (int node = 0; node < self->gas->nodes; node++)
        for (const itr_yield *each = yields; each < yields + count; each++)
            if (light->names ? light->names & 1U << each->name
                             : each->name != ITR_TWO_PHOTON && each->energy >= light->band[0] &&
                                   each->energy < light->band[1])
                self->rate[node * (self->z + 1) + each->driver] +=
                    weight_at(light, each->energy) * itr_yield_at(each, self->gas->kt[node]);
}

static void add_emitter(void *context, size_t e, const double *ions_per_gram)
{
    const tally *self = context;
    const itr_emitter *emitter = &self->gas->emitters[e];
    const double *rate = self->rate + (size_t)emitter->node * (self->z + 1);
    double photons = 0;
    for (int n = 0; n < ITR_SHARES; n++, rate += self->z + 1) {
        double per_gram = 0;
#pragma omp simd reduction(+ : per_gram)
        for (int q = 0; q <= self->z; q++)
            per_gram += rate[q] * ions_per_gram[q];
        photons += emitter->share[n] * per_gram;
    }
    self->photons[emitter->row] += MAX(photons, 0);
}

itr_status itr_light_add(const itr_plasma *gas, const itr_light *light, double *sums,
                         itr_error *err)
{
    bool continua =
        light->wanted[ITR_RRC] || light->wanted[ITR_FREE_FREE] || light->wanted[ITR_PAIRS];
    double span = continua ? log(light->band[1] / light->band[0]) : 0;
    int count = light->weight ? (int)(span / WEIGHT_STEP) + 1 : 1;
    g_autofree double *edge = g_new(double, count + 1), *weights = g_new(double, count);
    for (int b = 0; b < count && continua; b++) {
        edge[b] = light->band[0] * exp(span * b / count);
        weights[b] = weight_at(light, light->band[0] * exp(span * (b + 0.5) / count));
    }
    edge[count] = light->band[1];
    ITR_FOR_ELEMENTS (z, gas->elements) {
        g_autofree double *rate = g_new0(double, gas->nodes *(z + 1));
        tally sum = {gas, z, rate, sums};
        if (light->wanted[ITR_LINES])
            add_lines(&sum, light);
        if (continua)
            add_continua(&sum, light, (itr_bins){count, edge}, weights);
        ITR_TRY(itr_plasma_visit(gas, z, add_emitter, &sum, err));
    }
    return ITR_OK;
}
