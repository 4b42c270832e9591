/** Checks a run's [map] before there is a frame to draw. */
#ifndef ITR_PIPELINE_TRIGGERS_MAP_CHECK_H
#define ITR_PIPELINE_TRIGGERS_MAP_CHECK_H

#include "pipeline/reduce/reducer_set.h"

/** Whether maps can be drawn as the reducer set's settings say. Of derived quantities, only the
 *  first word is checked. */
itr_status itr_map_check(itr_reducer_set *reducer_set, itr_error *err);

#endif
