/** The equation for each element's temperature (docs/equations.md), solved by an exponential method
 *  from one update of ion_temperatures.h to the next. An element's heat is the part of its
 *  temperature above f T. The energy balance already knows what the ions lose to the electrons, so
 *  that loss is only shared out here. */
#ifndef ITR_NEI_ION_LEVELLING_H
#define ITR_NEI_ION_LEVELLING_H

#include "nei/backend.h"
#include "nei/bounds.h"
#include "nei/coulomb.h"
#include "nei/float_math.h"

enum { ITR_ION_ROOM = 32, ITR_ION_VECTOR = 8 };

#define ITR_LEAST_ION_SHARE 1e-4f /* of the heat; keeps relative heats finite */

/** The elements that are solved or are in the gas, side by side. */
struct itr_ion_table {
    int count, padded;       /* the second is a multiple of ITR_ION_VECTOR */
    itr_element_set counted; /* the others are taken as fully ionized, as for the electrons */
    int z[ITR_ION_ROOM];
    float mass[ITR_ION_ROOM], per_mass[ITR_ION_ROOM]; /* A and 1 / A */
};

/** The gas's temperature in parts, in K. */
typedef struct {
    float rest;      /* f T */
    float heat;      /* (1 - f) T */
    float ion_share; /* 1 - phi */
} itr_heats;

/** From one update to the next. Shocks add a jump of heat at some exposure, and from there on they
 *  add it at a steady rate. Arrays are padded with zeros. */
typedef struct {
    const itr_ion_table *table;
    float share[ITR_ION_ROOM];      /* of the nuclei */
    float fresh_heat[ITR_ION_ROOM]; /* A over its mean, times the ions' share of fresh heat */
    float first_charge[ITR_ION_ROOM], last_charge[ITR_ION_ROOM];
    itr_heats first, last;
    float exposure, nuclei, log_electrons, degree;
    float efolds;          /* by which shocks multiply the heat */
    float cooling;         /* the e-folds by which it falls otherwise */
    float slowing;         /* see itr_ion_slowed; both are quickest behind a shock */
    float fresh_ion_share; /* 1 - s of docs/equations.md */

    float done, efolds_done, ion_share; /* so far */
    float heat[ITR_ION_ROOM];           /* over the mean */
} itr_ion_work;

/** The collisions at one moment. */
typedef struct {
    float rate[ITR_ION_ROOM]; /* of levelling with the other ions, for a unit of exposure */
    float pull[ITR_ION_ROOM]; /* that times the heat which it tends to */
    float drag[ITR_ION_ROOM]; /* by the electrons, relative to the mean */
    float electron_heat;      /* over the ions' mean */
} itr_ion_rates;

/** How far the charges and the electrons' heat have got, after the share `along` of the exposure.
 */
static inline float itr_ion_slowed(const itr_ion_work *work, float along)
{
    return along * (1 + work->slowing) / (1 + work->slowing * along);
}

/** Over the nuclei. */
static inline float itr_ion_mean(const itr_ion_work *work, const float *values)
{
    float sum[ITR_ION_VECTOR] = {0};
    for (int first = 0; first < work->table->padded; first += ITR_ION_VECTOR)
        for (int i = 0; i < ITR_ION_VECTOR; i++)
            sum[i] += work->share[first + i] * values[first + i];
    return ((sum[0] + sum[4]) + (sum[2] + sum[6])) + ((sum[1] + sum[5]) + (sum[3] + sum[7]));
}

/** Where the work has got to. */
static inline void itr_ion_collisions(const itr_ion_work *work, const float *heat,
                                      itr_ion_rates *out)
{
    const itr_ion_table *table = work->table;
    float along = work->done / work->exposure;
    float rest = work->first.rest + along * (work->last.rest - work->first.rest);
    float all_heat = work->last.heat * (1 + work->nuclei) *
                     itr_expf(work->efolds_done - work->efolds + (1 - along) * work->cooling);
    float ion_heat = larger(all_heat * work->ion_share / work->nuclei, 1e-6f * rest);
    float electron_heat = all_heat * (1 - work->ion_share) / work->degree;
    float charge[ITR_ION_ROOM], coupling[ITR_ION_ROOM], speed2[ITR_ION_ROOM]; /* q^2 / A, T / A */
    float ionized = itr_ion_slowed(work, along);
#pragma omp simd
    for (int i = 0; i < table->padded; i++) {
        charge[i] =
            work->first_charge[i] + ionized * (work->last_charge[i] - work->first_charge[i]);
        coupling[i] = charge[i] * larger(charge[i], 1) * table->per_mass[i];
        speed2[i] = (rest + heat[i] * ion_heat) * table->per_mass[i];
        charge[i] *= charge[i];
    }
    float all_coupling = itr_ion_mean(work, coupling), squares = itr_ion_mean(work, charge);
    float per_coupling = 1 / larger(all_coupling, 1e-30f);
    out->electron_heat = electron_heat / ion_heat;

    /* The Coulomb logarithm is the NRL Plasma Formulary's, with screening by the electrons. */
    float log_electrons = itr_logf(rest + electron_heat) - (float)ITR_LOG_KELVIN_PER_EV;
    float log_ions =
        itr_logf((rest + ion_heat) / larger(squares, 1)) - (float)ITR_LOG_KELVIN_PER_EV;
    const float root_mass_ratio = 42.6953f; /* of the atomic mass unit to the electron */
    float strength = work->nuclei * root_mass_ratio / (float)ITR_SPITZER *
                     larger(23 - (work->log_electrons - log_electrons) / 2 + log_ions, 1);
    float partners = 0, least = 0.005f * all_coupling;
    memset(out->rate, 0, sizeof out->rate);
    memset(out->pull, 0, sizeof out->pull);
    for (int j = 0; j < table->count; j++) {
        float partner = work->share[j] * coupling[j];
        if (!(partner > least))
            continue;
        partners += work->share[j];
#pragma omp simd
        for (int i = 0; i < table->padded; i++) {
            float sum = speed2[i] + speed2[j];
            float pair = i == j ? 0 : strength * partner * coupling[i] / (sum * sqrtf(sum));
            out->rate[i] += pair;
            out->pull[i] += pair * heat[j];
        }
    }

    /* Partners change each other. They meet at their mean heat, and do not swap their heats. */
#pragma omp simd
    for (int i = 0; i < table->padded; i++) {
        float share = work->share[i] * coupling[i] > least ? work->share[i] : 0;
        float own = out->rate[i] * share / larger(partners - share, 1e-6f);
        out->rate[i] += own;
        out->pull[i] += own * heat[i];
        out->drag[i] = coupling[i] * per_coupling;
    }
}

/** One step of the integration. */
typedef struct {
    float exposure, efolds;
    float first_ion_share, undragged; /* the second is the last share, but for the electrons */
} itr_ion_stride;

/** Move on by an exposure and by e-folds of heating. */
static inline itr_ion_stride itr_ion_move(itr_ion_work *work, float exposure, float efolds)
{
    float fresh = work->fresh_ion_share, old = work->first.ion_share - fresh;
    itr_ion_stride stride = {exposure, efolds, work->ion_share,
                             fresh + (work->ion_share - fresh) * itr_expf(-efolds)};
    work->done += exposure;
    work->efolds_done += efolds;

    /* Shocks mix the ions' share with that of fresh heat. Collisions make up the last share. */
    float kept = itr_expf(-work->efolds_done), kept_last = itr_expf(-work->efolds);
    float by_collisions = work->last.ion_share - (fresh + kept_last * old);
    float along = work->exposure > 0 ? itr_ion_slowed(work, work->done / work->exposure) : 1;
    work->ion_share = within(fresh + kept * old + along * by_collisions * kept_last / kept,
                             ITR_LEAST_ION_SHARE, 1);
    return stride;
}

/** The heats after a stride, from the rates at its ends. The quicker an element settles, the more
 *  its goal is that at the last. */
static inline void itr_ion_decay(const itr_ion_work *work, itr_ion_stride stride,
                                 const itr_ion_rates *first, const itr_ion_rates *last, float *heat)
{
    const itr_ion_table *table = work->table;
    float per_share = 1 / work->ion_share, scale = stride.first_ion_share * per_share;
    float fresh = stride.efolds * per_share;
    float electrons = smaller(last->electron_heat, 0.9f);
    float loss = itr_logf(larger((stride.undragged * per_share - electrons) / (1 - electrons), 1));
#pragma omp simd
    for (int i = 0; i < table->padded; i++) {
        float drag = loss * last->drag[i], others = stride.efolds + drag;
        float efolds = (first->rate[i] + last->rate[i]) / 2 * stride.exposure + others;
        float early = 2 / (4 + efolds) * stride.exposure, late = stride.exposure - early;
        float kept = itr_expf(-smaller(efolds, 50));
        float gain = (efolds > 0.01f ? 1 - kept : efolds) /
                     (early * first->rate[i] + late * last->rate[i] + others + 1e-20f);
        float pull = early * first->pull[i] * scale + late * last->pull[i] + drag * electrons;
        heat[i] = work->heat[i] * scale * kept + gain * (pull + fresh * work->fresh_heat[i]);
    }
    float per_mean = 1 / larger(itr_ion_mean(work, heat), 1e-30f);
#pragma omp simd
    for (int i = 0; i < table->padded; i++)
        heat[i] *= per_mean;
}

static inline void itr_ion_jump(itr_ion_work *work, float efolds)
{
    const itr_ion_rates none = {{0}, {0}, {0}, 0};
    itr_ion_decay(work, itr_ion_move(work, 0, efolds), &none, &none, work->heat);
}

/** Whether a first guess at the heats is too close to them to need a correction. */
static inline bool itr_ion_hardly_changed(const itr_ion_work *work, const float *guess)
{
    int changed = 0;
    for (int i = 0; i < work->table->count; i++)
        changed |= fabsf(guess[i] - work->heat[i]) > 0.02f * work->heat[i];
    return !changed;
}

/** Cross an exposure with steady heating, when the heat is `age` old. Strides grow with the age,
 *  since what is left to level by then is that much slower. */
static inline void itr_ion_relax(itr_ion_work *work, float exposure, float efolds, float age)
{
    if (!(exposure > 0))
        return;
    itr_ion_rates rates[2];
    itr_ion_collisions(work, work->heat, &rates[0]);
    float done = 0, guess[ITR_ION_ROOM], longest = exposure / larger(efolds, 1), fastest = 0;
    for (int i = 0; i < work->table->count; i++)
        fastest = larger(fastest, rates[0].rate[i]);
    float shortest =
        within(0.5f / fastest, 1e-2f * exposure, work->exposure / larger(work->slowing / 2, 1));
    for (int k = 0; done < exposure; k ^= 1) {
        float step = smaller(larger(age + done, shortest), longest);
        bool last = step >= 0.99f * (exposure - done);
        step = last ? exposure - done : step;
        itr_ion_stride stride = itr_ion_move(work, step, efolds * (step / exposure));
        itr_ion_decay(work, stride, &rates[k], &rates[k], guess);
        if (last && itr_ion_hardly_changed(work, guess)) {
            memcpy(work->heat, guess, sizeof guess);
            return;
        }
        itr_ion_collisions(work, guess, &rates[k ^ 1]);
        itr_ion_decay(work, stride, &rates[k], &rates[k ^ 1], work->heat);
        done = last ? exposure : done + step;
    }
}

#endif
