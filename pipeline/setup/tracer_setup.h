/** What each tracer is made of: its region, composition and mass, and the correction of its
 *  temperature. This stage lies between the scatter and the reducers. All that it knows of a tracer
 *  is in the birth fields of the scatter's block, so saving or moving those is enough. */
#ifndef ITR_PIPELINE_SETUP_TRACER_SETUP_H
#define ITR_PIPELINE_SETUP_TRACER_SETUP_H

#include "core/team.h"
#include "io/input.h"
#include "pipeline/reduce/reducer_set.h"

#include <iontrace/reducer.h>

typedef struct itr_tracer_setup itr_tracer_setup;

extern const itr_setting itr_tracer_setup_settings[];

/** Given the source's fields in `setup`, add those that this stage fills, and set the common
 *  composition. The scatter is to be made for those fields. *out is to be freed even after a
 *  failure. Not collective. */
itr_status itr_tracer_setup_create(itr_reducer_setup *setup, const itr_geometry *geometry,
                                   itr_team team, itr_tracer_setup **out, itr_error *err);
void itr_tracer_setup_free(itr_tracer_setup *tracer_setup);

/** Collective; ranks agree on the outcome. Adapt to what the reducers say of themselves, and refuse
 *  numbers that they cannot have been meant to get. `input` is NULL for a stream, which cannot be
 *  read again, and is judged by the samples that the reducers have had. */
itr_status itr_tracer_setup_suit(itr_tracer_setup *tracer_setup, const itr_reducer_set *reducer_set,
                                 itr_input *input, itr_error *err);

/** Call it when the scatter starts over. */
void itr_tracer_setup_reset(itr_tracer_setup *tracer_setup);

/** Collective; ranks agree on the outcome. Call it when buckets may have changed their owners. */
itr_status itr_tracer_setup_follow(itr_tracer_setup *tracer_setup, const int *owner,
                                   itr_error *err);

/** Complete the birth fields of new tracers, and correct the temperatures, in place and once for
 *  each block. Collective until there has been a tracer; may fail on this rank alone. */
itr_status itr_tracer_setup_apply(itr_tracer_setup *tracer_setup, const itr_block *block,
                                  itr_error *err);

/** Only correct the temperatures, of known tracers whose samples were read again. */
void itr_tracer_setup_rescale(const itr_tracer_setup *tracer_setup, const itr_block *block);

/** Collective, with the last block. */
void itr_tracer_setup_summarize(const itr_tracer_setup *tracer_setup, const itr_block *block,
                                itr_report *report);

#endif
