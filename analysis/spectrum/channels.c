#include "analysis/spectrum/channels.h"

#include <math.h>

/* Channels are added until no line's error, weighted toward strong lines, is above this. */
#define TOLERANCE 2e-4
#define LEAST_WEIGHT 1e-4

/* The temperatures at which there are ions, and what the channels so far leave of each line. */
typedef struct {
    int count;
    int *node;
    double *measure;
    double *importance; /* the metric in which channels are orthonormal */
    double *rest;       /* [line][count] */
} residuals;

static void residuals_clear(residuals *self)
{
    g_free(self->node);
    g_free(self->measure);
    g_free(self->importance);
    g_free(self->rest);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(residuals, residuals_clear)

void itr_ion_lines_clear(itr_ion_lines *list)
{
    g_free(list->lines);
    g_free(list->channel);
    g_free(list->influence);
}

static void add_line(const itr_yield *yield, const itr_yield_place *places, residuals *left,
                     itr_ion_lines *list)
{
    double *rate = left->rest + (size_t)list->count * left->count, photons = 0;
    for (int i = 0; i < left->count; i++) {
        rate[i] = itr_yield_at(yield, &places[left->node[i]]);
        photons += left->measure[i] * rate[i];
    }
    if (!(photons > 1e-200))
        return;
    for (int i = 0; i < left->count; i++) {
        rate[i] /= photons;
        list->influence[left->node[i]] += rate[i];
    }
    list->lines[list->count].energy = yield->energy;
    list->lines[list->count++].photons = photons;
}

/* Take a channel's part out of a line's rest. */
static double take_out(const residuals *left, const double *channel, double *rest, double *norm)
{
    double part = 0, square = 0;
#pragma omp simd reduction(+ : part)
    for (int i = 0; i < left->count; i++)
        part += left->importance[i] * rest[i] * channel[i];
#pragma omp simd reduction(+ : square)
    for (int i = 0; i < left->count; i++) {
        rest[i] -= part * channel[i];
        square += left->importance[i] * rest[i] * rest[i];
    }
    *norm = sqrt(square);
    return part;
}

/* Gram-Schmidt. Each channel is the rest of the line that is worst off. */
static void find_channels(residuals *left, int nodes, itr_ion_lines *list)
{
    g_autofree double *channel = g_new0(double, left->count);
    double photons = 0;
    for (int l = 0; l < list->count; l++)
        photons += list->lines[l].photons;
    list->channel = g_new0(double, (size_t)MIN(left->count, ITR_MOST_CHANNELS) * nodes);
    for (;;) {
        double most = list->channels ? TOLERANCE : 0, worst_norm = 0;
        const double *worst = NULL;
        for (int l = 0; l < list->count; l++) {
            double *rest = left->rest + (size_t)l * left->count, norm;
            list->lines[l].mixture[MAX(list->channels - 1, 0)] =
                take_out(left, channel, rest, &norm);
            double need =
                norm * sqrt(list->count * (list->lines[l].photons / photons + LEAST_WEIGHT));
            if (need > most) {
                most = need;
                worst = rest;
                worst_norm = norm;
            }
        }
        if (!worst || list->channels == MIN(left->count, ITR_MOST_CHANNELS))
            return;
        for (int i = 0; i < left->count; i++)
            list->channel[list->channels * nodes + left->node[i]] = channel[i] =
                worst[i] / worst_norm;
        list->channels++;
    }
}

void itr_ion_lines_find(itr_population ions, const itr_yield_place *places, int charge,
                        double lowest, double highest, itr_ion_lines *list)
{
    g_auto(residuals) left = {.node = g_new0(int, ions.nodes),
                              .measure = g_new0(double, ions.nodes),
                              .importance = g_new0(double, ions.nodes)};
    for (int node = 0; node < ions.nodes; node++) {
        left.node[left.count] = node;
        left.measure[left.count] = ions.measure[(size_t)node * (ions.z + 1) + charge];
        left.count += left.measure[left.count] != 0;
    }
    const itr_yield *first = itr_yields_of(ions.table, ions.z, charge),
                    *end = itr_yields_of(ions.table, ions.z, charge + 1);
    while (first < end && left.count && (first->name == ITR_TWO_PHOTON || first->energy < lowest))
        first++;
    if (first == end || left.count == 0)
        return;
    list->lines = g_new0(itr_line, end - first);
    list->influence = g_new0(double, ions.nodes);
    left.rest = g_new0(double, (size_t)(end - first) * left.count);
    for (const itr_yield *yield = first; yield < end && yield->energy < highest; yield++)
        add_line(yield, places, &left, list);
    /* The metric is that of chi-squared, so that errors count relative to a temperature's own
     * light. */
    for (int i = 0; i < left.count; i++) {
        double measure = fabs(left.measure[i]), influence = list->influence[left.node[i]];
        left.importance[i] = measure * influence > 1e-30 ? measure / influence : 0;
    }
    find_channels(&left, ions.nodes, list);
}
