/** When, between two snapshots, a shock hit each tracer. A tracer coasts until then, so its
 *  displacement tells the time. This fills the `shock_share` of the scatter's block from rounds
 *  that carry positions and velocities. docs/equations.md has the method. */
#ifndef ITR_MAPPER_TIMING_H
#define ITR_MAPPER_TIMING_H

#include "io/coordinates.h"
#include "io/input.h"

typedef struct itr_timing itr_timing;

/** Whether timing needs the positions and velocities of a snapshot. An interval is timed if both of
 *  its snapshots are needed. Nothing after the snapshot counts. */
bool itr_timing_needs(const itr_input_info *info, int64_t snapshot);

/** Whether any interval of the input is timed, or may come to be. */
bool itr_timing_applies(const itr_input_info *info);

/** The geometry outlives it. */
itr_timing *itr_timing_create(const itr_fields *fields, const itr_geometry *geometry);
void itr_timing_free(itr_timing *timing);

/** The block's last snapshot has frame fields. Time the interval that ends there, if the snapshot
 *  before it was the last one taken. */
void itr_timing_take(itr_timing *timing, const itr_block *block);

bool itr_timing_has_taken(const itr_timing *timing, int64_t snapshot);

/** Call this before the block's tracers get other slots on the same rank. */
void itr_timing_remember_tags(itr_timing *timing, const itr_block *block);

/** Drop the snapshot that was taken, as when tracers change ranks. */
void itr_timing_forget(itr_timing *timing);

#endif
