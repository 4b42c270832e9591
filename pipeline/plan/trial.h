/** A few seconds of a run, on a sample of its tracers and on one core, and from them the work of
 *  the whole run. Nothing is written. */
#ifndef ITR_PIPELINE_PLAN_TRIAL_H
#define ITR_PIPELINE_PLAN_TRIAL_H

#include "pipeline/plan/machine.h"
#include "pipeline/plan/mesh_trial.h"
#include "pipeline/run/run.h"

/** The costs of going through snapshots. */
typedef struct {
    itr_cost reading;
    double placing_s, reducing_s; /* the scatter's receiving end; setup, reducers and triggers */
} itr_work;

typedef struct {
    const char *format;
    double tracers, snapshots, samples, frames; /* the last leaves out final.h5 */
    double tried_tracers, tried_snapshots, tried_s;
    bool rough; /* its windows were too short for the solver's usual pace */

    /* What one core would take for the whole run. */
    double starting_s; /* which every rank does for itself */
    itr_tracing_work tracing;
    itr_work work;
    double emitting_s; /* the rows of all frames and of final.h5 */

    double block_snapshots;
    double sample_bytes;            /* of history */
    double kept_bytes, row_bytes;   /* of a tracer, in memory or a checkpoint, and in a result */
    double parcel_bytes;            /* of a tracer in the largest round */
    bool reads_in_parts;            /* so that round is no larger than others */
    double head_bytes;              /* of a result file */
    double rank_bytes, input_bytes; /* of a rank with no tracers, and of all ranks' readers */
} itr_trial;

/** `ranks` is the number that is expected to do the run. The trial takes about `budget_s` at most.
 *  Not collective. */
itr_status itr_trial_run(const itr_run_request *request, int ranks, double budget_s,
                         itr_trial *trial, itr_error *err);

#endif
