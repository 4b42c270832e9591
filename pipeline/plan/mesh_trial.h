/** For mesh dumps, a trial first traces a few tracers, and measures what tracing all would take. */
#ifndef ITR_PIPELINE_PLAN_MESH_TRIAL_H
#define ITR_PIPELINE_PLAN_MESH_TRIAL_H

#include "pipeline/plan/excerpt.h"

/** Zeros for other inputs. */
typedef struct {
    double opening_s;    /* which every rank does for itself */
    double moving_s;     /* on one core, with the reading of the cells */
    double memory_bytes; /* of all ranks */
    double rank_bytes;   /* of each, for the lists of blocks */
    double disk_bytes;   /* of the paths */
} itr_tracing_work;

/** Makes the input an excerpt that can be read, and changes the `settings` that it was opened with.
 */
itr_status itr_mesh_trial(itr_input *input, itr_settings *settings, itr_excerpt *excerpt,
                          itr_tracing_work *work, itr_error *err);

#endif
