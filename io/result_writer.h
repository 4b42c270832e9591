/** Writing final.h5 and frames. The first rank lays the file out with HDF5, as contiguous datasets
 *  whose places are then known, and every rank writes its rows there with plain pwrite. No call
 *  blocks on another rank, so a full disk is an error like any other. */
#ifndef ITR_IO_RESULT_WRITER_H
#define ITR_IO_RESULT_WRITER_H

#include "core/team.h"
#include "io/geometry.h"

#include <iontrace/reducer.h>
#include <iontrace/result.h>

enum { ITR_RESULT_FORMAT_VERSION = 1 };

/** What a result file holds. */
typedef struct {
    const itr_dataset *datasets;
    const size_t *offsets; /* [dataset]: a tracer's bytes in the datasets before it, padded */
    int dataset_count;
    size_t record_bytes; /* a tracer's in all of them; a multiple of 8 */
    const itr_attribute *attributes;
    int attribute_count;
} itr_result_schema;

/** Some tracers' rows in memory, dataset after dataset as in the file. */
typedef struct {
    const itr_result_schema *schema;
    size_t count;
    char *bytes; /* count * record_bytes */
} itr_result_rows;

static inline char *itr_result_row(const itr_result_rows *rows, int dataset, size_t tracer)
{
    return rows->bytes + rows->schema->offsets[dataset] * rows->count +
           tracer * itr_row_bytes(&rows->schema->datasets[dataset]);
}

typedef struct {
    const itr_result_schema *schema;
    const itr_geometry *geometry;
    double time; /* s */
    int64_t rows;
} itr_result_head;

typedef struct itr_result_writer itr_result_writer;

/** Collective; ranks agree on the outcome. */
itr_status itr_result_writer_open(const char *path, const itr_result_head *head, itr_team team,
                                  itr_result_writer **out, itr_error *err);

/** On a team of one rank: write to a result in memory, which the caller closes even after a
 *  failure. */
itr_status itr_result_writer_open_in_memory(const itr_result_head *head, itr_result **result,
                                            itr_result_writer **out, itr_error *err);

/** Write consecutive rows, on any one thread. Not collective. */
itr_status itr_result_writer_put(itr_result_writer *writer, int64_t first_row,
                                 const itr_result_rows *rows, itr_error *err);

/** Collective; frees the writer. The file gets its name if `status` is success on every rank, and
 *  is removed otherwise. Ranks agree on the outcome. */
itr_status itr_result_writer_close(itr_result_writer *writer, itr_status status, itr_error *err);

#endif
