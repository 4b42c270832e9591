/** The layout of a result: the datasets that every run has, then those of its reducers. */
#ifndef ITR_PIPELINE_REDUCE_RECORDS_H
#define ITR_PIPELINE_REDUCE_RECORDS_H

#include "io/result_writer.h"
#include "pipeline/reduce/sample_repair.h"

typedef struct itr_records itr_records;

itr_records *itr_records_create(const itr_fields *fields);
void itr_records_free(itr_records *records);

/** Append a reducer's datasets and attributes. Returns the index of its first dataset. */
int itr_records_add(itr_records *records, const itr_reducer_shape *shape);

const itr_result_schema *itr_records_schema(const itr_records *records);

/** Write a tracer's rows of the datasets that every run has. `block` ends in a frame. */
void itr_records_begin(const itr_block *block, const itr_sample_repair *repair, size_t slot,
                       void *const *row);

#endif
