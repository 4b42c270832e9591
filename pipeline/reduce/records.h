/** The layout of a result: the datasets that every run has, then those of its reducers. */
#ifndef ITR_PIPELINE_REDUCE_RECORDS_H
#define ITR_PIPELINE_REDUCE_RECORDS_H

#include "core/tag_index.h"
#include "io/result_writer.h"
#include "pipeline/reduce/sample_repair.h"

typedef struct itr_records itr_records;

itr_records *itr_records_create(const itr_fields *fields);
void itr_records_free(itr_records *records);

/** Append a reducer's datasets and attributes. Returns the index of its first dataset. */
int itr_records_add(itr_records *records, const itr_reducer_shape *shape);

const itr_result_schema *itr_records_schema(const itr_records *records);

/** Write the datasets that every run has, for `count` of the rows from `first` on. `tracers` has
 *  the slot of each row, and `block` ends in a frame. */
void itr_records_begin(const itr_block *block, const itr_sample_repair *repair,
                       const itr_tag_slot *tracers, const itr_result_rows *rows, size_t first,
                       size_t count);

#endif
