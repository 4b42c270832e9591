/** The electrons' own temperature, from the equation of coulomb.h and the charges that a pass
 *  assumes.
 *
 *  Let m be the shock heat in units that compression and cooling leave alone, and 1 at the window's
 *  end. The electrons hold phi m. Shocks add share dm to that, which is known in closed form
 * however strong they are, so Radau's method has to find only w, the part that collisions add:
 *
 *      phi m = (phi m)_0 + share (m - m_0) + surplus + w
 *      dw / d exposure = rate [x_e (m - phi m) - phi m]
 *
 *  The share is the mean over the window, and the surplus makes up for its changes. */
#ifndef ITR_NEI_FAST_TEMPERATURE_H
#define ITR_NEI_FAST_TEMPERATURE_H

#include "nei/coulomb.h"
#include "nei/fast/estimate.h"
#include "nei/fast/window.h"

enum { MAX_ITERATIONS = 6 };

static const float NEWTON_SLACK = 0.03f; /* tolerances that Newton's method may leave */
static const float LEAST_HEAT = 1e-12f;
static const float MOST_EFOLDS = 1e8f; /* keeps determinants finite */

/* Collisions hide uneven heating once a step has this many e-folds of them. */
static const float HIDING_EFOLDS = 30;

/** The free electrons, as in gas.h: at the step's start, and as assumed at its stages. */
typedef struct {
    lanes nuclei, first_degree, first_coupling;
    lanes degree[STAGES], coupling[STAGES];
} charges;

typedef struct {
    lanes gas_x, rest, heat, heating; /* f, m and dm / dt */
    lanes unaided;                    /* phi m without collisions */
    lanes gain;                       /* T_e / T is rest + gain phi m */
    lanes share, charge;              /* of the shocks' heat; x_e */
    lanes rate_factor, log_factor;    /* see collide */

    /* Where Newton's method last was. Rates are for the window's whole exposure. */
    lanes held, ratio; /* phi m and T_e / T */
    lanes rate, collisions, steepness, stiffness;
} thermal_stage;

typedef struct thermal {
    int_lanes heated, solved;
    lanes first_share; /* the mean over the window's heat, at the first degree */
    lanes per_heat;    /* scales the heat, as a part of T at the window's start, to m */
    thermal_stage at[STAGES];
    lanes w[STAGES], inverse[STAGES][STAGES]; /* of Newton's matrix */
    lanes kept, added;                        /* the new phi is kept phi + added */
    lanes last_log_ratio;                     /* log10(T_e / T) at the end */
    lanes error;                              /* that lasts, relative to T_e */
} thermal;

INLINE void add_up_shocks(const view *v, window *w, const charges *e, thermal *t)
{
    lanes heat = all(0), given = all(0), before = all(0), heats[ITR_VIEW];
    for (int k = 0; k < w->knots; k++) {
        int_lanes shock = w->risen[k][HEAT] > before;
        before = w->risen[k][HEAT];
        if (lanes_where(shock)) {
            lanes more = where(shock, exponential(before) - 1, heat);
            given += unless_zero(shock, (more - heat) *
                                            itr_shock_share(e->nuclei, e->first_degree, v->lag[k]));
            heat = more;
        }
        heats[k] = heat;
        w->risen[k][SURPLUS] = given;
    }
    t->first_share = unless_zero(heat > 0, given / heat);
    t->per_heat = heat;
    for (int k = 0; k < w->knots; k++)
        w->risen[k][SURPLUS] =
            unless_zero(w->has_corners, w->risen[k][SURPLUS] - t->first_share * heats[k]);
    w->fit[SURPLUS] = fit_parabola(w, SURPLUS);
}

/** Set all that does not depend on collisions. Returns the first T_e / T. */
INLINE lanes set_stages(const view *v, const window *w, const charges *e, lanes phi, thermal *t)
{
    const lanes *first = v->knot[0];
    lanes rest = exponential(first[ITR_LOG_REST]), first_heat = at_least(1 - rest, LEAST_HEAT);
    lanes all_heat = first_heat + t->per_heat;
    t->per_heat = 1 / all_heat;
    t->kept = first_heat / all_heat;
    t->solved = t->heated;
    FOR_STAGES (i) {
        thermal_stage *s = &t->at[i];
        parabola fit = w->fit[HEAT];
        lanes grown = exponential(at_stage(fit, i)), degree = e->degree[i];
        s->heat = (first_heat + (grown - 1)) / all_heat;
        t->solved &= s->heat > t->kept / 2; /* or the parabola has taken heat back */
        s->heat = greater(s->heat, t->kept / 2);
        s->heating = grown * t->per_heat * (2 * fit.slope + 6 * (2 * STAGE_TIME[i] - 1) * fit.bend);
        s->rest = exponential(first[ITR_LOG_REST] + at_stage(w->fit[ITR_LOG_REST], i));
        s->gain = (1 - s->rest) * (1 + e->nuclei) / (s->heat * degree);
        s->unaided = phi * t->kept + t->first_share * (s->heat - t->kept) +
                     at_stage(w->fit[SURPLUS], i) * t->per_heat;
        lanes odds = t->first_share * degree;
        s->share = odds / (odds + (1 - t->first_share) * e->first_degree);
        s->charge = degree / e->nuclei;

        s->gas_x = first[ITR_X] + at_stage(w->fit[ITR_X], i);
        lanes log_gas = LN_10 * s->gas_x + logf(ITR_X_ZERO_K);
        lanes log_density = first[ITR_LOG_DENSITY] + at_stage(w->fit[ITR_LOG_DENSITY], i) +
                            LN_10 * decimal_log(degree);
        s->rate_factor =
            w->exposure * e->coupling[i] * exponential(-1.5f * log_gas) * (float)(1 / ITR_SPITZER);
        s->log_factor = (float)(24 - ITR_LOG_KELVIN_PER_EV) - log_density / 2 + log_gas;
    }
    return itr_electron_ratio(e->nuclei, e->first_degree, rest, 1 - rest, phi);
}

/** itr_collision_rate, and what follows from it, if collisions have added w. */
INLINE void collide(thermal_stage *s, lanes w)
{
    s->held = s->unaided + w;
    s->ratio = at_least(s->rest + s->gain * s->held, 1e-15f);
    lanes per_ratio = 1 / s->ratio;
    lanes coulomb_log = at_least(s->log_factor + LN_10 * decimal_log(s->ratio), 1);
    s->rate =
        at_most(s->rate_factor * coulomb_log * per_ratio * square_root(per_ratio), MOST_EFOLDS);
    s->collisions = s->rate * (s->charge * (s->heat - s->held) - s->held);
    s->steepness = 1.5f - unless_zero(coulomb_log > 1, rough_reciprocal(coulomb_log));
    s->stiffness = at_least(
        s->rate * (1 + s->charge) + s->steepness * s->collisions * s->gain * per_ratio, -1);
}

/** The first guess allows for the slowing of collisions as the electrons warm. */
INLINE lanes guess_collisions(thermal_stage *s, float time)
{
    collide(s, all(0));
    lanes unslowed = time * s->collisions;
    lanes slowing = square_root(1 + 1.5f * at_least(unslowed * s->gain / s->ratio, 0));
    return unslowed / (slowing + time * s->rate * (1 + s->charge));
}

/* Newton's method. A lane that has converged or failed stays where it is, and so finds the same
 * last change however long the others take. */
INLINE void solve_collisions(const itr_fast *fast, int_lanes active, thermal *t)
{
    lanes change[STAGES];
    int_lanes settled = {};
    FOR_STAGES (i)
        t->w[i] = guess_collisions(&t->at[i], STAGE_TIME[i]);
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        lanes m[STAGES][STAGES], adjugate[STAGES][STAGES], lacking[STAGES];
        FOR_STAGES (i) {
            thermal_stage *s = &t->at[i];
            collide(s, t->w[i]);
            lacking[i] = s->collisions + (s->share - t->first_share) * s->heating;
            FOR_STAGES (j) {
                lacking[i] -= W[i][j] * t->w[j];
                m[i][j] = i == j ? W[i][j] + s->stiffness : all(W[i][j]);
            }
        }
        lanes scale = invert(m, adjugate);
        settled = active;
        FOR_STAGES (i) {
            const thermal_stage *s = &t->at[i];
            FOR_STAGES (j)
                t->inverse[i][j] = adjugate[i][j] * scale;
            change[i] = dot(t->inverse[i], lacking);
            lanes relative = change[i] * s->gain / s->ratio;
            settled &= relative * relative * clamped(s->stiffness, 1e-4f, 1) <
                       NEWTON_SLACK * fast->tolerance;
            change[i] = where(relative < -0.7f, change[i] * (-0.7f / relative), change[i]);
        }
        if (!lanes_where(active & t->solved & ~settled))
            break;
        FOR_STAGES (i)
            t->w[i] += unless_zero(t->solved & ~settled, change[i]);
    }
    t->solved &= settled;
    FOR_STAGES (i) {
        thermal_stage *s = &t->at[i];
        t->w[i] += change[i];
        s->held = s->unaided + t->w[i];
        s->ratio = at_least(s->rest + s->gain * s->held, 1e-15f);
    }
}

/** d ln T_e by d ln f, and by the heat if collisions have no time to act. */
INLINE void sensitivities(const thermal *t, int i, lanes *to_rest, lanes *to_heat)
{
    const thermal_stage *s = &t->at[i];
    lanes per_ratio = 1 / s->ratio, phi = s->held / s->heat;
    lanes all_heat = s->gain * s->heat / at_least(1 - s->rest, LEAST_HEAT); /* (1 + N) / D */
    *to_rest = s->rest * (1 - phi * all_heat) * per_ratio;
    *to_heat = all_heat * (s->share - phi) * per_ratio;
}

INLINE lanes relative_change(lanes from, lanes to)
{
    return 2 * magnitude(to - from) / (to + from);
}

/* The parabolas' residuals are added with their signs, since in a shock those of the temperature
 * and of the heat largely cancel in T_e. Sets the course's misfit and bias, and starts the error of
 * the heat. Returns the relative misfit of the rate of collisions. */
INLINE lanes find_misfit(const window *w, const charges *e, thermal *t, lanes unhidden, course *c)
{
    lanes to_rest[STAGES], to_heat[STAGES];
    FOR_STAGES (i)
        sensitivities(t, i, &to_rest[i], &to_heat[i]);
    lanes of_x = all(0), of_heat = all(0), of_density = all(0);
    lanes of_surplus = all(0), surplus = all(0);
    const thermal_stage *s = &t->at[MIDDLE];
    lanes by_heat = unhidden * to_heat[MIDDLE], by_surplus = t->per_heat * s->gain / s->ratio;
    for (int k = -1; k < w->knots; k++) {
        lanes rest = residual(w, ITR_LOG_REST, k), heat = residual(w, HEAT, k);
        lanes given = by_surplus * residual(w, SURPLUS, k);
        of_x = greater(of_x, magnitude(LN_10 * residual(w, ITR_X, k) + to_rest[MIDDLE] * rest +
                                       by_heat * heat + unhidden * given));
        of_heat = greater(of_heat, greater(magnitude(rest), magnitude(heat)));
        of_density = greater(of_density, magnitude(residual(w, ITR_LOG_DENSITY, k)));
        of_surplus = greater(of_surplus, magnitude(given));
        if (k >= 0)
            surplus = greater(surplus, magnitude(by_surplus * w->risen[k][SURPLUS]));
    }

    /* How much collisions hide is known only roughly, and they have no time to hide what a short
     * last segment does. */
    lanes shown = 1 / (1 + at_least(s->stiffness, 0) * w->last_width);
    lanes unsure = 2 * unhidden * (1 - unhidden) + at_least(shown - unhidden, 0);
    lanes doubt = magnitude(to_rest[LAST] - to_rest[0]) +
                  unhidden * magnitude(to_heat[LAST] - to_heat[0]) +
                  unsure * magnitude(to_heat[LAST]);
    c->misfit =
        unless_zero(w->has_corners, (of_x + doubt * of_heat + unsure * of_surplus) * (1 / LN_10));

    /* T_e goes as the exponentials of ln f and the heat, and only their linear parts cancel. */
    lanes bent = 2 * of_heat * (exponential(of_heat) - 1) *
                     (magnitude(by_heat) + magnitude(to_rest[MIDDLE])) +
                 surplus * at_most(w->rise[HEAT] / 4, 1);
    c->bias = unless_zero(w->has_corners, bent * (1 / LN_10));

    /* The surplus grows with the degree, and what that adds stays in the electrons. */
    t->error = 2 * surplus * relative_change(e->first_degree, e->degree[LAST]);
    return unless_zero(w->has_corners, 1.5f * LN_10 * c->misfit + of_density / 20 +
                                           of_heat / at_least(1 - s->rest, LEAST_HEAT));
}

/** The error that the step leaves in T_e, judged as a link's is. */
INLINE lanes judge_collisions(const itr_fast *fast, const window *w, const charges *e,
                              const thermal *t, const course *c, lanes uneven)
{
    const thermal_stage *last = &t->at[LAST];
    lanes z = at_least(t->at[MIDDLE].stiffness, 0), damping = 1 / (1 + z);
    lanes swing = magnitude(c->stage[0] - c->first) + magnitude(c->stage[1] - c->stage[0]) +
                  magnitude(c->stage[2] - c->stage[1]);
    lanes pace = w->rise[HEAT] + 1.5f * LN_10 * swing +
                 relative_change(e->first_coupling, e->coupling[LAST]);
    lanes flow = magnitude(t->w[0]) + magnitude(t->w[LAST] - t->w[0]);
    lanes weight = error_per_miss(z + pace);
    lanes error = truncation_error(&fast->margins, miss_of(t->w), flow, pace, weight, damping) +
                  magnitude(t->at[MIDDLE].collisions) * damping * uneven * (weight + uneven);

    /* The closed form is not exact for shocks that follow cooling in the same window. */
    lanes cooling = at_least(w->rise[ITR_LOG_REST] + w->rise[HEAT], 0);
    lanes mixed = magnitude(last->share * last->heat - last->held) * (1 - t->kept) *
                  at_most(cooling * last->rest / at_least(1 - last->rest, LEAST_HEAT), 1);
    return (error + unless_zero(w->has_corners, mixed * damping)) * magnitude(last->gain) /
           last->ratio;
}

/** A low estimate. The electrons are sure to cool with the gas. They warm with it at least by
 *  collisions, in which T_e^2.5 grows in proportion to the gas temperature and the exposure. */
INLINE lanes later_electron_x(const window *w, const thermal *t, lanes x)
{
    const thermal_stage *last = &t->at[LAST];
    lanes efolds = at_least(last->rate * w->later / w->exposure, 1e-30f);
    lanes warmed = x + 0.4f * (decimal_log(efolds) + w->later_x - x);
    lanes cooled = x + at_most(w->later_x - last->gas_x, 0);
    return greater(cooled, lesser(warmed, w->later_x + at_most(x - last->gas_x, 0)));
}

/** Turn the course of the gas's temperature into that of the electrons', in the lanes that have
 *  shock heat. In the others they are the same. */
INLINE void heat_electrons(const itr_fast *fast, const view *v, window *w, const charges *e,
                           lanes phi, thermal *t, course *c)
{
    course own;
    add_up_shocks(v, w, e, t);
    own.first = c->first + decimal_log(set_stages(v, w, e, phi, t));
    solve_collisions(fast, t->heated, t);
    own.slope = own.bend = all(0);
    FOR_STAGES (i) {
        float u = 2 * STAGE_TIME[i] - 1;
        own.stage[i] = t->at[i].gas_x + decimal_log(t->at[i].ratio);
        own.slope += 3 * STAGE_WEIGHT[i] * u * own.stage[i];
        own.bend += 2.5f * STAGE_WEIGHT[i] * (3 * u * u - 1) * own.stage[i];
    }
    const thermal_stage *last = &t->at[LAST];
    lanes unhidden = 1 / (1 + at_least(t->at[MIDDLE].stiffness, 0) * (1 / HIDING_EFOLDS));
    lanes uneven = find_misfit(w, e, t, unhidden, &own);

    /* T_e is a sum of exponentials of ln f and the heat, so its bend may be sharper than it looks.
     */
    lanes sharpness = at_most(greater(magnitude(w->rise[ITR_LOG_REST]), w->rise[HEAT]) / 10, 1);
    own.bias += magnitude(own.bend) * sharpness * sharpness * sharpness * sharpness;

    /* Quick collisions settle T_e before the first stage, and the rates do not follow it linearly.
     */
    lanes z = at_least(t->at[MIDDLE].stiffness, 0), quick = z / (z + HIDING_EFOLDS);
    lanes skipped = magnitude(miss_of(own.stage) - own.first);
    own.bias += skipped * at_most(skipped / itr_table_reach(&fast->table, own.stage[0]), 1) *
                quick * quick / (z + HIDING_EFOLDS);
    own.later = later_electron_x(w, t, own.stage[LAST]);
    t->error += judge_collisions(fast, w, e, t, &own, uneven);

    /* The heat that the parabola misses at the end is added at once. */
    lanes share = unhidden * last->share + (1 - unhidden) * last->held / last->heat;
    t->added = t->first_share * (last->heat - t->kept) + t->w[LAST] + share * (1 - last->heat) +
               (1 - unhidden) * at_stage(w->fit[SURPLUS], LAST) * t->per_heat;
    lanes rest = exponential(v->knot[0][ITR_LOG_REST] + w->rise[ITR_LOG_REST]);
    lanes ratio =
        itr_electron_ratio(e->nuclei, e->degree[LAST], rest, 1 - rest, t->kept * phi + t->added);
    t->last_log_ratio = decimal_log(at_least(ratio, 1e-15f));
    for (size_t k = 0; k < sizeof own / sizeof(lanes); k++)
        ((lanes *)c)[k] = where(t->heated, ((lanes *)&own)[k], ((lanes *)c)[k]);
}

/** The changes of w and x that follow from small relative changes of the degree and the coupling.
 */
INLINE void respond(const thermal *t, const lanes degree[STAGES], const lanes coupling[STAGES],
                    lanes w[STAGES], lanes x[STAGES])
{
    lanes source[STAGES], per_ratio[STAGES], dilution[STAGES];
    FOR_STAGES (i) {
        const thermal_stage *s = &t->at[i];
        per_ratio[i] = 1 / s->ratio;
        dilution[i] = s->gain * s->held * per_ratio[i];
        lanes by_degree = s->rate * s->charge * (s->heat - s->held) +
                          s->steepness * s->collisions * dilution[i] +
                          s->share * (1 - s->share) * s->heating;
        source[i] = by_degree * degree[i] + s->collisions * coupling[i];
    }
    FOR_STAGES (i) {
        w[i] = unless_zero(t->heated, dot(t->inverse[i], source));
        x[i] =
            unless_zero(t->heated, (t->at[i].gain * per_ratio[i] * w[i] - dilution[i] * degree[i]) *
                                       (1 / LN_10));
    }
}

#endif
