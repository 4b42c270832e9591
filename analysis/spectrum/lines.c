/* Tracers add their Gaussians to a profile for each channel of each ion. A line's shape is then a
 * mixture of those, so tracers are visited once, not once for each line. */
#include "analysis/spectrum/lines.h"

#include "analysis/spectrum/channels.h"
#include "analysis/spectrum/profile.h"
#include "cpu.h"

#include <string.h>

/* Ions that are left out of the shapes have less than this share of any line, all together. */
#define NEGLIGIBLE 1e-7

/* For all rings or shells, for each element. */
#define POINT_BUDGET 8e6

enum { LANES = ITR_PROFILE_LANES };

typedef struct {
    const itr_plasma *gas;
    const itr_motions *motions;
    int z, lines;
    itr_ion_lines of[ITR_MAX_Z + 1];
    int first_channel[ITR_MAX_Z + 2];
    double *channel;   /* [node][channel] */
    double *influence; /* [node][charge] */
    double sigma_at_1_k;
    double *speeds; /* room for one emitter's points */
    itr_profile *profile;
} element;

static void element_clear(element *self)
{
    for (int q = 0; q <= self->z; q++)
        itr_ion_lines_clear(&self->of[q]);
    g_free(self->channel);
    g_free(self->influence);
    g_free(self->speeds);
    itr_profile_free(self->profile);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(element, element_clear)

/* Over the speed of light. */
static double thermal_sigma(const element *self, double t_k)
{
    return self->sigma_at_1_k * sqrt(MAX(t_k, 1));
}

/* Put all ions' channels side by side, as an emitter needs them. */
static void gather_channels(element *self)
{
    size_t nodes = self->gas->nodes, channels = self->first_channel[self->z + 1];
    self->channel = g_new0(double, nodes *channels + LANES);
    self->influence = g_new0(double, nodes *(self->z + 1));
    for (int q = 0; q <= self->z; q++)
        for (size_t node = 0; node < nodes && self->of[q].channels; node++) {
            self->influence[node * (self->z + 1) + q] = self->of[q].influence[node];
            for (int c = 0; c < self->of[q].channels; c++)
                self->channel[node * channels + self->first_channel[q] + c] =
                    self->of[q].channel[c * nodes + node];
        }
}

/* Fill in an emitter's areas, from the first to the last of its ions that matter. */
ITR_FOR_EACH_CPU static itr_channel_values find_areas(const element *self,
                                                      const itr_emitter *emitter,
                                                      const itr_ions *ions, double *areas,
                                                      double *share)
{
    int count = self->z + 1, first = 0, end = count;
    size_t channels = self->first_channel[count];
    const double *influence = self->influence + (size_t)emitter->node * count,
                 *channel = self->channel + emitter->node * channels;
    double own[ITR_MAX_Z + 1], least = NEGLIGIBLE / (double)self->gas->count;
    double amount[ITR_SHARES], fraction[ITR_MAX_Z + 1];
    for (int n = 0; n < ITR_SHARES; n++)
        amount[n] = emitter->share[n] * ions->per_gram;
#pragma omp simd
    for (int q = 0; q < count; q++) {
        fraction[q] = ions->fraction[q];
        own[q] = fraction[q] * itr_shared_sum(amount, influence + q, count);
    }
    while (first < end && own[first] < least)
        first++;
    while (first < end && own[end - 1] < least)
        end--;
    int start = self->first_channel[first], stop = self->first_channel[end];
    double sum = 0;
    memset(areas + start - start % LANES, 0, LANES * sizeof *areas);
    for (int q = first; q < end; q++) {
        sum += own[q];
        /* Whole vectors are quicker. The next ion writes over what is too much. */
        for (int c = self->first_channel[q]; c < self->first_channel[q + 1]; c += LANES)
#pragma omp simd
            for (int lane = 0; lane < LANES; lane++)
                areas[c + lane] =
                    fraction[q] * itr_shared_sum(amount, channel + c + lane, channels);
    }
    memset(areas + stop, 0, LANES * sizeof *areas);
    *share = sum / self->lines;
    int before = start % LANES, after = start < stop ? -stop & (LANES - 1) : -before;
    return (itr_channel_values){start - before, before + stop - start + after,
                                areas + start - before};
}

static void add_emitter(void *context, size_t e, const itr_ions *ions)
{
    const element *self = context;
    double room[(ITR_MAX_Z + 1) * ITR_MOST_CHANNELS + LANES], share;
    itr_channel_values areas = find_areas(self, &self->gas->emitters[e], ions, room, &share);
    if (areas.count == 0)
        return;
    double sigma = itr_profile_sigma(self->profile, thermal_sigma(self, ions->t_k));
    itr_motion ring = itr_whole_ring(self->motions, e);
    if (ring.swing >= ITR_RING_LEAST_SWING * sigma) {
        itr_profile_add_ring(self->profile, (itr_ring){ring.shift, ring.swing, sigma}, areas);
        return;
    }
    int points = itr_points_of(self->motions, e, (itr_point_spacing){sigma, POINT_BUDGET, share},
                               self->speeds);
    itr_profile_add(self->profile, self->speeds, points, sigma, areas);
}

static void draw_lines(const element *self, int charge, itr_bins bins, double *sums)
{
    const itr_ion_lines *list = &self->of[charge];
    itr_profile_select(self->profile, self->first_channel[charge], list->channels);
    for (const itr_line *line = list->lines; line < list->lines + list->count; line++) {
        if (line == list->lines || list->channels > 1)
            itr_profile_mix(self->profile, list->channels > 1 ? line->mixture : &(double){1});
        itr_profile_draw(self->profile, line->energy, line->photons, bins, sums);
    }
}

itr_status itr_add_lines(const itr_plasma *gas, const itr_motions *motions, itr_population ions,
                         const double heat_k[2], itr_bins bins, double *sums, itr_error *err)
{
    int z = ions.z;
    g_auto(element) self = {gas, motions, .z = z};
    self.sigma_at_1_k = sqrt(ITR_BOLTZMANN_ERG_K / itr_element_mass_g(z)) / ITR_LIGHT_CM_S;
    double least = thermal_sigma(&self, heat_k[0]), most = thermal_sigma(&self, heat_k[1]);
    double reach = 1.01 * itr_fastest(motions) + 8 * most;
    for (int q = 0; q <= z; q++) {
        itr_ion_lines_find(ions, gas->places, q, bins.edge[0] / (1 + reach),
                           reach < 1 ? bins.edge[bins.count] / (1 - reach) : INFINITY, &self.of[q]);
        self.first_channel[q + 1] = self.first_channel[q] + self.of[q].channels;
        self.lines += self.of[q].count;
    }
    if (self.first_channel[z + 1] == 0)
        return ITR_OK;
    gather_channels(&self);
    self.speeds = g_new(double, ITR_MOST_POINTS_EACH);
    self.profile = itr_profile_create(self.first_channel[z + 1], itr_fastest(motions), least, most);
    ITR_TRY(itr_plasma_visit(gas, z, ITR_VISIT_HEAT, add_emitter, &self, err));
    itr_profile_finish(self.profile);
    for (int q = 0; q <= z; q++)
        if (self.of[q].channels)
            draw_lines(&self, q, bins, sums);
    return ITR_OK;
}
