/** Each element's temperature. A shock heats ions in proportion to their mass, and collisions with
 *  other ions and with electrons level them (docs/equations.md). The mean over nuclei follows from
 *  the energy balance, so only each element's heat relative to the mean is kept. Nothing depends on
 *  it and it need only be good to 10%, so it is brought up to date now and then between a method's
 *  steps. */
#ifndef ITR_NEI_ION_TEMPERATURES_H
#define ITR_NEI_ION_TEMPERATURES_H

#include "nei/ion_levelling.h"

#include <stdlib.h>

/** The problem's `ion_bytes`. All zeros stand for gas that has no shock heat. */
typedef struct {
    /* Since the last update. */
    float exposure;
    float fresh, fresh_in_ions; /* the part of T that shocks have added, and the ions' part of it */
    float fresh_exposure;       /* its mean age */
    float log_rest;             /* at the last step */

    /* At the last update. */
    itr_heats heats;
    float log_temperature;
    float patience; /* the exposure that may pass until the next */
    struct {
        int16_t log_heat; /* of the heat over the mean */
        uint16_t charge;  /* the mean */
    } element[];
} itr_ion_state;

#define ITR_ION_BYTES(elements) (sizeof(itr_ion_state) + (elements)*2 * sizeof(uint16_t))

#define ITR_HEAT_STEPS 4000.f   /* for each e-fold of an element's relative heat */
#define ITR_CHARGE_STEPS 2000.f /* and for each unit of its charge */
#define ITR_FRESH_SHOCK 0.05f   /* so much fresh heat needs an update, and counts as young */
#define ITR_PATIENCE 0.25f      /* updates are this share of the heat's age apart */
#define ITR_FORGOTTEN 2.5f      /* e-folds of heating after which older heat hardly counts */

/** The span of a steady heating by so many e-folds, over the mean age of its heat at the end. */
static inline float itr_span_per_age(float efolds)
{
    return 2 + efolds * efolds / (efolds + 3);
}

/** A step of a method, and where it ends. */
typedef struct {
    float exposure, log_temperature, log_rest;
    float electron_share;                 /* of the heat that shocks add in it */
    float exposure_to_come, heat_to_come; /* before any output; the second is a fall of ln f */
} itr_ion_step;

/** Note a step. True if an update should follow. */
static inline bool itr_ion_temperatures_due(void *bytes, itr_ion_step step)
{
    itr_ion_state *state = (itr_ion_state *)bytes;
    float heat = state->log_rest - step.log_rest;
    state->log_rest = step.log_rest;
    state->exposure += step.exposure;
    state->fresh_exposure += step.exposure;
    if (heat > 0) {
        float kept = itr_expf(-smaller(heat, 50)), old = state->fresh * kept, added = 1 - kept;
        state->fresh = old + added;
        state->fresh_in_ions = state->fresh_in_ions * kept + added * (1 - step.electron_share);
        state->fresh_exposure =
            (old * state->fresh_exposure + added * step.exposure / itr_span_per_age(heat)) /
            larger(state->fresh, 1e-30f);
    }

    /* What happens now hardly shows after much more heat or exposure. */
    float unseen = 0.04f + within(step.heat_to_come, 0, 0.15f);
    if (step.heat_to_come > ITR_FORGOTTEN || state->exposure < unseen * step.exposure_to_come)
        return false;
    return state->fresh > ITR_FRESH_SHOCK || state->exposure > state->patience ||
           (state->patience < INFINITY &&
            fabsf(step.log_temperature - state->log_temperature) > 0.3f);
}

static inline float itr_ion_relative_heat(const itr_ion_state *state, int i)
{
    return itr_expf(state->element[i].log_heat * (1 / ITR_HEAT_STEPS));
}

/** The `log_heat` of a relative heat. */
static inline int32_t itr_ion_heat_steps(float heat)
{
    float steps = itr_logf(within(heat, 1e-3f, 1e3f)) * ITR_HEAT_STEPS;
    return (int32_t)(steps + copysignf(0.5f, steps));
}

/** `fresh` is the share of the heat that shocks have added since the last update. */
static inline void itr_ion_start_work(const itr_ion_state *state, const itr_gas *gas, float fresh,
                                      const float *charge, itr_ion_work *work)
{
    const itr_ion_table *table = work->table;
    bool had_heat = state->heats.heat > 0 && work->last.heat > 0;
    work->first = had_heat ? state->heats : work->last;
    work->exposure = state->exposure;
    work->efolds = fresh > 0 ? -itr_logf(larger(had_heat ? 1 - fresh : 0, 1e-5f)) : 0;
    float growth = had_heat ? itr_logf(within(work->last.heat / work->first.heat, 1e-9f, 1e9f)) : 0;
    work->cooling = had_heat ? within(work->efolds - growth, -10, 10) : 0;
    work->ion_share = work->first.ion_share;
    work->fresh_ion_share = fresh > 0 ? state->fresh_in_ions / state->fresh : work->ion_share;
    float per_mean_mass = work->nuclei * gas->electrons_per_gram * (float)ITR_ATOMIC_MASS_UNIT_G;
    float per_nucleus = 1 / work->nuclei;
    for (int i = 0; i < table->count; i++) {
        int z = table->z[i];
        work->share[i] = gas->abundance[z];
        work->heat[i] = state->element[i].log_heat;
        work->first_charge[i] = state->element[i].charge;
        work->last_charge[i] = table->counted & ITR_ELEMENT(z) ? larger(charge[z], 0) : z;
    }
#pragma omp simd
    for (int i = 0; i < table->padded; i++) {
        work->share[i] *= per_nucleus;
        work->fresh_heat[i] = work->fresh_ion_share * per_mean_mass * table->mass[i];
        work->heat[i] = itr_expf(work->heat[i] * (1 / ITR_HEAT_STEPS));
        work->first_charge[i] *= 1 / ITR_CHARGE_STEPS;
    }
}

/** Bring the state up to the point, where the electrons hold the share `phi` of the heat.
 *  charge[z] is the mean charge of each solved element. */
static inline void itr_ion_temperatures_update(const itr_ion_table *table, void *bytes,
                                               const itr_gas *gas, itr_point at, float phi,
                                               float degree, const float *charge)
{
    itr_ion_state *state = (itr_ion_state *)bytes;
    float heat = -expm1f(at.log_rest), exposure = state->exposure;
    float fresh = state->fresh > 0 ? smaller(state->fresh / larger(heat, 1e-30f), 1) : 0;
    itr_ion_work work;
    memset(&work, 0, sizeof work);
    work.table = table;
    work.last = (itr_heats){at.temperature * larger(1 - heat, 1e-7f), at.temperature * heat,
                            larger(1 - phi, ITR_LEAST_ION_SHARE)};
    work.nuclei = gas->all_nuclei;
    work.log_electrons = at.log_density + itr_logf(degree);
    work.degree = degree;
    itr_ion_start_work(state, gas, fresh, charge, &work);

    /* Heating is steady, and starts late or ends early to suit its mean age. All but its last
     * e-folds are a jump. */
    float age = state->patience / ITR_PATIENCE, span = 0, after = 0;
    if (fresh > 0) {
        float per_age = itr_span_per_age(work.efolds),
              mean = smaller(state->fresh_exposure, exposure);
        span = mean * per_age;
        after = larger(span - exposure, 0) / (per_age - 1);
        after = after > 0.1f * exposure ? after : 0;
        span = span > 0.8f * exposure ? exposure - after : span;
    }
    float steady = span > 0 ? smaller(work.efolds, ITR_FORGOTTEN) : 0;
    span *= steady / larger(work.efolds, 1e-30f);
    work.slowing = (1 - fresh) * exposure / (2 * age + exposure / 16 + 1e-30f);
    itr_ion_relax(&work, exposure - span - after, 0, age);
    if (work.efolds > steady)
        itr_ion_jump(&work, work.efolds - steady);
    itr_ion_relax(&work, span, steady, span);
    itr_ion_relax(&work, after, 0, span);
    bool young = fresh > ITR_FRESH_SHOCK || (fresh > 0 && age == INFINITY);
    age = young ? state->fresh_exposure : age + exposure;

    int32_t log_heat[ITR_ION_ROOM], charge_steps[ITR_ION_ROOM];
#pragma omp simd
    for (int i = 0; i < table->padded; i++) {
        log_heat[i] = itr_ion_heat_steps(work.heat[i]);
        charge_steps[i] = (int32_t)(work.last_charge[i] * ITR_CHARGE_STEPS + 0.5f);
    }
    bool level = true;
    for (int i = 0; i < table->count; i++) {
        state->element[i].log_heat = (int16_t)log_heat[i];
        state->element[i].charge = (uint16_t)charge_steps[i];
        level &= abs(log_heat[i]) < (int)(0.005f * ITR_HEAT_STEPS);
    }
    state->exposure = state->fresh = state->fresh_in_ions = state->fresh_exposure = 0;
    state->log_rest = at.log_rest;
    state->heats = work.last;
    state->log_temperature = itr_logf(at.temperature);
    state->patience = level ? INFINITY : ITR_PATIENCE * age;
}

#endif
