/* A line's strength comes from the summed ions. Its shape depends on which tracers emit it, and so
 * on how its rate varies over ions and temperatures. An element's hundreds of lines vary in much
 * the same ways, so their rates are written as mixtures of a few channels, and tracers are visited
 * once for the channels, not once for each line. */
#include "analysis/spectrum/lines.h"

#include "analysis/spectrum/profile.h"
#include "cpu.h"

#include <math.h>
#include <omp.h>

/* Rings or shells get about this many points in all, unless fewer resolve them. Half go by
 * brightness and half evenly, since a faint tracer may be all that some bins see. */
#define MOST_POINTS 8e6
#define MOST_POINTS_EACH 4e4
#define RING_POINTS_PER_SIGMA 2.5
#define SHELL_POINTS_PER_SIGMA 16.0
#define GOLDEN 0.6180339887498949

enum { MANY_EMITTERS = 1000 };

typedef struct {
    double energy, photons;
    double *rest; /* [state]: its rate over its photons, less what the channels give */
    double rest_norm;
    itr_channels mixture;
} line;

/* A state is a temperature and a driver: [node][electrons]. */
typedef struct {
    int count, states;
    line *lines;
    double *importance;     /* [state]: the metric in which channels are orthonormal */
    itr_channels *channels; /* [state] */
    double *brightness;     /* [state]: the rate of all the lines */
    double photons;
} line_list;

static void line_list_clear(line_list *list)
{
    for (int l = 0; l < list->count; l++)
        g_free(list->lines[l].rest);
    g_free(list->lines);
    g_free(list->importance);
    g_free(list->channels);
    g_free(list->brightness);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(line_list, line_list_clear)

static double measure_of(itr_population ions, int state)
{
    int charge = ions.z - state % ITR_DRIVERS;
    return charge < 0 ? 0 : ions.measure[(size_t)(state / ITR_DRIVERS) * (ions.z + 1) + charge];
}

/* Rates are taken only where there are ions. */
static void rate_line(line *self, const itr_yield *yield, const itr_yield *end, itr_population ions)
{
    self->energy = yield->energy;
    self->rest = g_new0(double, ions.nodes *ITR_DRIVERS);
    for (int decay = yield->decay; yield < end && yield->decay == decay; yield++)
        for (int node = 0; node < ions.nodes; node++) {
            int state = node * ITR_DRIVERS + ions.z - yield->driver;
            double measure = measure_of(ions, state), kt = ions.kt[node];
            if (measure == 0 || yield->threshold > ITR_ALL_FOLDS * kt)
                continue;
            double rate = itr_yield_at(yield, kt);
            self->rest[state] += rate;
            self->photons += measure * rate;
        }
}

/* The lines that can reach the bins, if they move by up to `reach` of their energy. */
static line_list list_lines(itr_population ions, itr_bins bins, double reach)
{
    int count;
    const itr_yield *yields = itr_yields_of(ions.z, &count);
    line_list list = {.states = ions.nodes * ITR_DRIVERS, .lines = g_new0(line, count + 1)};
#pragma omp parallel for schedule(dynamic, 8) if (ions.nodes > MANY_EMITTERS / 10)
    for (int y = 0; y < count; y++)
        if ((y == 0 || yields[y].decay != yields[y - 1].decay) &&
            yields[y].name != ITR_TWO_PHOTON && yields[y].energy * (1 + reach) > bins.edge[0] &&
            yields[y].energy * (1 - reach) < bins.edge[bins.count])
            rate_line(&list.lines[y], yields + y, yields + count, ions);
    for (int y = 0; y < count; y++)
        if (list.lines[y].photons > 1e-200)
            list.lines[list.count++] = list.lines[y];
        else
            g_free(list.lines[y].rest);
    return list;
}

static double inner(const line_list *list, const double *a, const double *b)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int s = 0; s < list->states; s++)
        sum += list->importance[s] * a[s] * b[s];
    return sum;
}

/* The metric is that of chi-squared, so that errors count relative to a state's own light. */
static void weigh_states(line_list *list, itr_population ions)
{
    list->importance = g_new0(double, list->states);
    list->brightness = g_new0(double, list->states);
    for (line *each = list->lines; each < list->lines + list->count; each++) {
        list->photons += each->photons;
        for (int s = 0; s < list->states; s++) {
            list->brightness[s] += each->rest[s];
            each->rest[s] /= each->photons;
            list->importance[s] += each->rest[s];
        }
    }
    for (int s = 0; s < list->states; s++) {
        double measure = fabs(measure_of(ions, s));
        list->importance[s] =
            measure * list->importance[s] > 1e-30 ? measure / list->importance[s] : 0;
    }
}

/* Gram-Schmidt. Each channel is the rest of the line that is worst off, with a bias toward strong
 * lines. */
static void find_channels(line_list *list)
{
    list->channels = g_new0(itr_channels, list->states);
    g_autofree double *channel = g_new0(double, list->states);
    for (int c = 0; c <= ITR_CHANNELS; c++) {
#pragma omp parallel for if (list->states > MANY_EMITTERS)
        for (int l = 0; l < list->count; l++) {
            line *each = &list->lines[l];
            if (c > 0) {
                double part = each->mixture.in[c - 1] = inner(list, each->rest, channel);
#pragma omp simd
                for (int s = 0; s < list->states; s++)
                    each->rest[s] -= part * channel[s];
            }
            each->rest_norm = sqrt(inner(list, each->rest, each->rest));
        }
        const line *worst = NULL;
        double most = 0;
        for (const line *each = list->lines; each < list->lines + list->count; each++) {
            double need = each->rest_norm * sqrt(each->photons / list->photons + 1e-6);
            worst = need > most ? each : worst;
            most = fmax(most, need);
        }
        if (c == ITR_CHANNELS || most < 1e-10)
            return;
        for (int s = 0; s < list->states; s++)
            list->channels[s].in[c] = channel[s] = worst->rest[s] / worst->rest_norm;
    }
}

/* Gives the emitter's photons/s in all the lines. */
ITR_FOR_EACH_CPU static double light_of(const line_list *list, const itr_emitter *emitter,
                                        const itr_drivers *drivers, itr_channels *areas)
{
    double photons = 0;
    itr_channels sum = {{0}};
    for (int n = 0, state = emitter->node * ITR_DRIVERS; n < ITR_SHARES; n++)
        for (int d = 0; d < ITR_DRIVERS; d++, state++) {
            double measure = emitter->share[n] * drivers->per_gram[d];
            photons += measure * list->brightness[state];
#pragma omp simd
            for (int c = 0; c < ITR_CHANNELS; c++)
                sum.in[c] += measure * list->channels[state].in[c];
        }
    *areas = sum;
    return photons;
}

/* A ring is cut evenly in azimuth, and a shell in speed. One that is too faint for all the points
 * that it needs starts at a phase of its own, so that the errors of many such cancel. */
static void add_emitter(itr_profile *profile, const itr_motions *motions, double sigma,
                        double allowed, size_t number, itr_channels *areas)
{
    itr_motion motion = motions->of[number];
    double density = motions->shells ? SHELL_POINTS_PER_SIGMA : RING_POINTS_PER_SIGMA;
    double swing = motion.swing / itr_profile_sigma(profile, sigma);
    double needed = swing < 0.01 ? 1 : density * swing + 3;
    int points = (int)fmin(fmin(needed, allowed + 1), MOST_POINTS_EACH);
    double turns = GOLDEN * (double)number,
           phase = allowed + 1 >= needed ? 0.5 : turns - floor(turns);
    for (int c = 0; c < ITR_CHANNELS; c++)
        areas->in[c] /= points;
    for (int p = 0; p < points; p++)
        itr_profile_add(profile, itr_motion_speed(motions, number, (p + phase) / points), sigma,
                        areas);
}

void itr_add_lines(itr_population ions, const itr_plasma *gas, const itr_drivers *drivers,
                   const itr_motions *motions, itr_bins bins, double *sums)
{
    double slowness = sqrt(ITR_ATOMIC_MASS_UNIT_G / itr_element_mass_g(ions.z));
    double fastest = (double)motions->most.shift + motions->most.swing;
    double least = slowness * motions->least_thermal, most = slowness * motions->most.thermal;
    g_auto(line_list) list = list_lines(ions, bins, 1.01 * fastest + 8 * most);
    if (list.count == 0)
        return;
    weigh_states(&list, ions);
    find_channels(&list);

    g_autoptr(itr_profile) profile = itr_profile_create(fastest, least, most);
    int parts = gas->count > MANY_EMITTERS ? omp_get_max_threads() : 1;
#pragma omp parallel for ordered schedule(static, 1) num_threads(parts)
    for (int part = 0; part < parts; part++) {
        g_autoptr(itr_profile) own = itr_profile_create(fastest, least, most);
        for (size_t e = part; e < gas->count; e += parts) {
            itr_channels areas;
            double share = light_of(&list, &gas->emitters[e], &drivers[e], &areas) / list.photons;
            if (share > 0)
                add_emitter(own, motions, slowness * motions->of[e].thermal,
                            MOST_POINTS * (share + 1. / gas->count) / 2, e, &areas);
        }
#pragma omp ordered
        itr_profile_merge(profile, own);
    }
    itr_profile_finish(profile);
    for (const line *each = list.lines; each < list.lines + list.count; each++)
        itr_profile_draw(profile, &each->mixture, each->energy, each->photons, bins, sums);
}
