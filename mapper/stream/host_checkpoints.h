/** A host's record of the snapshots at which it has checkpointed. With no store to look in, this is
 *  how it learns, on a restart, how many snapshots it has sent. */
#ifndef ITR_MAPPER_STREAM_HOST_CHECKPOINTS_H
#define ITR_MAPPER_STREAM_HOST_CHECKPOINTS_H

#include "mapper/mode.h"

/** Add a checkpoint to those in plugin.out, in place of any at its step or later. The first rank
 *  does. */
itr_status itr_host_checkpoints_add(const itr_mode_setup *setup, itr_moment moment, itr_error *err);

/** Collective; ranks agree on the outcome. Set *found to the checkpoint that the host restarts
 *  from. Where its run begins anew, *found stays as it is, and those of an earlier run are removed
 *  if plugin.overwrite allows. */
itr_status itr_host_checkpoints_find(const itr_mode_setup *setup, itr_moment *found,
                                     itr_error *err);

#endif
