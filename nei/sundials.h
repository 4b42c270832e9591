/** CVODE's backward differences over the times 0 to 1, for SUNDIALS 6 and 7. */
#ifndef ITR_NEI_SUNDIALS_H
#define ITR_NEI_SUNDIALS_H

#include <cvode/cvode.h>
#include <iontrace/error.h>
#include <nvector/nvector_serial.h>
#include <stdbool.h>
#include <sunmatrix/sunmatrix_dense.h>

typedef struct {
    int unknowns;
    CVRhsFn derivative;
    CVLsJacFn jacobian; /* a dense one; or NULL, and the system solves its linear equations */
    void *data;
    void (*factor)(void *data, double time, const double *unknowns, double step); /* 1 - step J */
    void (*solve)(void *data, double *vector);
    void (*after_step)(void *data, double time, const double *unknowns); /* optional */
} itr_cvode_system;

typedef struct {
    itr_cvode_system system;
    SUNContext context;
    N_Vector unknowns;
    SUNMatrix matrix;
    SUNLinearSolver linear;
    void *memory;
} itr_cvode;

/** It stays where it is, and is to be closed even after a failure. */
itr_status itr_cvode_open(itr_cvode *cvode, itr_cvode_system system, itr_error *err);

/** Accepts one that is all zero. */
void itr_cvode_close(itr_cvode *cvode);

/** Restart from `unknowns`, and advance them. Returns CVODE's status, negative on failure. */
int itr_cvode_cross(itr_cvode *cvode, double relative_tolerance, double absolute_tolerance);

#endif
