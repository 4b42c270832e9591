/* The fast solver. Each lane of a vector follows one tracer with steps of its own, and takes up the
 * next when it is through the block. Lanes never mix, so results do not depend on neighbours. */
#include "cpu.h"
#include "nei/denormals.h"
#include "reducers/burn/rosenbrock.h"
#include "reducers/burn/solvers.h"

#include <glib.h>

enum { MOST_TRIES = 1000000 };

/* A step's error in a mass fraction X may be the tolerance times ABSOLUTE + RELATIVE X. */
static const double ABSOLUTE = 3e-3, RELATIVE = 0.1;

/* Nor may X move by more than half of itself and this many tolerances. A step that swallows a whole
 * transient, such as helium's running out, can end in the wrong ashes with no sign of an error. */
static const double HELIUM_LEEWAY = 0.1, LEEWAY = 30;

static const double SAFETY = 0.85, LEAST_FACTOR = 0.1, MOST_FACTOR = 6;

typedef struct {
    itr_burn_walk walk;   /* without a state if the lane is idle */
    double done, goal;    /* parts of the leg, before and after the step */
    int tries;            /* in this leg */
    itr_burn_point known; /* where `coefficient` holds */
    double coefficient[ITR_COEFFICIENTS];
} lane;

typedef struct {
    step now;
    lane lanes[LANES];
    const itr_burn_problem *problem;
    const itr_block *block;
    void *states;
    size_t waiting; /* the first tracer that no lane has taken */
} convoy;

/* Find the lane's next leg, of this tracer or a later one. */
static void find_leg(convoy *work, int l)
{
    lane *each = &work->lanes[l];
    itr_burn_walk *walk = &each->walk;
    each->done = each->tries = 0;
    if (walk->state && itr_burn_walk_on(work->problem, walk))
        return;
    for (int i = 0; i < ITR_ISOTOPES && walk->state; i++)
        walk->state->abundance[i] = work->now.y[i][l];
    while (work->waiting < work->block->tracers) {
        size_t tracer = work->waiting++;
        *walk = (itr_burn_walk){.block = work->block,
                                .tracer = tracer,
                                .state = itr_burn_state_at(work->problem, work->states, tracer)};
        if (itr_burn_walk_on(work->problem, walk)) {
            for (int i = 0; i < ITR_ISOTOPES; i++)
                work->now.y[i][l] = walk->state->abundance[i];
            return;
        }
    }
    walk->state = NULL;
}

static void put_coefficients(const itr_burn_rates *rates, lane *each, itr_burn_point at, real *k,
                             int l)
{
    if (at.ln_t != each->known.ln_t || at.ln_density != each->known.ln_density)
        itr_burn_rates_at(rates, each->known = at, each->coefficient);
    FOR (c, ITR_COEFFICIENTS)
        k[c][l] = each->coefficient[c];
}

static void plan_step(convoy *work, int l)
{
    lane *each = &work->lanes[l];
    const itr_burn_rates *rates = work->problem->rates;
    const itr_burn_leg *leg = &each->walk.leg;
    double wanted = each->walk.state->step / leg->duration, left = 1 - each->done;
    double longest = itr_burn_longest_part(leg);
    wanted = wanted > 0 && wanted < longest ? wanted : longest;
    double part = wanted >= left ? left : MIN(wanted, left / 2);
    each->goal = part == left ? 1 : each->done + part;
    work->now.duration[l] = part * leg->duration;

    itr_burn_point start = itr_burn_along(leg, each->done);
    itr_burn_point trend = {part * (leg->last.ln_t - leg->first.ln_t),
                            part * (leg->last.ln_density - leg->first.ln_density)};
    double growth[ITR_COEFFICIENTS];
    itr_burn_rates_trend(rates, start, trend, growth);
    put_coefficients(rates, each, start, work->now.first, l);
    put_coefficients(rates, each, itr_burn_along(leg, each->goal), work->now.last, l);
    FOR (c, ITR_COEFFICIENTS)
        work->now.growth[c][l] = growth[c];
}

/* Step all lanes, and move those on whose error, in units of what is allowed, is at most 1. A
 * negative abundance counts as an error, and is made zero at the others' expense. */
ITR_FOR_EACH_CPU static void try_steps(step *restrict now, double tolerance, double *restrict error)
{
    take_step(now);
#pragma omp simd
    for (int l = 0; l < LANES; l++) {
        double worst = 0, leap = 0, mass = 0, kept = 0;
        FOR (i, ITR_ISOTOPES) {
            double a = itr_mass_number(i), before = now->y[i][l], after = now->next[i][l];
            double allowed = ABSOLUTE / a + RELATIVE * MAX(before, MIN(after, 1));
            worst = MAX(worst, MAX(fabs(now->error[i][l]), -after) / allowed);
            double leeway = (i == HE4 ? HELIUM_LEEWAY : LEEWAY) * tolerance / a;
            leap = MAX(leap, fabs(after - before) / (leeway + 0.5 * MAX(before, after)));
            mass += a * before;
            kept += a * MAX(after, 0);
        }
        error[l] = fabs(kept - mass) < 1 ? MAX(worst / tolerance, leap * leap * leap) : INFINITY;
        double scale = kept > 0 ? mass / kept : 0;
        FOR (i, ITR_ISOTOPES)
            now->y[i][l] = error[l] <= 1 ? MAX(now->next[i][l], 0) * scale : now->y[i][l];
    }
}

static itr_status judge_step(convoy *work, int l, double error, itr_error *err)
{
    lane *each = &work->lanes[l];
    double *next = &each->walk.state->step, taken = work->now.duration[l];
    const double negligible = pow(SAFETY / MOST_FACTOR, 3);
    double factor = error <= negligible ? MOST_FACTOR : fmax(SAFETY / cbrt(error), LEAST_FACTOR);
    /* A step that a sample cut short says little about a longer one. */
    *next = factor == MOST_FACTOR ? MAX(*next, factor * taken) : factor * taken;
    if (error <= 1)
        each->done = each->goal;
    if (each->done == 1)
        find_leg(work, l);
    else if (++each->tries == MOST_TRIES || !(*next / each->walk.leg.duration > 0))
        return itr_burn_fail(&each->walk, "the fast solver", err);
    return ITR_OK;
}

static itr_status advance(convoy *work, itr_error *err)
{
    for (int l = 0; l < LANES; l++)
        find_leg(work, l);
    for (;;) {
        int busy = 0;
        for (int l = 0; l < LANES; l++)
            if (work->lanes[l].walk.state) {
                plan_step(work, l);
                busy++;
            }
        if (busy == 0)
            return ITR_OK;
        double error[LANES];
        try_steps(&work->now, work->problem->tolerance, error);
        for (int l = 0; l < LANES; l++)
            if (work->lanes[l].walk.state)
                ITR_TRY(judge_step(work, l, error[l], err));
    }
}

itr_status itr_burn_fast(const itr_burn_problem *problem, const itr_block *block, void *states,
                         itr_error *err)
{
    convoy work = {.problem = problem, .block = block, .states = states};
    unsigned mode = flush_denormals();
    itr_status status = advance(&work, err);
    restore_denormals(mode);
    return status;
}
