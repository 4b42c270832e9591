/* At low density every excited level decays before it meets another electron. */
#include "atomic/chianti/cascade.h"

#include <math.h>
#include <stdlib.h>

/* A line's share is the most that it has, at any temperature, of the power that its driver gives
 * this ion's lines above half of its energy. Neighbours are merged while their joint share, times
 * the relative range of their energies, stays below a limit. */
#define LIMIT 1e-5
#define ALONE 0.02 /* a line with this share is never merged */
#define WIDEST 0.05

/* Temperatures count for that if the threshold is below this many kT. */
#define MOST_FOLDS 12.0

/* The limit is looser for rare elements, and in the ultraviolet. */
#define RARE_FACTOR 10.0
#define ULTRAVIOLET_FACTOR 300.0
#define X_RAY_KEV 0.1

/* In units of Ry (Z - 1/2)^2, K alpha lies below this and K beta above. */
#define ALPHA_BETA_DIVIDE 0.8

/* The ion that the electron meets has the emitter's charge, or one less, or one more. */
enum { LOWER, SAME, HIGHER, DRIVERS };
static const int driver_of[ITR_PROCESSES] = {[ITR_INNER_IONIZATION] = LOWER,
                                             [ITR_EXCITATION] = SAME,
                                             [ITR_RADIATIVE_CAPTURE] = HIGHER,
                                             [ITR_DIELECTRONIC_CAPTURE] = HIGHER};

/* Unlike a flow, it includes the Boltzmann factor. */
typedef struct {
    bool flows;
    double threshold, cm3_s[ITR_YIELD_NODES];
} rate;

typedef rate level_rates[DRIVERS];

static void add_rate(rate *sum, double share, const rate *part)
{
    if (!part->flows)
        return;
    sum->threshold = sum->flows ? MIN(sum->threshold, part->threshold) : part->threshold;
    sum->flows = true;
#pragma omp simd
    for (int node = 0; node < ITR_YIELD_NODES; node++)
        sum->cm3_s[node] += share * part->cm3_s[node];
}

static level_rates *direct_rates(const itr_level_model *model)
{
    level_rates *in = g_new0(level_rates, model->level_count);
    for (int i = 0; i < model->level_count; i++)
        for (int process = 0; process < ITR_PROCESSES; process++) {
            const itr_flow *flow = &model->levels[i].in[process];
            rate direct = {flow->flows, flow->threshold, {0}};
            for (int node = 0; node < ITR_YIELD_NODES && flow->flows; node++)
                direct.cm3_s[node] = itr_flow_at(flow, node);
            add_rate(&in[i][driver_of[process]], 1, &direct);
        }
    return in;
}

/* A level passes its flows on once all that decay to it have. Where close levels' computed and
 * observed orders differ, decays may run in a circle; the highest such level then goes first. */
static void cascade(const itr_level_model *model, const double *loss, level_rates *in)
{
    g_autofree int *awaited = g_new0(int, model->level_count);
    g_autofree int *first = g_new0(int, model->level_count),
                   *next = g_new(int, model->decay_count + 1);
    for (int d = 0; d < model->decay_count; d++) { /* lists by upper level, counted from 1 */
        awaited[model->decays[d].lower]++;
        next[d] = first[model->decays[d].upper];
        first[model->decays[d].upper] = d + 1;
    }
    for (int left = model->level_count; left > 0; left--) {
        int upper = -1;
        for (int i = 0; i < model->level_count && (upper < 0 || awaited[upper] > 0); i++)
            if (awaited[i] == 0 ||
                (awaited[i] > 0 &&
                 (upper < 0 || model->levels[i].energy > model->levels[upper].energy)))
                upper = i;
        awaited[upper] = -1;
        for (int d = first[upper]; d > 0; d = next[d - 1]) {
            const itr_decay *decay = &model->decays[d - 1];
            for (int driver = 0; driver < DRIVERS; driver++)
                add_rate(&in[decay->lower][driver], decay->rate / loss[upper], &in[upper][driver]);
            awaited[decay->lower]--;
        }
    }
}

static itr_decay_name name_of(const itr_level_model *model, const itr_decay *decay)
{
    const itr_level *upper = &model->levels[decay->upper];
    if (decay->two_photon)
        return ITR_TWO_PHOTON;
    if (model->electrons > 2) {
        double unit = ITR_RYDBERG_KEV * (model->z - 0.5) * (model->z - 0.5);
        return decay->energy < itr_k_shell_divide(model->z) ? ITR_UNNAMED
               : decay->energy < ALPHA_BETA_DIVIDE * unit   ? ITR_K_ALPHA
                                                            : ITR_K_BETA;
    }
    if (decay->lower != 0 || upper->energy > model->ionization || upper->n > 3)
        return ITR_UNNAMED;
    if (upper->n == 3)
        return upper->l != 1           ? ITR_UNNAMED
               : model->electrons == 1 ? ITR_LYMAN_BETA
                                       : ITR_HELIUM_BETA;
    return model->electrons == 1      ? ITR_LYMAN_ALPHA
           : upper->l == 0            ? ITR_LINE_Z
           : upper->multiplicity == 1 ? ITR_LINE_W
           : upper->weight == 5       ? ITR_LINE_X
                                      : ITR_LINE_Y;
}

static int by_falling_energy(const void *one, const void *other)
{
    const itr_decay *a = one, *b = other;
    return a->energy != b->energy ? (a->energy < b->energy) - (a->energy > b->energy)
           : a->upper != b->upper ? a->upper - b->upper
                                  : a->lower - b->lower;
}

/* Lines on their way to becoming one. */
typedef struct {
    itr_decay_name name;
    double highest, weight, moment; /* the last is the sum of weight times energy */
    double share[ITR_YIELD_NODES];
    rate photons;
} group;

/* One driver's lines of one ion. */
typedef struct {
    const itr_level_model *model;
    int driver;
    double power[ITR_YIELD_NODES];
    group weak;
    GArray *yields;
} listing;

static void close_group(listing *self, group *lines)
{
    const itr_level_model *model = self->model;
    itr_flow flow = {true, lines->photons.threshold, {0}};
    for (int node = 0; node < ITR_YIELD_NODES && lines->weight > 0; node++)
        if (lines->photons.cm3_s[node] > 0)
            flow.cm3_s[node] =
                lines->photons.cm3_s[node] *
                exp(flow.threshold / (ITR_KEV_PER_K * itr_flow_temperatures()[node]));
    itr_yield yield = {model->z, model->electrons,
                       model->z - model->electrons + self->driver - SAME, lines->name,
                       .energy = (float)(lines->moment / lines->weight)};
    if (itr_flow_store(&flow, &yield))
        g_array_append_val(self->yields, yield);
    *lines = (group){0};
}

/* The default elements, with chromium and manganese. */
static bool is_abundant(int z)
{
    return z <= 2 || z == 7 || z == 25 || (z % 2 == 0 && z >= 6 && z <= 28 && z != 22);
}

static void add_line(listing *self, const itr_decay *decay, double branching, const rate *in)
{
    const double *t_k = itr_flow_temperatures();
    double share[ITR_YIELD_NODES], own = 0, joint = 0,
                                   coldest = in->threshold / (MOST_FOLDS * ITR_KEV_PER_K);
#pragma omp simd reduction(max : own, joint)
    for (int node = 0; node < ITR_YIELD_NODES; node++) {
        share[node] = (t_k[node] > coldest) * branching * decay->energy * in->cm3_s[node] /
                      (self->power[node] + DBL_MIN);
        own = MAX(own, share[node]);
        joint = MAX(joint, share[node] + self->weak.share[node]);
    }
    itr_decay_name name = name_of(self->model, decay);
    bool x_ray = decay->energy >= X_RAY_KEV;
    double looseness =
        (is_abundant(self->model->z) ? 1 : RARE_FACTOR) * (x_ray ? 1 : ULTRAVIOLET_FACTOR);
    double range = self->weak.highest / decay->energy - 1;
    bool alone =
        own > ALONE * sqrt(looseness) || (name != ITR_UNNAMED && self->model->electrons <= 2);
    if (!alone && (name != self->weak.name || range * joint > LIMIT * looseness ||
                   (self->weak.highest >= X_RAY_KEV && (!x_ray || range > WIDEST))))
        close_group(self, &self->weak);
    group single = {0}, *lines = alone ? &single : &self->weak;
    lines->name = name;
    lines->highest = MAX(lines->highest, decay->energy);
    lines->weight += own;
    lines->moment += own * decay->energy;
    for (int node = 0; node < ITR_YIELD_NODES; node++)
        lines->share[node] += share[node];
    add_rate(&lines->photons, branching, in);
    if (alone)
        close_group(self, lines);
}

/* The decays are in order of falling energy. */
static void list_lines(listing *self, const double *loss, level_rates *in, unsigned kinds)
{
    const itr_level_model *model = self->model;
    const itr_decay *end = model->decays + model->decay_count, *counted = model->decays;
    for (const itr_decay *decay = model->decays; decay < end && decay->energy > 0; decay++) {
        const rate *upper = &in[decay->upper][self->driver];
        if (!upper->flows ||
            !(kinds & 1U << itr_level_kind_of(model, &model->levels[decay->upper])))
            continue;
        for (; counted < end && counted->energy > decay->energy / 2; counted++) {
            const rate *source = &in[counted->upper][self->driver];
            double kev = counted->energy * counted->rate / loss[counted->upper];
            for (int node = 0; node < ITR_YIELD_NODES && source->flows; node++)
                self->power[node] += kev * source->cm3_s[node];
        }
        add_line(self, decay, decay->rate / loss[decay->upper], upper);
    }
    close_group(self, &self->weak);
}

void itr_cascade(itr_level_model *model, unsigned kinds, GArray *yields)
{
    g_autofree double *loss = itr_level_losses(model);
    g_autofree level_rates *in = direct_rates(model);
    if (model->decay_count > 0)
        qsort(model->decays, model->decay_count, sizeof *model->decays, by_falling_energy);
    cascade(model, loss, in);
    for (int driver = 0; driver < DRIVERS; driver++)
        list_lines(&(listing){model, driver, .yields = yields}, loss, in, kinds);
}
