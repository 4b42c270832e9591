/** Finds the paths of a mesh input's tracers, from the last dump back to the first. Each rank takes
 *  an even share of the tracers through all dumps, and reads the parts of them that it needs. A
 *  path depends on nothing but its seed and the dumps. */
#ifndef ITR_MAPPER_TRACING_TRACING_H
#define ITR_MAPPER_TRACING_TRACING_H

#include "io/input.h"

typedef struct itr_tracing itr_tracing;

/** All calls but those that only ask are collective, and ranks agree on their outcomes. */

/** Seed the tracers, and open the file of their paths as itr_path_file_open does. If that was saved
 *  by a like run, go on from there. Free *out even after a failure. */
itr_status itr_tracing_begin(itr_input *input, const char *path, itr_tracing **out, itr_error *err);
void itr_tracing_free(itr_tracing *tracing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_tracing, itr_tracing_free)

/** The earliest dump that the paths have reached. They are whole at 0. */
int64_t itr_tracing_reached(const itr_tracing *tracing);

/** Go back by one dump. */
itr_status itr_tracing_step(itr_tracing *tracing, itr_error *err);

/** Keep what is done for a later run. */
itr_status itr_tracing_save(itr_tracing *tracing, itr_error *err);

/** How many of so many tracers have the copies of mapper/tracing/trust.h. */
int64_t itr_tracing_copies(int64_t tracers);

/** What this rank has spent on dumps: on finding their blocks, and on reading so many cells. */
typedef struct {
    double opening_s, reading_s, cells;
} itr_tracing_cost;
itr_tracing_cost itr_tracing_cost_of(const itr_tracing *tracing);

/** Report on whole paths. The input can then be read. */
itr_status itr_tracing_end(itr_tracing *tracing, itr_error *err);

#endif
