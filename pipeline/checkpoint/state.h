/** All that a run has made of its snapshots so far, to and from a checkpoint file. Tracers are
 *  grouped by the scatter's buckets. Each has its reducers' states, the values kept for
 *  repairs, its birth fields and its part of the last snapshot. */
#ifndef ITR_PIPELINE_CHECKPOINT_STATE_H
#define ITR_PIPELINE_CHECKPOINT_STATE_H

#include "mapper/scatter.h"
#include "pipeline/checkpoint/digests.h"
#include "pipeline/triggers/triggers.h"

typedef struct {
    itr_team team;
    itr_scatter *scatter;
    itr_reducer_set *reducer_set;
    itr_triggers *triggers;
    const itr_geometry *geometry;
    itr_input_digest *digest;
    GArray *frames;  /* of itr_frame_digest */
    GKeyFile *files; /* from itr_identity_of_files */
} itr_state;

/** All that a rank keeps of its tracers besides their tags, as a list of itr_tracer_array. */
GArray *itr_state_arrays(itr_state state);

/** Collective; ranks agree on the outcome. The scatter's block must have been reduced. */
itr_status itr_state_save(itr_state state, const char *path, itr_error *err);

/** Collective; ranks agree on the outcome. The scatter and the reducer set must be empty. */
itr_status itr_state_restore(itr_state state, const char *path, itr_error *err);

/** The time of the last snapshot in a checkpoint, in s. */
double itr_state_time(GKeyFile *head);

#endif
