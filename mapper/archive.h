/** The aggregator: it collects snapshots, each tracer's on one rank, and writes them to a store in
 *  blocks. All calls but itr_archive_put are collective, and ranks agree on their outcomes. */
#ifndef ITR_MAPPER_ARCHIVE_H
#define ITR_MAPPER_ARCHIVE_H

#include "mapper/mode.h"
#include "mapper/scatter.h"

typedef struct itr_archive itr_archive;

extern const itr_setting itr_archive_settings[];

typedef enum { ITR_ONE_WRITER, ITR_ALL_WRITE, ITR_WRITER_PER_NODE } itr_writers;

/** The archive borrows what this points to. */
typedef struct {
    itr_team team;
    const itr_settings *settings;
    const itr_fields *fields;
    const itr_geometry *geometry;
    const char *directory;
    itr_writers writers;
    itr_snapshot_namer name;
    const void *source;
} itr_archive_setup;

/** Makes the directory, and keeps other writers out of it. Free *out even after a failure. */
itr_status itr_archive_open(const itr_archive_setup *setup, itr_archive **out, itr_error *err);

/** What has not been flushed is lost. */
void itr_archive_free(itr_archive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_archive, itr_archive_free)

/** Whether the directory holds any of a store. */
bool itr_archive_is_taken(const itr_archive *archive);

/** Find the last stored snapshot that a host keeps when it restarts after this step. *last is left
 *  alone if there is none. Fails if the store is another run's, or ends before that step. */
itr_status itr_archive_find(const itr_archive *archive, int64_t step, double time, itr_moment *last,
                            itr_error *err);

/** Drop what is stored from a snapshot on, and go on from there. This comes before all rounds. */
itr_status itr_archive_begin(itr_archive *archive, int64_t first_snapshot, itr_error *err);

/** As itr_scatter_put. */
void itr_archive_put(itr_archive *archive, const itr_block *block);

enum { ITR_ARCHIVE_LONGEST_ROUND = 64 };

/** End a round, unless some rank's `status` is a failure. Its snapshots are consecutive steps from
 *  `first_step` on. Writes a block if there is enough for one, and does not wait for the disk. */
itr_status itr_archive_add(itr_archive *archive, itr_round round, int64_t first_step,
                           itr_status status, itr_error *err);

/** Put all rounds so far on the disk. */
itr_status itr_archive_flush(itr_archive *archive, itr_error *err);

/** Flush, and mark the store as complete. */
itr_status itr_archive_end(itr_archive *archive, itr_error *err);

#endif
