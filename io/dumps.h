/** What the formats share that have one or more files for each snapshot, with a row per tracer. */
#ifndef ITR_IO_DUMPS_H
#define ITR_IO_DUMPS_H

#include "core/columns.h"
#include "core/tag_index.h"
#include "io/reader.h"

/** Fills in the header of a file, which is plain data and starts as zeros. */
typedef itr_status (*itr_header_reader)(const itr_input *input, size_t file, void *header,
                                        itr_error *err);

/** Collective; ranks agree on the outcome. Each reads a share of the headers, and gets them all.
 *  Free *headers with g_free, also after a failure. */
itr_status itr_dumps_scan(const itr_input *input, size_t files, size_t header_bytes,
                          itr_header_reader read, void **headers, itr_error *err);

typedef struct {
    const char *path;
    double time;      /* s */
    const void *dump; /* the reader's own */
} itr_dump_moment;

/** Of an array of itr_dump_moment in the order of writing, keep those that no later one supersedes,
 *  and report the rest. */
void itr_dumps_supersede(GArray *moments, itr_report *report);

/** A rank's way through the snapshots. Zeros to begin with. */
typedef struct {
    itr_share mine;       /* of a batch's rows, laid end to end, counted from the next file's */
    int64_t next;         /* the snapshot after the last batch */
    itr_region met;       /* a bit for each small tag that this rank has delivered */
    uint64_t met_in_full; /* it has delivered all tags from 1 to this */
    itr_tag_index far;    /* the large tags that it has delivered in earlier batches */
    bool keeps_far;
    itr_births births; /* of the batch */
} itr_dump_walk;

void itr_dump_walk_begin(itr_dump_walk *walk, const itr_input *input, int64_t first, int count);

/** This rank's rows of the batch's next file. It has none unless `begin` is below `end`. */
itr_share itr_dump_walk_rows(itr_dump_walk *walk, int64_t rows_in_file);

/** Whether a block may hold a tracer for the first time. Few do, and the others travel lighter. */
bool itr_dump_walk_meets(itr_dump_walk *walk, const itr_block *block);

void itr_dump_walk_clear(itr_dump_walk *walk);

/** Give `sink` a block without the tracers that are absent throughout, which must not be met before
 *  their time. */
itr_status itr_deliver_present(const itr_block *block, const itr_columns *columns,
                               itr_block_sink sink, void *context, itr_error *err);

#endif
