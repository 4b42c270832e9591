/** Checks what a reducer says of itself, since it may be a user's. */
#ifndef ITR_PIPELINE_REDUCE_SHAPE_H
#define ITR_PIPELINE_REDUCE_SHAPE_H

#include "io/result_writer.h"

/** `schema` has the datasets and attributes that are taken already. */
itr_status itr_shape_check(const itr_reducer *reducer, const itr_reducer_shape *shape,
                           const itr_result_schema *schema, itr_error *err);

#endif
