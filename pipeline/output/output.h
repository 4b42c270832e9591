/** Writing all ranks' tracers to one file in order of tag, without gathering them. */
#ifndef ITR_PIPELINE_OUTPUT_OUTPUT_H
#define ITR_PIPELINE_OUTPUT_OUTPUT_H

#include "pipeline/output/means.h"

typedef struct {
    const char *path; /* or NULL, to make a result in memory */
    itr_result **in_memory;
    const itr_geometry *geometry;
    const itr_block *block; /* the one last reduced, which ends in a frame */
    bool final;
    itr_means *means; /* gets this rank's rows */
} itr_output;

/** Collective; ranks agree on the outcome. No round of the exchange may be under way. */
itr_status itr_output_write(const itr_output *output, itr_reducer_set *reducer_set,
                            itr_exchange *exchange, itr_error *err);

#endif
