/** Moves tracers between ranks, with all that a checkpoint would keep of them. */
#ifndef ITR_PIPELINE_BALANCE_MIGRATION_H
#define ITR_PIPELINE_BALANCE_MIGRATION_H

#include "pipeline/checkpoint/state.h"

/** Collective; ranks agree on the outcome. Give each bucket to owner[bucket], which brings this
 *  rank `arrivals` tracers. The scatter's block must have been reduced, and loses its samples. */
itr_status itr_migrate(itr_state state, itr_exchange *exchange, const int *owner, size_t arrivals,
                       itr_error *err);

#endif
