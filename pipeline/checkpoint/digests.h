/** Digests of what a run has read, by which --resume notices that a file was changed. Those of the
 *  input are sums, so they do not depend on the blocks, and only their totals over the ranks have a
 *  meaning. */
#ifndef ITR_PIPELINE_CHECKPOINT_DIGESTS_H
#define ITR_PIPELINE_CHECKPOINT_DIGESTS_H

#include "io/input.h"

#include <glib.h>

typedef struct {
    uint64_t values; /* the times, tags, histories and birth fields, in whatever format they came */
    uint64_t stamps; /* their files' names, sizes and dates; if these stay, so do the values */
} itr_input_digest;

/** Add a block, as it leaves the scatter. */
void itr_input_digest_add(itr_input_digest *digest, const itr_input *input, const itr_block *block,
                          itr_team team, int threads);

/** Collective. */
itr_input_digest itr_input_digest_total(itr_input_digest digest, itr_team team);

/** The positions and velocities that went into a frame. They come with some snapshots only, and
 *  which ones may change on resuming, so they cannot be part of the sum. */
typedef struct {
    int64_t snapshot;
    uint64_t digest;
} itr_frame_digest;

/** Collective: of the block's last snapshot. */
itr_frame_digest itr_frame_digest_of(const itr_input *input, const itr_block *block, itr_team team);

/** This rank's part of the stamps of the snapshots from `first` up to `end`. */
uint64_t itr_input_stamps(const itr_input *input, int64_t first, int64_t end, itr_team team);

/** Collective: a digest of the bytes of a file, or of a result directory's final.h5. */
uint64_t itr_file_digest(const char *path, itr_team team);

#endif
