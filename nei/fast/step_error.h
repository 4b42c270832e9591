/** The errors of an attempt at a step, in tolerances, from its course and the costs that its sweeps
 *  have found. docs/solver.md derives them. */
#ifndef ITR_NEI_FAST_STEP_ERROR_H
#define ITR_NEI_FAST_STEP_ERROR_H

#include "nei/fast/pass.h"

/* The estimate sees the rates only at the stages, so it is trusted only within these limits. The
 * first two are in e-folds of the steepest rate. A rise is less of a danger than a fall, since the
 * last stage is at the step's end. */
static const float MAX_FALL = 7, MAX_MISFIT = 0.3f;
static const float MAX_RISE = 0.8f; /* in x */

/** Set all that tells how much error the step may leave. `ionized` is as for look_beyond. */
INLINE void find_allowances(const stepper *s, lanes ionized, attempt *a)
{
    const lane_states *now = &s->now;
    const window *w = &a->window;

    /* In a runaway, relative errors in the electrons add up until all atoms are ionized. */
    a->floor_follows = (now->view.unionized > 0) & (now->advice[ITR_DEGREE_GROWTH] * w->left < 1);
    a->runaway = unless_zero(~a->floor_follows, -decimal_log(ionized));
    a->per_tolerance = (1 + s->fast->margins.runaway * a->runaway) * (1 / s->fast->tolerance);

    a->heat_to_come = all(0);
    if (s->fast->problem->coulomb)
        a->heat_to_come = clamped(now->view.knot[0][ITR_LOG_REST] + w->rise[ITR_LOG_REST] -
                                      now->view.last_log_rest,
                                  0, 1);
    lanes unowed = unless_zero(w->later > 0, w->later / (w->later + now->advice[ITR_DEBT]));
    a->borrowed = unowed * unowed * w->later;
}

/** The error that lasts in the electrons' heat, which the steepest rate would feel. */
INLINE lanes energy_error(const stepper *s, const attempt *a)
{
    const thermal *t = a->heating;
    if (!t)
        return all(0);

    /* Collisions slow down as the electrons warm. */
    lanes warming = at_least(a->course.later - a->course.stage[LAST], 0);
    lanes rate =
        at_least(t->at[LAST].stiffness, 0) / (a->window.exposure * (1 + 3 * warming * warming));
    lanes allowed = allowance(at_least(t->at[MIDDLE].stiffness, 0), rate * a->window.later,
                              rate * a->borrowed, s->now.least_allowance, all(MOST_ALLOWED));
    lanes reach = LN_10 * itr_table_reach(&s->fast->table, a->course.later);
    lanes error = s->fast->margins.energy * a->per_tolerance * t->error / (reach * allowed);
    return unless_zero(t->heated, where(t->solved & (error >= 0), error, all(100)));
}

/** The ions' error and that of the electrons' heat are seldom at their worst in the same link. */
INLINE lanes with_energy(lanes error, lanes energy)
{
    return greater(error, energy) + lesser(error, energy) / 2;
}

/** Over 1 for a step that is beyond the limits. */
INLINE lanes excess_of_limits(const attempt *a)
{
    const course *c = &a->course;
    lanes rise = greater(2 * c->slope, c->stage[LAST] - c->first);
    lanes swing = greater(a->fall * (1 / MAX_FALL), rise * (1 / MAX_RISE));
    lanes square = swing * magnitude(swing);
    return greater(square * magnitude(square), c->misfit / (MAX_MISFIT * a->reach));
}

/** What the parabolas' misfit does to the ions, given the costs of estimate.h. */
INLINE lanes misfit_error(const itr_fast *fast, const attempt *a, lanes ripple_cost,
                          lanes bias_cost)
{
    const course *c = &a->course;
    lanes curvature = c->misfit * c->misfit * (1 / a->reach + LN_10);
    lanes steepest = a->swing / a->reach;
    return (1 + 3 * fast->margins.unseen * steepest * steepest) *
           (fast->margins.ripple * ripple_cost * c->misfit +
            bias_cost * (fast->margins.bias * curvature + c->bias));
}

/** A link's estimate reads its rates at the last stage. That says little of the others if T swings
 *  far. It is worst if rates fall, or if no later exposure hides the error. */
INLINE lanes truncation_margin(const itr_fast *fast, const attempt *a)
{
    const window *w = &a->window;
    lanes steepest = a->swing / a->reach, fall = at_least(a->fall, 0);
    lanes unhidden = fall * fall + steepest * steepest * w->exposure / (w->exposure + w->later);
    const itr_margins *margins = &fast->margins;
    return margins->truncation *
           (1 + margins->swing * a->swing * a->swing + margins->steep * unhidden);
}

/** The error from electrons that were assumed wrongly. */
INLINE lanes mismatch_error(const stepper *s, const attempt *a)
{
    const findings *found = &a->found;
    lanes degree = all(0), x = all(0);
    FOR_STAGES (i) {
        degree += STAGE_WEIGHT[i] * magnitude(found->degree_error[i]);
        x += STAGE_WEIGHT[i] * magnitude(found->x_error[i]);
    }
    degree = (degree + magnitude(found->degree_error[LAST])) / 2; /* quick links feel only that */
    /* A flow that turns round within the step adds little to the net. */
    lanes age_cost = a->cost[AGE_COST] + a->cost[BIAS_COST] * a->swing / 4;
    lanes error = age_cost * degree + a->cost[BIAS_COST] * x +
                  a->cost[RIPPLE_COST] * magnitude(found->x_error[LAST]);

    /* While the electrons can still multiply, so can their error. */
    lanes least = lesser(s->now.electrons.first_degree, found->degree[LAST]);
    error *= at_most(s->fast->margins.saturated / (least * least), 1);

    /* The electrons' heat is corrected only to first order. */
    return s->fast->margins.mismatch * (error + degree * degree / (10 * s->fast->tolerance));
}

/** The degree has a corner at its floor. */
INLINE lanes floor_error(const stepper *s, const attempt *a)
{
    const lane_states *now = &s->now;
    lanes last = a->found.degree[LAST];
    int_lanes corner = (now->degree < now->least_degree) != (last <= now->least_degree);
    return unless_zero(corner, s->fast->margins.mismatch * a->cost[AGE_COST] *
                                   relative_change(now->electrons.first_degree, last));
}

#endif
