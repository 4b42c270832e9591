/** Choosing steps, and accepting or rejecting them. Errors are in tolerances. */
#ifndef ITR_NEI_FAST_CONTROL_H
#define ITR_NEI_FAST_CONTROL_H

#include "nei/fast/step_error.h"

enum { MAX_PASSES = 5 };

/* These only make steps cheap to find, and have no part in whether one is accepted. */
static const float SAFETY = 0.87f;      /* on the exposure that would just meet the tolerance */
static const float MAX_GROWTH = 5;      /* of the exposure from step to step */
static const float FINAL_SHARE = 0.65f; /* of what is left, so that the last step is a short one */

/** By how much to change an exposure, for an error that grows as this power of it. */
INLINE lanes scale_for(lanes error, lanes order)
{
    return SAFETY *
           exponential(decimal_log(at_least(at_most(error, 1e20f), 1e-20f)) * (-LN_10 / order));
}

/** Choose the exposure to try first, in the lanes that have none yet. */
INLINE void propose(stepper *s, int_lanes active)
{
    lane_states *now = &s->now;
    int_lanes fresh = active & (now->wanted < 0), inside;
    lanes wanted = at_most(now->advice[ITR_NEXT_EXPOSURE], 1e35f), left = all(0);
    for (int k = 0; s->finishing && lanes_where(inside = fresh & (k < now->view.count)); k++)
        left += unless_zero(inside, now->view.exposure[k]);
    wanted = where(wanted < 2 * left, lesser(wanted, FINAL_SHARE * left), wanted);
    now->wanted = where(fresh, wanted, now->wanted);

    charges *e = &now->electrons;
    e->first_degree = now->degree;
    e->first_coupling = now->coupling;
    apply_floor(now, &e->first_degree, &e->first_coupling);
}

/** The rates end at the table's edges, so a course that crosses one has a corner. */
INLINE void keep_within_table(const itr_table *table, course *c)
{
    lanes lowest = c->first, highest = c->first;
    FOR_STAGES (i) {
        lowest = lesser(lowest, c->stage[i]);
        highest = greater(highest, c->stage[i]);
        c->stage[i] = clamped(c->stage[i], table->first_x, table->last_x);
    }
    lanes beyond = at_least(highest - table->last_x, 0) + at_least(table->first_x - lowest, 0);
    c->bias += clamped(lesser(beyond, highest - lowest - beyond), 0, 1) / 4;
    c->first = clamped(c->first, table->first_x, table->last_x);
    c->later = clamped(c->later, table->first_x, table->last_x);
}

/** Find the window, and the course of the electrons' temperature in it. */
INLINE void lay_out_step(stepper *s, int_lanes active, attempt *a)
{
    const itr_fast *fast = s->fast;
    lane_states *now = &s->now;
    window *w = &a->window;
    course *c = &a->course;
    cut_window(&now->view, active, now->wanted, w);
    if (fast->problem->coulomb)
        fit_parabolas(&now->view, w, HEAT + 1);
    else
        fit_parabolas(&now->view, w, 1);
    lanes ionized = at_most(now->electrons.first_degree / now->electrons.nuclei, 1);
    look_beyond(&fast->table, &now->view, active, ionized, w);
    follow_track(&now->view, w, c);
    guess_electrons(now->advice, w->exposure, now->least_degree, now->pass == 0, &now->electrons);
    a->heating = NULL;
    a->thermal.heated = active & 0;
    if (fast->problem->coulomb) {
        a->thermal.heated = active & ((now->view.knot[0][ITR_LOG_REST] < 0) | (w->rise[HEAT] > 0));
        if (lanes_where(a->thermal.heated)) {
            heat_electrons(fast, &now->view, w, &now->electrons, now->phi, &a->thermal, c);
            a->heating = &a->thermal;
        }
        keep_within_table(&fast->table, c);
    }
    lanes hottest = greater(greater(c->first, c->stage[0]), greater(c->stage[1], c->stage[2]));
    a->reach = greater(itr_table_reach(&fast->table, c->stage[MIDDLE]),
                       itr_cold_reach(&fast->table, hottest + c->misfit, clamped));

    /* A bend b in the steepest rate's logarithm is as hard to follow as a swing of sqrt(12 b). */
    a->swing = 2 * magnitude(c->slope) + square_root(12 * magnitude(c->bend) * a->reach);
    a->fall = greater(3 * magnitude(c->bend) - 2 * c->slope,
                      (c->first - c->stage[0] - c->misfit) * (1 / STAGE_TIME[0])) /
              a->reach;

    find_allowances(s, ionized, a);
}

/** Truncation errors grow about as the fourth power of this. */
INLINE lanes size_of(const attempt *a, lanes last_exposure)
{
    return a->window.exposure / last_exposure + a->swing / a->reach;
}

/** Errors grow as this shrinks. */
INLINE lanes horizon_of(const attempt *a)
{
    return a->window.later + a->window.exposure / 3;
}

/** The error, if the ions behave as in the last sweep. */
INLINE lanes foresee(const stepper *s, const attempt *a)
{
    const lanes *advice = s->now.advice;
    lanes size = size_of(a, advice[ITR_LAST_EXPOSURE]), square = at_most(size * size, 1e8f);
    lanes nearness = (1 + at_most(advice[ITR_LAST_HORIZON] / horizon_of(a), 4)) / 2;
    return nearness *
           (advice[ITR_SIZE_COST] * square * square +
            misfit_error(s->fast, a, advice[ITR_RIPPLE_COST] * square, advice[ITR_BIAS_COST]));
}

INLINE void remember_sweep(stepper *s, const attempt *a, int_lanes swept, lanes truncation)
{
    lanes size = size_of(a, a->window.exposure), per_square = 1 / (size * size);
    lanes *advice = s->now.advice;
#define ADVISE(index, value) advice[index] = where(swept, value, advice[index])
    ADVISE(ITR_LAST_EXPOSURE, a->window.exposure);
    ADVISE(ITR_LAST_HORIZON, horizon_of(a));
    ADVISE(ITR_SIZE_COST, at_most(truncation, 1e3f) * per_square * per_square);
    ADVISE(ITR_RIPPLE_COST, at_most(a->cost[RIPPLE_COST], 1e9f) * per_square);
    ADVISE(ITR_BIAS_COST, at_most(a->cost[BIAS_COST], 1e9f));
}

/** Try again with a window that makes an error of 1 where this one made `excess`. If a sweep fails
 *  twice, the step probably leaps over a transient, and its error hardly depends on its length. */
INLINE void shorten(stepper *s, const attempt *a, int_lanes which, int_lanes swept, lanes excess)
{
    lane_states *now = &s->now;
    const window *w = &a->window;
    lanes order = where(swept, where(now->failed, all(1), all(5)), all(3));
    now->failed |= which & swept;
    lanes wanted = w->exposure * clamped(scale_for(excess, order), 0.1f, 0.85f);
    wanted = at_least(wanted, s->fast->table.negligible_age);

    /* A corner may be to blame, so the first segment is tried whole before it is cut. */
    lanes first = now->view.exposure[0];
    int_lanes retreat = which & w->has_corners & (wanted < SNAP * first);
    now->view.usable = (now->view.usable & ~retreat) - retreat;
    now->wanted = where(which, where(retreat, first, wanted), now->wanted);
    now->pass &= ~which;
}

/** The next step follows the trend of the exposures that would have been just right (Gustafsson
 *  1994). An error far below the tolerance tells little of that. */
INLINE void advise_exposure(lanes advice[ITR_ADVICE], lanes h, int_lanes accepted, lanes error)
{
    lanes ideal = h * scale_for(error, all(5)), before = advice[ITR_IDEAL_EXPOSURE];
    int_lanes telling = error > 0.03f;
    lanes trend = where(telling & (before > 0), square_root(ideal / before), all(1));
    lanes next = lesser(ideal * clamped(trend, 0.8f, 1.5f),
                        greater(MAX_GROWTH * h, advice[ITR_NEXT_EXPOSURE]));
    advice[ITR_IDEAL_EXPOSURE] = where(accepted, unless_zero(telling, ideal), before);
    advice[ITR_NEXT_EXPOSURE] = where(accepted, next, advice[ITR_NEXT_EXPOSURE]);
}

/** `error` is all that the step leaves, that of its electrons too. */
INLINE void accept(stepper *s, attempt *a, int_lanes accepted, lanes error)
{
    const itr_fast *fast = s->fast;
    const window *w = &a->window;
    lanes *advice = s->now.advice, h = w->exposure;

    /* What a step borrows is owed until as much exposure has passed. */
    lanes spent = error * a->borrowed * (a->borrowed / (a->borrowed + h));
    lanes debt = at_least(advice[ITR_DEBT] - h, 0) + fast->margins.debt * spent;
    advice[ITR_DEBT] = where(accepted, debt, advice[ITR_DEBT]);

    lanes age = all(0);
    FOR_STAGES (i)
        age += STAGE_WEIGHT[i] * a->found.degree[i];
    age = fast->problem->self_consistent ? age * h : h;

    /* A step too short for the table's units was solved as a longer one. */
    lanes scale = at_most(age * (fast->table.rate_unit / ITR_LEAST_TABLE_AGE), 1);
    int_lanes steps = {};
    lane_set set = lanes_where(accepted);
    FOR_OWN_LANES (i, set) {
        itr_history *history = s->history[OWN_INDEX(i)];
        itr_tracer *tracer = history->tracer;
        FOR_EACH (k, ITR_ADVICE)
            tracer->advice[k] = OWN(advice[k], i);
        OWN(steps, i) = (int32_t)++tracer->steps;
        tracer->age += OWN(age, i);
        itr_history_consume(fast, history, OWN(w->whole, i), OWN(w->cut, i));
        if (!fast->problem->coulomb)
            continue;
        const thermal *t = &a->thermal;
        bool heated = OWN(t->heated, i);
        float x = tracer->at[ITR_X];
        if (heated) {
            double phi = tracer->electron_share * OWN(t->kept, i) + OWN(t->added, i) +
                         OWN(a->found.w_error[LAST], i);
            tracer->electron_share = phi < 0 ? 0 : (phi < 1 ? phi : 1);
            x += OWN(t->last_log_ratio, i);
        }
        itr_ion_step step = {OWN(h, i),
                             0,
                             0,
                             heated ? OWN(t->at[MIDDLE].share, i) : 0,
                             OWN(w->left, i),
                             (float)tracer->at[ITR_LOG_REST] - OWN(s->now.view.last_log_rest, i)};
        itr_note_heat(fast, history, step, heated, x);
    }
    FOR_LANES (lane, set) {
        ions *own = &s->ions[lane];
        itr_layout *layout = choose_layout(s, move_ions(fast, own, scale[lane], steps[lane]));
        if (layout != own->layout)
            change_layout(fast, own, layout);
    }
}

/** Returns the lanes that have made too many attempts at one segment. */
INLINE lane_set count_attempts(stepper *s)
{
    int_lanes stuck = {};
    FOR_OWN_LANES (i, s->busy)
        OWN(stuck, i) = -(++s->history[OWN_INDEX(i)]->tracer->attempts > s->fast->most_attempts);
    return lanes_where(stuck);
}

/** Make one attempt in every busy lane. Returns those whose step is over. */
static __attribute__((noinline)) lane_set try_steps(stepper *s)
{
    const itr_fast *fast = s->fast;
    lane_states *now = &s->now;
    lane_set stuck = count_attempts(s);
    int_lanes active = members(s->busy & ~stuck);
    attempt a;
    propose(s, active);
    lay_out_step(s, active, &a);

    lanes energy = energy_error(s, &a), known = greater(energy, excess_of_limits(&a));
    lanes foreseen = unless_zero(now->pass == 0, with_energy(foresee(s, &a), energy));
    lanes excess = greater(foreseen, known);
    int_lanes negligible = a.window.exposure <= 2 * fast->table.negligible_age;
    int_lanes ready = active & ((excess <= 1) | (negligible & (energy <= 1)));
    make_pass(s, lanes_where(ready), &a);

    lanes truncation = truncation_margin(fast, &a) * a.cost[TRUNCATION];
    lanes error = truncation + misfit_error(fast, &a, a.cost[RIPPLE_COST], a.cost[BIAS_COST]);
    error = with_energy(error, energy);
    int_lanes repeated = {}, unsettled = {};
    lanes mismatch = all(0);
    if (fast->problem->self_consistent) {
        error += floor_error(s, &a);
        mismatch = mismatch_error(s, &a);
        unsettled = ready & ~(mismatch <= 1);
        repeated = unsettled & (now->pass < MAX_PASSES - 1) & (error <= 1);
        lanes *power = &now->advice[ITR_COUPLING_POWER];
        *power = where(ready, coupling_power(&now->electrons, &a.found, *power), *power);
        error = where(unsettled, at_least(error, 4), error);
    }
    int_lanes accepted = ready & (error <= 1);
    remember_sweep(s, &a, ready & ~repeated, truncation);
    if (fast->problem->self_consistent) {
        advise_growth(&now->electrons, &a.found, a.window.exposure, accepted, now->advice);
        if (lanes_where(repeated))
            improve_electrons(a.heating, &a.found, now->advice[ITR_COUPLING_POWER],
                              now->least_degree, repeated, &now->electrons);
        now->pass -= repeated;
    }
    shorten(s, &a, active & ~accepted & ~repeated, ready, where(ready, error, excess));

    /* The next window has other corners, so their errors tell less of it. */
    advise_exposure(now->advice, a.window.exposure, accepted,
                    where(a.window.has_corners, (error + truncation) / 2, error));
    accept(s, &a, accepted, error + mismatch);

    s->effort.rounds++;
    s->effort.attempts += __builtin_popcount(s->busy);
    s->effort.sweeps += __builtin_popcount(lanes_where(ready));
    s->effort.repeats += __builtin_popcount(lanes_where(repeated));
    s->effort.steps += __builtin_popcount(lanes_where(accepted));
    return lanes_where(accepted) | stuck;
}

#endif
