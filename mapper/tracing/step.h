/** Moves a tracer from one dump to an earlier one. docs/mesh.md explains the method. */
#ifndef ITR_MAPPER_TRACING_STEP_H
#define ITR_MAPPER_TRACING_STEP_H

#include "core/condition.h"
#include "io/mesh/path_file.h"
#include "mapper/tracing/flow.h"

/** A thread's view of two dumps. */
typedef struct {
    itr_probe earlier, later;
    double duration;             /* s */
    bool reaches_first;          /* the earlier dump is the run's first */
    const itr_condition *source; /* trace.source, or NULL */
} itr_stepper;

/** Take a point back, or make it absent if the tracer starts at the later dump. Returns the share
 *  of the interval that follows a shock, or NaN. */
float itr_step_back(itr_stepper *stepper, itr_path_point *point);

#endif
