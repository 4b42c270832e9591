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
} element;

static double weight_at(const itr_light *light, double energy)
{
    return light->weight ? light->weight->at(light->weight->context, energy) : 1;
}

/* Of one ion at one temperature. */
static double continuum_rate(const element *self, int charge, double kt, const itr_light *light,
                             itr_bins bins, const double *weights)
{
    double measure[ITR_MAX_Z + 1] = {0}, rate = 0;
    g_autofree double *photons = g_new0(double, bins.count);
    measure[charge] = 1;
    itr_population ion = {self->gas->table, self->z, 1, &kt, measure};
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

static void add_continua(const element *self, const itr_light *light, itr_bins bins,
                         const double *weights)
{
    const itr_plasma *gas = self->gas;
    double first = log(gas->kt[0]) - CONTINUUM_STEP;
    int steps = (int)((log(gas->kt[gas->nodes - 1]) - first) / CONTINUUM_STEP) + 4;
#pragma omp parallel for schedule(dynamic)
    for (int q = 0; q <= self->z; q++) {
        g_autofree double *rate = g_new0(double, steps);
        for (int step = 0; step < steps; step++)
            rate[step] = log(
                continuum_rate(self, q, exp(first + step * CONTINUUM_STEP), light, bins, weights));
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

static bool is_wanted(const itr_light *light, const itr_yield *line)
{
    return line->name != ITR_TWO_PHOTON && (!light->names || light->names & 1U << line->name) &&
           line->energy >= light->band[0] && line->energy < light->band[1];
}

static void add_lines(const element *self, const itr_light *light)
{
    const itr_plasma *gas = self->gas;
    int z = self->z;
#pragma omp parallel for schedule(dynamic)
    for (int q = 0; q <= z; q++) {
        g_autofree double *rate = g_new0(double, gas->nodes);
        for (const itr_yield *line = itr_yields_of(gas->table, z, q);
             line < itr_yields_of(gas->table, z, q + 1); line++) {
            double weight = is_wanted(light, line) ? weight_at(light, line->energy) : 0;
            for (int node = 0; node < gas->nodes && weight > 0; node++)
                rate[node] += weight * itr_yield_at(line, &gas->places[node]);
        }
        for (int node = 0; node < gas->nodes; node++)
            self->rate[node * (z + 1) + q] += rate[node];
    }
}

static void add_emitter(void *context, size_t e, const itr_ions *ions)
{
    const element *self = context;
    const itr_emitter *emitter = &self->gas->emitters[e];
    int count = self->z + 1;
    const double *rate = self->rate + (size_t)emitter->node * count, *share = emitter->share;
    double photons = 0;
#pragma omp simd reduction(+ : photons)
    for (int q = 0; q < count; q++)
        photons += ions->fraction[q] * itr_shared_sum(share, rate + q, count);
    self->photons[emitter->row] += ions->per_gram * MAX(photons, 0);
}

static bool has_line(const itr_emission_table *table, int z, const itr_light *light)
{
    const itr_yield *line = itr_yields_of(table, z, 0), *end = itr_yields_of(table, z, z + 1);
    while (line < end && !is_wanted(light, line))
        line++;
    return line < end;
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
        if (light->names && !has_line(gas->table, z, light))
            return itr_fail(err, "there are no data for such lines of %s", itr_element_symbol(z));
        element sum = {gas, z, rate, sums};
        if (light->wanted[ITR_LINES])
            add_lines(&sum, light);
        if (continua)
            add_continua(&sum, light, (itr_bins){count, edge}, weights);
        ITR_TRY(itr_plasma_visit(gas, z, ITR_VISIT_SHARED, add_emitter, &sum, err));
    }
    return ITR_OK;
}
