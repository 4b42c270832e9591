/** The electrons' own temperature. Their energy, the degree of ionization times the ratio of
 *  coulomb.h, is one more unknown of each step. Compression and ionization leave it as it is. It is
 *  solved first, from the charges that the pass assumes, and gives the stages' temperatures. */
#ifndef ITR_NEI_FAST_TEMPERATURE_H
#define ITR_NEI_FAST_TEMPERATURE_H

#include "nei/fast/electrons.h"

static const float LN_10 = 2.302585093f;

/* Newton's method may leave this share of the tolerance. */
static const float NEWTON_SLACK = 0.03f;
static const int MAX_ITERATIONS = 12;

/* For a relative error in the energy: from truncation, as TRUNCATION_COST; from a misfit, which
 * counts only times the square of the step's pace; and from charges that were assumed wrongly. */
static const float ENERGY_COST = 0.01f;
static const float UNEVEN_COST = 0.3f;
static const float UNEVEN_SATURATION = 10;
static const float LASTING_COST = 10;

/* As MISMATCH_COST, for a relative error in temperature times the steepest rate's slope. */
static const float TEMPERATURE_COST = 0.4f;

/* A fit that takes back heat at more than this rate has lost the order of events. */
static const float MOST_COOLING = 0.2f;

/* Of the collisions to come are counted on to warm the electrons. */
static const float WARMING_SHARE = 0.5f;

/* Collisions hide uneven heating once a step has this many e-folds of them. */
static const float HIDING_EFOLDS = 60;

/* A line this many times the table's negligible age still heats in no time. */
static const float SUDDEN_AGES = 1e3f;

INLINE float relative_change(float from, float to)
{
    return 2 * fabsf(to - from) / (to + from);
}

INLINE float coupling_with_floor(const stepper *s, float coupling, float degree)
{
    return larger(coupling + (float)itr_gas_added_coupling(s->gas, degree), FLT_MIN);
}

INLINE float first_coupling(const stepper *s)
{
    return coupling_with_floor(s, s->thermal.coupling, s->degree);
}

/** Bring the coupling up to date with `crossed`. */
INLINE void take_thermal_stock(stepper *s)
{
    lanes sum = {0};
    for (int r = 0, rows = s->fast->layout.rows; r < rows; r++)
        sum += load(s->thermal.couplers + r * LANES) * to_floats(s->crossed[r]);
    s->thermal.coupling = s->gas->fixed_coupling + total(sum) * (1.f / ITR_WHOLE);
}

INLINE void open_thermal(stepper *s, bool self_consistent)
{
    thermal *t = &s->thermal;
    t->state = itr_fast_heated(s->fast, s->tracer);
    t->coupling = s->gas->fixed_coupling;
    if (self_consistent) {
        for (int r = 0, rows = s->fast->layout.rows; r < rows; r++) {
            lanes couplers =
                load(s->donors + r * LANES) * load(s->fast->coupling_steps + r * LANES);
            store(t->couplers + r * LANES, couplers);
        }
        take_thermal_stock(s);
    } else {
        s->degree = 1;
        FOR_STAGES (i) {
            s->assumed_degree[i] = 1;
            t->assumed_coupling[i] = t->coupling;
        }
    }
    if (t->state->energy == 0)
        t->state->energy = first_degree(s);
}

INLINE void note_temperature(const stepper *s, float gas_x)
{
    itr_heated *state = s->thermal.state;
    state->ratio = (float)state->energy / first_degree(s);
    state->peak_x = larger(state->peak_x, gas_x + logf(state->ratio) * (1 / LN_10));
}

/** Pass the first line, in which nothing but heating has time to happen. */
INLINE void heat_suddenly(const stepper *s)
{
    itr_heated *state = s->thermal.state;
    int k = s->past.first;
    if (state->heat[k] > 0) {
        float degree = first_degree(s);
        float share = itr_heat_share(s->gas->all_nuclei, degree, state->lag_before[k],
                                     state->lag_after[k], state->lag_intercept[k]);
        state->energy =
            degree * itr_ratio_after_jump(state->energy / degree, share, state->heat[k]);
    }
    note_temperature(s, s->past.pending->x[k + 1]);
}

/** The coupling goes as a power of the degree. Assume it at stage i, from a pair that is known. */
INLINE void assume_coupling(stepper *s, int i, float degree, float coupling)
{
    float power = s->thermal.state->coupling_power, change = s->assumed_degree[i] / degree - 1;
    s->thermal.assumed_coupling[i] =
        larger(coupling * (1 + power * change * (1 + (power - 1) / 2 * change)), coupling / 4);
}

/** The rates at which shocks give the electrons energy at the stages. */
INLINE lanes shock_sources(const stepper *s)
{
    const thermal *t = &s->thermal;
    lanes sources[4] = {0};
    for (int v = 0; t->heat.total > 0 && v < s->reach.vectors; v++)
        FOR_STAGES (i)
            sources[i] += s->assumed_degree[i] * t->heat.weight[i][v] *
                          heat_shares(t->state, s->past.first + v * LANES, t->heat.heat[v],
                                      s->gas->all_nuclei, s->assumed_degree[i]);
    return four_totals(sources);
}

/** Solve m x = b, and leave x in b. */
INLINE void solve_stages(double m[STAGES][STAGES], double b[STAGES])
{
    double x[STAGES] = {0}, determinant = 0;
    FOR_STAGES (i)
        FOR_STAGES (j) {
            double cofactor = COFACTOR(m, i, j);
            x[j] += cofactor * b[i];
            determinant += i == 0 ? m[0][j] * cofactor : 0;
        }
    FOR_STAGES (i)
        b[i] = x[i] * (1 / determinant);
}

INLINE lanes stage_logs(const float value[STAGES])
{
    int_lanes stage = lane_numbers();
    return decimal_log(
        where(stage == 0, all(value[0]), where(stage == 1, all(value[1]), all(value[LAST]))));
}

/** Newton's method, from the ratios that are there. False if it does not converge. */
INLINE bool solve_energy(stepper *s)
{
    thermal *t = &s->thermal;
    const float *degree = s->assumed_degree;
    lanes source = shock_sources(s), log_degree = stage_logs(degree);
    double first = t->state->energy, energy[STAGES], log_gas[STAGES], log_electrons[STAGES];
    FOR_STAGES (i) {
        energy[i] = t->ratio[i] * degree[i];
        log_gas[i] = LN_10 * t->gas_x[i] + logf(ITR_X_ZERO_K);
        log_electrons[i] =
            itr_density_from_entropy(log_gas[i], t->heat.entropy[i]) + LN_10 * log_degree[i];
    }
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        lanes log_ratio = stage_logs(t->ratio);
        double m[STAGES][STAGES], change[STAGES];
        FOR_STAGES (i) {
            double ratio = t->ratio[i];
            double coulomb_log =
                itr_coulomb_log(log_electrons[i], log_gas[i] + LN_10 * log_ratio[i]);
            double efolds =
                s->window.exposure * itr_collision_pace(s->gas->all_nuclei, degree[i],
                                                        t->assumed_coupling[i], coulomb_log,
                                                        ratio * t->gas_temperature[i]);
            double gain = efolds * (1 - ratio) / ratio; /* of ln energy */
            t->collisions[i] = (float)gain;
            t->stiffness[i] = larger((float)(efolds + 1.46 * gain), 0); /* ln L grows too */
            change[i] = (gain - t->heat.rate[i]) * energy[i] + source[i];
            FOR_STAGES (j) {
                change[i] -= W[i][j] * (energy[j] - first);
                m[i][j] = W[i][j] + (i == j ? t->stiffness[i] + t->heat.rate[i] : 0);
            }
        }
        solve_stages(m, change);
        bool settled = true;
        FOR_STAGES (i) {
            settled &= change[i] * change[i] * smaller(t->stiffness[i], 1) <
                           NEWTON_SLACK * s->fast->tolerance * energy[i] * energy[i] &&
                       fabs(change[i]) < 0.3 * energy[i];
            energy[i] += change[i] > -0.7 * energy[i] ? change[i] : -0.7 * energy[i];
            t->ratio[i] = (float)energy[i] / degree[i];
        }
        t->last_energy = energy[LAST];
        t->shock_gain =
            (fabsf(source[0]) + fabsf(source[1]) + fabsf(source[LAST])) / (3 * (float)energy[LAST]);
        if (settled)
            return true;
    }
    return false;
}

/** The energy's error in tolerances, judged as sweep_up judges a link's. */
INLINE float judge_energy(stepper *s)
{
    thermal *t = &s->thermal;
    const window *w = &s->window;
    float first = (float)t->state->energy, last = (float)t->last_energy;
    float first_ratio = first / first_degree(s), energy_miss = 0, ratio_miss = 0;
    FOR_STAGES (i) {
        energy_miss += TO_START[i] * (t->ratio[i] * s->assumed_degree[i] - first);
        ratio_miss += TO_START[i] * (t->ratio[i] - first_ratio);
    }
    float z = smaller(t->stiffness[1], 1e15f) + t->heat.total + relative_change(first, last);
    float pace =
        smaller(z, SATURATION) + relative_change(first_coupling(s), t->assumed_coupling[LAST]) +
        1.5f * LN_10 * (fabsf(t->gas_x[LAST] - t->gas_x[1]) + fabsf(t->gas_x[1] - t->gas_x[0]));
    t->lasting = 1 / (within(z, 1e-4f, 1) + t->stiffness[LAST] / w->exposure * w->later.damping);
    float miss = smaller(fabsf(energy_miss) / last, fabsf(ratio_miss) / t->ratio[LAST]);
    float uneven = t->heat_misfit + smaller(fabsf(t->collisions[1]), 1) * LN_10 * t->misfit;
    return s->fast->per_tolerance * t->lasting *
           (ENERGY_COST * miss * smaller(pace * pace * (pace + SQUARE_SHARE), SATURATION) +
            UNEVEN_COST * uneven *
                smaller(pace * pace + t->heat_misfit + LN_10 * t->misfit, UNEVEN_SATURATION));
}

/** Solve for the assumed charges, and give the window the electrons' temperatures and shape. */
INLINE void find_temperatures(stepper *s)
{
    thermal *t = &s->thermal;
    window *w = &s->window;
    const itr_table *table = &s->fast->table;
    bool solved = solve_energy(s);
    float unhidden = 1 / (1 + t->stiffness[1] * (1 / HIDING_EFOLDS));
    if (t->heat_misfit < 0)
        t->heat_misfit = heat_misfit(t->state, &s->past, &s->reach, &t->heat, s->gas->all_nuclei,
                                     s->assumed_degree[1], t->ratio[1]) *
                         unhidden;
    t->error = solved ? judge_energy(s) : 1e3f;
    FOR_STAGES (i)
        t->error = larger(t->error, -t->heat.rate[i] * unhidden * (1 / MOST_COOLING));
    lanes log_ratio = stage_logs(t->ratio);
    float a0 = 0, a1 = 0, a2 = 0; /* as in fit_parabola */
    FOR_STAGES (i) {
        float x = w->stage_x[i] = within(t->gas_x[i] + log_ratio[i], table->first_x, table->last_x);
        float u = 2 * STAGE_TIME[i] - 1;
        a0 += STAGE_WEIGHT[i] * x;
        a1 += 3 * STAGE_WEIGHT[i] * u * x;
        a2 += 2.5f * STAGE_WEIGHT[i] * (3 * u * u - 1) * x;
    }
    float steepness = 1 / itr_table_reach(table, a0);
    w->swing = steepness * (2 * fabsf(a1) + fabsf(a2));
    w->bend = steepness * fabsf(a2);
    w->misfit = steepness * (t->misfit + t->heat_misfit * (1 / LN_10));
    w->ripple = steepness * (t->ripple + t->heat_misfit * (1 / LN_10) * (1 + felt_share(w)));
}

/** A low estimate. The electrons are sure to cool with the gas. They warm with it at least by
 *  collisions, in which T_e^2.5 grows in proportion to the gas temperature and the exposure. */
INLINE float later_electron_x(const stepper *s)
{
    const thermal *t = &s->thermal;
    const window *w = &s->window;
    float x = w->stage_x[LAST], gas = later_x(w), ceiling = gas + smaller(x - t->gas_x[LAST], 0);
    if (ceiling <= x)
        return ceiling;
    float efolds =
        WARMING_SHARE * t->stiffness[LAST] * t->ratio[LAST] * w->later.damping / w->exposure;
    return within(x + 0.4f * (log10f(efolds + FLT_MIN) + gas - x), x, ceiling);
}

/** Turn a window that was fitted to the gas into one for the electrons. */
INLINE void fit_temperatures(stepper *s, bool self_consistent)
{
    thermal *t = &s->thermal;
    window *w = &s->window;
    if (self_consistent) {
        guess_degrees(s);
        FOR_STAGES (i)
            assume_coupling(s, i, first_degree(s), first_coupling(s));
    }
    fit_heat(t->state, &s->past, &s->reach, w, &t->heat);
    float ratio = (float)t->state->energy / first_degree(s), mean_x = 0;
    float growth = within(t->state->ratio_growth * w->exposure, -1, 1);
    FOR_STAGES (i) {
        t->gas_x[i] = w->stage_x[i];
        t->gas_temperature[i] = ITR_X_ZERO_K * expf(LN_10 * w->stage_x[i]);
        t->ratio[i] = ratio * (2 + growth * STAGE_TIME[i]) / (2 - growth * STAGE_TIME[i]);
        mean_x += STAGE_WEIGHT[i] * w->stage_x[i];
    }
    t->misfit = w->misfit * itr_table_reach(&s->fast->table, mean_x);
    t->ripple = w->ripple * itr_table_reach(&s->fast->table, mean_x);
    t->heat_misfit = t->heat.total > 0 && w->whole + (w->part > 0) > 1 ? -1 : 0;
    find_temperatures(s);

    w->later.x_exposure = w->later.exposure * later_electron_x(s);
}

/** What it costs, in tolerances, that the temperatures came from other charges than those found. */
INLINE float temperature_mismatch(stepper *s, const link_row *links, const estimate *e)
{
    thermal *t = &s->thermal;
    lanes gains[4] = {0};
    for (int r = 0, rows = s->fast->layout.rows; r < rows; r++)
        FOR_STAGES (i)
            gains[i] += load(t->couplers + r * LANES) * links[r].crossing[i];
    lanes gain = four_totals(gains);
    float of_energy = 0, of_dilution = 0;
    FOR_STAGES (i) {
        t->found_degree[i] = larger(s->degree + e->degree_gain[i], itr_gas_least_degree(s->gas));
        t->found_coupling[i] =
            coupling_with_floor(s, t->coupling + gain[i], s->degree + e->degree_gain[i]);
        float degree = relative_change(t->found_degree[i], s->assumed_degree[i]);
        float coupling = relative_change(t->found_coupling[i], t->assumed_coupling[i]);
        float weight = STAGE_WEIGHT[i] / (1 + t->stiffness[i]);
        of_energy += weight * (fabsf(t->collisions[i]) * (coupling + degree) +
                               (t->shock_gain + t->stiffness[i]) * degree);
        of_dilution += weight * (degree + fabsf(t->collisions[i]) * (coupling + degree));
    }
    float change = t->found_degree[LAST] / first_degree(s) - 1;
    if (fabsf(change) > 1e-4f)
        t->state->coupling_power =
            within((t->found_coupling[LAST] / first_coupling(s) - 1) / change * (2 + change) /
                       (1 + t->found_coupling[LAST] / first_coupling(s)),
                   0, 4);
    return TEMPERATURE_COST * e->age_cost * of_dilution /
               itr_table_reach(&s->fast->table, s->window.stage_x[1]) +
           LASTING_COST * s->fast->per_tolerance * t->lasting * of_energy;
}

/** Prepare another pass, whose degrees are already assumed. */
INLINE void improve_temperatures(stepper *s)
{
    FOR_STAGES (i)
        assume_coupling(s, i, s->thermal.found_degree[i], s->thermal.found_coupling[i]);
    find_temperatures(s);
}

/** Goes after `accept`. */
INLINE void accept_temperature(stepper *s, bool self_consistent)
{
    thermal *t = &s->thermal;
    if (self_consistent)
        take_thermal_stock(s);

    /* Where collisions are quick it is the ratio that the step has found, and not the energy. */
    float held = t->stiffness[LAST] / (1 + t->stiffness[LAST]);
    t->state->energy =
        t->last_energy * (1 + held * (first_degree(s) / s->assumed_degree[LAST] - 1));
    t->state->ratio_growth =
        2 * (t->ratio[LAST] - t->ratio[1]) /
        ((t->ratio[LAST] + t->ratio[1]) * (1 - STAGE_TIME[1]) * s->window.exposure);
    note_temperature(s, s->window.last_x);
}

#endif
