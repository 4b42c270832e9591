/* The reference solver: CVODE's backward differences with the exact Jacobian, restarted at every
 * sample. Its time runs from 0 to 1 along a leg. */
#include "nei/sundials.h"
#include "reducers/burn/solvers.h"

typedef double real;
#include "reducers/burn/equations.h"

#include <string.h>

enum { STEPS_PER_JACOBIAN = 5 };

typedef struct {
    const itr_burn_problem *problem;
    itr_burn_walk walk;
    double part, coefficient[ITR_COEFFICIENTS]; /* times the leg's duration, at that part of it */
} worker;

static const double *coefficients_at(worker *w, double part)
{
    if (part != w->part) {
        itr_burn_rates_at(w->problem->rates, itr_burn_along(&w->walk.leg, w->part = part),
                          w->coefficient);
        for (int c = 0; c < ITR_COEFFICIENTS; c++)
            w->coefficient[c] *= w->walk.leg.duration;
    }
    return w->coefficient;
}

static int derivative(sunrealtype part, N_Vector y, N_Vector changes, void *data)
{
    double change[ITR_ISOTOPES] = {0};
    add_changes(coefficients_at(data, part), N_VGetArrayPointer(y), change);
    memcpy(N_VGetArrayPointer(changes), change, sizeof change);
    return 0;
}

static int jacobian(sunrealtype part, N_Vector y, N_Vector changes, SUNMatrix matrix, void *data,
                    N_Vector scratch1, N_Vector scratch2, N_Vector scratch3)
{
    (void)changes, (void)scratch1, (void)scratch2, (void)scratch3;
    add_jacobian(coefficients_at(data, part), N_VGetArrayPointer(y), (void *)SM_DATA_D(matrix));
    return 0;
}

static bool cross_leg(itr_cvode *cvode, worker *w, double absolute_part)
{
    itr_burn_state *state = w->walk.state;
    double *y = N_VGetArrayPointer(cvode->unknowns);
    /* Restarts are of first order and their errors add up, so later ones are held tighter. */
    double local = fmax(w->problem->tolerance / (300 + (double)state->legs), 1e-12);
    w->part = NAN;
    CVodeSetMaxStep(cvode->memory, itr_burn_longest_part(&w->walk.leg));
    memcpy(y, state->abundance, sizeof state->abundance);
    if (itr_cvode_cross(cvode, local, local * absolute_part) < 0)
        return false;
    memcpy(state->abundance, y, sizeof state->abundance);
    return true;
}

/* On a long leg, an abundance that is negative within the absolute tolerance can run away. */
static itr_status follow(itr_cvode *cvode, worker *w, itr_error *err)
{
    while (itr_burn_walk_on(w->problem, &w->walk))
        if (!cross_leg(cvode, w, 1e-4) && !cross_leg(cvode, w, 1e-14))
            return itr_burn_fail(&w->walk, "CVODE", err);
    return ITR_OK;
}

itr_status itr_burn_cvode(const itr_burn_problem *problem, const itr_block *block, void *states,
                          itr_error *err)
{
    worker w = {.problem = problem};
    itr_cvode cvode;
    itr_status status = itr_cvode_open(
        &cvode,
        (itr_cvode_system){
            .unknowns = ITR_ISOTOPES, .derivative = derivative, .jacobian = jacobian, .data = &w},
        err);
    if (status == ITR_OK) { /* with an older Jacobian, Newton's method fails or stalls unnoticed */
        CVodeSetLSetupFrequency(cvode.memory, STEPS_PER_JACOBIAN);
        CVodeSetJacEvalFrequency(cvode.memory, 1);
    }
    for (size_t t = 0; t < block->tracers && status == ITR_OK; t++) {
        w.walk = (itr_burn_walk){
            .block = block, .tracer = t, .state = itr_burn_state_at(problem, states, t)};
        status = follow(&cvode, &w, err);
    }
    itr_cvode_close(&cvode);
    return status;
}
