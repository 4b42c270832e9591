/** Each element's temperature. A shock heats ions in proportion to their mass, and collisions with
 *  other ions and with electrons level them (docs/equations.md). The mean over nuclei follows from
 *  the energy balance, so only each element's heat relative to the mean is kept. Nothing depends on
 *  it and it need only be good to 10%, so it is brought up to date now and then between a method's
 *  steps. */
#ifndef ITR_NEI_ION_TEMPERATURES_H
#define ITR_NEI_ION_TEMPERATURES_H

#include "nei/backend.h"
#include "nei/bounds.h"
#include "nei/coulomb.h"
#include "nei/float_math.h"

enum { ITR_ION_ROOM = 32, ITR_ION_VECTOR = 8 };

/** The elements that are solved or are in the gas, side by side. */
struct itr_ion_table {
    int count, padded; /* the second is a multiple of ITR_ION_VECTOR */
    itr_element_set solved;
    int z[ITR_ION_ROOM];
    float per_mass[ITR_ION_ROOM]; /* 1 / A */
};

/** In K. The heats are the parts of T_i and T_e above `rest`, which is f T. */
typedef struct {
    float rest, ion_heat, electron_heat;
} itr_heats;

/** The problem's `ion_bytes`. All zeros stand for gas that has no shock heat. */
typedef struct {
    /* Since the last update. */
    float exposure;
    float fresh, fresh_exposure; /* the part of T that shocks have added, and its mean age */
    float log_rest;              /* at the last step */

    /* At the last update. */
    itr_heats heats;
    float log_temperature, ion_share; /* the second is the ions' heat over that of all, times T */
    float patience;                   /* the exposure that may pass until the next */
    struct {
        uint16_t heat, charge; /* over the mean heat, less 1; and the mean charge */
    } element[];
} itr_ion_state;

#define ITR_ION_BYTES(elements) (sizeof(itr_ion_state) + (elements)*2 * sizeof(uint16_t))

#define ITR_HEAT_STEPS 1000.f   /* for each unit of an element's relative heat, up to 65 */
#define ITR_CHARGE_STEPS 2000.f /* and of its charge */
#define ITR_FRESH_SHOCK 0.2f    /* so much fresh heat is a shock of its own */
#define ITR_PATIENCE 0.4f       /* updates are this share of the heat's age apart */

/** Note a step that ends at these natural logarithms. True if an update should follow. */
static inline bool itr_ion_temperatures_due(void *bytes, float exposure, float log_temperature,
                                            float log_rest)
{
    itr_ion_state *state = (itr_ion_state *)bytes;
    float heat = state->log_rest - log_rest;
    state->log_rest = log_rest;
    state->exposure += exposure;
    state->fresh_exposure += exposure;
    if (heat > 0) {
        float kept = itr_expf(-smaller(heat, 50)), old = state->fresh * kept, added = 1 - kept;
        state->fresh = old + added;
        state->fresh_exposure =
            (old * state->fresh_exposure + added * exposure / 2) / larger(state->fresh, 1e-30f);
    }
    if (state->fresh > ITR_FRESH_SHOCK) /* wait for its end */
        return heat < 0.01f;
    return state->exposure > state->patience ||
           (state->patience < INFINITY && fabsf(log_temperature - state->log_temperature) > 0.3f);
}

/** One moment of a tracer's ions. Arrays are padded with zeros. */
typedef struct {
    itr_heats heats;
    float charge[ITR_ION_ROOM];
} itr_ion_moment;

typedef struct {
    const itr_ion_table *table;
    float share[ITR_ION_ROOM]; /* of the nuclei */
    float nuclei, log_electrons, degree;
    float heat[ITR_ION_ROOM]; /* over the mean */
} itr_ion_work;

/** Each element's rate of levelling for a unit of exposure, and the heat that it tends to. */
static inline void itr_ion_collisions(const itr_ion_work *work, const itr_ion_moment *from,
                                      const itr_ion_moment *to, float along, const float *heat,
                                      float *rate, float *goal)
{
    const itr_ion_table *table = work->table;
    const itr_heats *a = &from->heats, *b = &to->heats;
    float rest = a->rest + along * (b->rest - a->rest);
    float ion_heat = larger(a->ion_heat + along * (b->ion_heat - a->ion_heat), 1e-6f * rest);
    float electron_heat = a->electron_heat + along * (b->electron_heat - a->electron_heat);
    float coupling[ITR_ION_ROOM], speed2[ITR_ION_ROOM]; /* q^2 / A and T / A */
    float all_coupling = 0, squares = 0;
#pragma omp simd
    for (int i = 0; i < table->padded; i++) {
        float charge = from->charge[i] + along * (to->charge[i] - from->charge[i]);
        coupling[i] = charge * larger(charge, 1) * table->per_mass[i];
        speed2[i] = (rest + heat[i] * ion_heat) * table->per_mass[i];
    }
    for (int i = 0; i < table->count; i++) {
        all_coupling += work->share[i] * coupling[i];
        squares += work->share[i] * to->charge[i] * to->charge[i];
    }

    /* Both Coulomb logarithms are the NRL Plasma Formulary's, with screening by the electrons. */
    float electrons = rest + electron_heat;
    float log_electrons = itr_logf(electrons) - (float)ITR_LOG_KELVIN_PER_EV;
    float log_ions =
        itr_logf((rest + ion_heat) / larger(squares, 1)) - (float)ITR_LOG_KELVIN_PER_EV;
    float with_electrons = work->degree * larger(24 - work->log_electrons / 2 + log_electrons, 1) /
                           ((float)ITR_SPITZER * electrons * sqrtf(electrons));
    const float root_mass_ratio = 42.6953f; /* of the atomic mass unit to the electron */
    float with_ions = work->nuclei * root_mass_ratio / (float)ITR_SPITZER *
                      larger(23 - (work->log_electrons - log_electrons) / 2 + log_ions, 1);
#pragma omp simd
    for (int i = 0; i < table->padded; i++) {
        rate[i] = with_electrons;
        goal[i] = with_electrons * electron_heat / ion_heat;
    }
    for (int j = 0; j < table->count; j++) {
        float partner = work->share[j] * coupling[j];
        if (!(partner > 0.005f * all_coupling))
            continue;
#pragma omp simd
        for (int i = 0; i < table->padded; i++) {
            float sum = speed2[i] + speed2[j];
            float pair = i == j ? 0 : with_ions * partner / (sum * sqrtf(sum));
            rate[i] += pair;
            goal[i] += pair * heat[j];
        }
    }
#pragma omp simd
    for (int i = 0; i < table->padded; i++) {
        goal[i] /= rate[i];
        rate[i] *= coupling[i];
    }
}

/** Let each heat decay toward its goal, and scale them to a mean of 1. */
static inline void itr_ion_decay(const itr_ion_work *work, const float *rate, const float *goal,
                                 float exposure, float *heat)
{
    float mean = 0;
#pragma omp simd
    for (int i = 0; i < work->table->padded; i++)
        heat[i] = goal[i] + (work->heat[i] - goal[i]) * itr_expf(-smaller(rate[i] * exposure, 50));
    for (int i = 0; i < work->table->count; i++)
        mean += work->share[i] * heat[i];
#pragma omp simd
    for (int i = 0; i < work->table->padded; i++)
        heat[i] /= mean;
}

/** Cross an exposure, when the heat is `age` old, by the exponential midpoint rule. Steps grow with
 *  the age, since what is left to level by then is that much slower. */
static inline void itr_ion_relax(itr_ion_work *work, const itr_ion_moment *from,
                                 const itr_ion_moment *to, float exposure, float age)
{
    float rate[ITR_ION_ROOM], goal[ITR_ION_ROOM], middle[ITR_ION_ROOM];
    for (float done = 0; done < exposure;) {
        itr_ion_collisions(work, from, to, done / exposure, work->heat, rate, goal);
        float fastest = 0;
        for (int i = 0; i < work->table->count; i++)
            fastest = larger(fastest, rate[i]);
        float step =
            larger(2 * ITR_PATIENCE * (age + done), larger(0.5f / fastest, 1e-3f * exposure));
        bool last = step >= exposure - done;
        step = last ? exposure - done : step;
        itr_ion_decay(work, rate, goal, step / 2, middle);
        itr_ion_collisions(work, from, to, (done + step / 2) / exposure, middle, rate, goal);
        itr_ion_decay(work, rate, goal, step, work->heat);
        done = last ? exposure : done + step;
    }
}

static inline float itr_ion_relative_heat(const itr_ion_state *state, int i)
{
    return (uint16_t)(state->element[i].heat + (int)ITR_HEAT_STEPS) / ITR_HEAT_STEPS;
}

static inline void itr_ion_set_relative_heat(itr_ion_state *state, int i, float heat)
{
    state->element[i].heat =
        (uint16_t)((int)(within(heat, 0, 65) * ITR_HEAT_STEPS + 0.5f) - (int)ITR_HEAT_STEPS);
}

/** Bring the state up to the point, where the electrons hold the share `phi` of the heat.
 *  charge[z] is the mean charge of each solved element. */
static inline void itr_ion_temperatures_update(const itr_ion_table *table, void *bytes,
                                               const itr_gas *gas, itr_point at, float phi,
                                               float degree, const float *charge)
{
    itr_ion_state *state = (itr_ion_state *)bytes;
    float nuclei = gas->all_nuclei, heat = -expm1f(at.log_rest);
    float all_heat = at.temperature * heat * (1 + nuclei);
    itr_ion_work work = {table, {0}, nuclei, at.log_density + itr_logf(degree), degree, {0}};
    itr_ion_moment then = {state->heats, {0}};
    itr_ion_moment now = {{at.temperature * larger(1 - heat, 1e-7f), all_heat * (1 - phi) / nuclei,
                           all_heat * phi / degree},
                          {0}};
    for (int i = 0; i < table->count; i++) {
        int z = table->z[i];
        work.share[i] = gas->abundance[z] / nuclei;
        work.heat[i] = itr_ion_relative_heat(state, i);
        then.charge[i] = state->element[i].charge / ITR_CHARGE_STEPS;
        now.charge[i] = table->solved & ITR_ELEMENT(z) ? larger(charge[z], 0) : z;
    }
    float per_mean_mass = nuclei * gas->electrons_per_gram * (float)ITR_ATOMIC_MASS_UNIT_G;

    float exposure = state->exposure, age = state->patience / ITR_PATIENCE;
    if (state->fresh > ITR_FRESH_SHOCK || state->ion_share == 0) {
        float recent = state->fresh > 0 ? smaller(state->fresh_exposure, exposure) : exposure;
        if (state->ion_share > 0 && age < INFINITY)
            itr_ion_relax(&work, &then, &then, exposure - recent, age);
        exposure = recent;
        age = 0;
        then.heats = now.heats;
    }
    float ion_share = heat * (1 - phi);
    if (state->fresh > 0) {
        float old = smaller(state->ion_share * (1 - state->fresh) / larger(ion_share, 1e-30f), 1);
        for (int i = 0; i < table->count; i++)
            work.heat[i] = old * work.heat[i] + (1 - old) * per_mean_mass / table->per_mass[i];
        age = age < INFINITY ? age : 0;
    }
    itr_ion_relax(&work, &then, &now, exposure, age);

    bool level = true;
    for (int i = 0; i < table->count; i++) {
        itr_ion_set_relative_heat(state, i, work.heat[i]);
        state->element[i].charge = (uint16_t)(now.charge[i] * ITR_CHARGE_STEPS + 0.5f);
        level &= fabsf(work.heat[i] - 1) < 0.005f;
    }
    state->exposure = state->fresh = state->fresh_exposure = 0;
    state->log_rest = at.log_rest;
    state->heats = now.heats;
    state->log_temperature = itr_logf(at.temperature);
    state->ion_share = ion_share;
    state->patience = level ? INFINITY : ITR_PATIENCE * (age + exposure);
}

#endif
