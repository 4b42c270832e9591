/** The checkpoints in a result directory: the latest, and those that match the last few of the
 *  host's own. A checkpoint is known by the number of snapshots that it covers. */
#ifndef ITR_PIPELINE_CHECKPOINT_CHECKPOINTS_H
#define ITR_PIPELINE_CHECKPOINT_CHECKPOINTS_H

#include "io/input.h"
#include "pipeline/checkpoint/state.h"
#include "pipeline/output/destination.h"

extern const itr_setting itr_checkpoint_settings[];

/** Collective; ranks agree on the outcome. Writes one, and removes those that it outdates. */
itr_status itr_checkpoints_add(itr_destination *destination, itr_state state,
                               const itr_input_info *info, bool with_host, itr_error *err);

/** Collective; ranks agree on the outcome. The head of the latest, or NULL if there is none. Fails
 *  if it was made with other settings. */
itr_status itr_checkpoints_peek(const itr_destination *destination, itr_settings *settings,
                                itr_team team, GKeyFile **head, itr_error *err);

/** Collective; ranks agree on the outcome. Restores the latest that covers at most `most` snapshots
 *  and from which the input goes on, and gives how many it covers: 0 if there is no such one. */
itr_status itr_checkpoints_restore(const itr_destination *destination, itr_state state,
                                   const itr_input_info *info, int64_t most, int64_t *covered,
                                   itr_error *err);

/** Where no checkpoint fits: fail if the run cannot begin at its first snapshot, or if that would
 *  throw away work which the user is likely to want. */
itr_status itr_checkpoints_allow_start(const itr_destination *destination,
                                       const itr_input_info *info, bool resuming, itr_error *err);

#endif
