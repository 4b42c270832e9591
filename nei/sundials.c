#include "nei/sundials.h"

#include <sunlinsol/sunlinsol_dense.h>

#if SUNDIALS_VERSION_MAJOR < 7
#define SUN_COMM_NULL NULL
#endif

enum { MAX_STEPS = 1000000, MAX_FAILURES = 50 };

/* Failures are reported through itr_error instead. */
static bool silence(itr_cvode *cvode)
{
#if SUNDIALS_VERSION_MAJOR < 7
    return CVodeSetErrFile(cvode->memory, NULL) == CV_SUCCESS;
#else
    return SUNContext_ClearErrHandlers(cvode->context) == SUN_SUCCESS;
#endif
}

static int derivative(sunrealtype time, N_Vector unknowns, N_Vector changes, void *data)
{
    const itr_cvode_system *system = data;
    return system->derivative(time, unknowns, changes, system->data);
}

static int jacobian(sunrealtype time, N_Vector unknowns, N_Vector changes, SUNMatrix matrix,
                    void *data, N_Vector scratch1, N_Vector scratch2, N_Vector scratch3)
{
    const itr_cvode_system *system = data;
    return system->jacobian(time, unknowns, changes, matrix, system->data, scratch1, scratch2,
                            scratch3);
}

static int factor(sunrealtype time, N_Vector unknowns, N_Vector changes, SUNMatrix matrix,
                  int may_reuse, int *is_fresh, sunrealtype step, void *data, N_Vector scratch1,
                  N_Vector scratch2, N_Vector scratch3)
{
    (void)changes, (void)matrix, (void)may_reuse, (void)scratch1, (void)scratch2, (void)scratch3;
    const itr_cvode_system *system = data;
    system->factor(system->data, time, N_VGetArrayPointer(unknowns), step);
    *is_fresh = true;
    return 0;
}

static int solve(SUNLinearSolver linear, SUNMatrix matrix, N_Vector solution, N_Vector given,
                 sunrealtype tolerance)
{
    (void)matrix, (void)tolerance;
    const itr_cvode_system *system = linear->content;
    N_VScale(1, given, solution);
    system->solve(system->data, N_VGetArrayPointer(solution));
    return 0;
}

static SUNLinearSolver_Type direct(SUNLinearSolver linear)
{
    (void)linear;
    return SUNLINEARSOLVER_DIRECT;
}

static int free_own(SUNLinearSolver linear)
{
    SUNLinSolFreeEmpty(linear);
    return 0;
}

static SUNLinearSolver own_solver(itr_cvode *cvode)
{
    SUNLinearSolver linear = SUNLinSolNewEmpty(cvode->context);
    if (linear) {
        linear->content = &cvode->system;
        linear->ops->gettype = direct;
        linear->ops->solve = solve;
        linear->ops->free = free_own;
    }
    return linear;
}

static bool prepare(itr_cvode *cvode)
{
    if (SUNContext_Create(SUN_COMM_NULL, &cvode->context) != 0)
        return false;
    bool dense = cvode->system.jacobian;
    int size = cvode->system.unknowns, order = dense ? size : 1; /* CVODE insists on a matrix */
    cvode->unknowns = N_VNew_Serial(size, cvode->context);
    cvode->matrix = SUNDenseMatrix(order, order, cvode->context);
    void *memory = cvode->memory = CVodeCreate(CV_BDF, cvode->context);
    if (!cvode->unknowns || !cvode->matrix || !memory)
        return false;
    N_VConst(0, cvode->unknowns);
    cvode->linear =
        dense ? SUNLinSol_Dense(cvode->unknowns, cvode->matrix, cvode->context) : own_solver(cvode);
    return cvode->linear && silence(cvode) &&
           CVodeInit(memory, derivative, 0, cvode->unknowns) == 0 &&
           CVodeSetUserData(memory, &cvode->system) == 0 &&
           CVodeSetLinearSolver(memory, cvode->linear, cvode->matrix) == 0 &&
           (dense ? CVodeSetJacFn(memory, jacobian) : CVodeSetLinSysFn(memory, factor)) == 0 &&
           CVodeSetMaxNumSteps(memory, MAX_STEPS) == 0 &&
           CVodeSetMaxErrTestFails(memory, MAX_FAILURES) == 0 &&
           CVodeSetMaxConvFails(memory, MAX_FAILURES) == 0;
}

itr_status itr_cvode_open(itr_cvode *cvode, itr_cvode_system system, itr_error *err)
{
    *cvode = (itr_cvode){.system = system};
    return prepare(cvode) ? ITR_OK : itr_fail(err, "CVODE could not be set up");
}

void itr_cvode_close(itr_cvode *cvode)
{
    if (!cvode->context)
        return;
    CVodeFree(&cvode->memory);
    SUNLinSolFree(cvode->linear);
    SUNMatDestroy(cvode->matrix);
    N_VDestroy(cvode->unknowns);
    SUNContext_Free(&cvode->context);
}

int itr_cvode_cross(itr_cvode *cvode, double relative_tolerance, double absolute_tolerance)
{
    double reached;
    CVodeSStolerances(cvode->memory, relative_tolerance, absolute_tolerance);
    CVodeReInit(cvode->memory, 0, cvode->unknowns);
    CVodeSetStopTime(cvode->memory, 1);
    const itr_cvode_system *system = &cvode->system;
    if (!system->after_step)
        return CVode(cvode->memory, 1, cvode->unknowns, &reached, CV_NORMAL);
    for (int step = 0; step < MAX_STEPS; step++) {
        int status = CVode(cvode->memory, 1, cvode->unknowns, &reached, CV_ONE_STEP);
        if (status >= 0)
            system->after_step(system->data, reached, N_VGetArrayPointer(cvode->unknowns));
        if (status != CV_SUCCESS || reached >= 1)
            return status;
    }
    return CV_TOO_MUCH_WORK;
}
