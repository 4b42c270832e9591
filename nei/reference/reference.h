/** The reference method: CVODE's backward differences in double precision, across one interval. It
 *  is the `cvode` solver, and takes over where another method cannot finish. */
#ifndef ITR_NEI_REFERENCE_REFERENCE_H
#define ITR_NEI_REFERENCE_REFERENCE_H

#include "nei/backend.h"

/** The problem outlives it. NULL if there is no memory. */
itr_reference *itr_reference_new(const itr_problem *problem);
void itr_reference_free(itr_reference *reference);

/** Advance all of `tracer` but `rescued` to the interval's end. Any threads may call it at once.
 *  The errors of `earlier` intervals add up, so later ones are held tighter. */
itr_status itr_reference_cross_another(itr_reference *reference, const itr_gas *gas,
                                       itr_solved *tracer, itr_interval interval, double earlier,
                                       itr_error *err);

static inline itr_status itr_reference_cross(itr_reference *reference, const itr_gas *gas,
                                             itr_solved *tracer, itr_interval interval,
                                             itr_error *err)
{
    return itr_reference_cross_another(reference, gas, tracer, interval, 0, err);
}

#endif
