/** Where tracers are in the last dump, and what they stand for. */
#ifndef ITR_MAPPER_TRACING_SEEDS_H
#define ITR_MAPPER_TRACING_SEEDS_H

#include "io/mesh/path_file.h"
#include "mapper/tracing/flow.h"

typedef struct {
    itr_path_point point;
    float hot;    /* 1 or 0; it also fills the gap that alignment would leave */
    double mass;  /* g */
    int64_t cell; /* that holds it, in the dump's arrays */
} itr_mesh_seed;

/** Both are collective, and ranks agree on the outcome. They add this rank's seeds to `seeds`.
 *  Laid end to end by rank, those are the same on any number of ranks. */

/** One in each cell that trace.where allows, or a sample if those are more than trace.tracers. */
itr_status itr_seed_cells(const itr_input *input, itr_flow *flow, GArray *seeds, itr_error *err);

/** One at each place in the table trace.positions. They have no masses. */
itr_status itr_seed_positions(const itr_input *input, itr_flow *flow, GArray *seeds,
                              itr_error *err);

#endif
