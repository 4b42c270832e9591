/** Writes one file of a store from the tracers of some ranks. Each rank's tracers fill tiles of
 *  their own, so each rank compresses its own chunks. */
#ifndef ITR_IO_STORE_WRITER_H
#define ITR_IO_STORE_WRITER_H

#include "io/store/format.h"
#include "io/store/pool.h"

typedef struct {
    itr_store_head head; /* the writer chooses the tiles */
    const itr_store_mark *marks;

    /* This rank's. Frame fields are [frame][tracer], like the history fields. */
    itr_block block;
} itr_store_content;

/** Collective; ranks agree on the outcome. It leaves a whole draft of `path` for the first rank to
 *  commit, or none. The first rank writes what `pool` brings it. If that is NULL, all ranks write,
 *  through parallel HDF5. */
itr_status itr_store_write(const char *path, const itr_store_content *content, itr_team team,
                           itr_pool *pool, itr_error *err);

#endif
