/** A program's arrays, presented as an HDF5 file, so that they are read by the rules of a histories
 *  file. The file lives in memory and holds only their names, shapes and units. */
#ifndef ITR_IO_ARRAYS_H
#define ITR_IO_ARRAYS_H

#include "io/hdf5.h"

#include <iontrace/array.h>

/** Stands for the path of that file in messages. */
#define ITR_ARRAYS_PATH "the arrays"

/** The arrays must outlive the file, which is to be closed even after a failure. */
itr_status itr_arrays_open(const itr_array *arrays, itr_h5 *file, itr_error *err);

/** The array behind a dataset of such a file, or NULL if it is any other dataset. */
const itr_array *itr_array_behind(itr_h5 dataset);

/** Copy `count` values along each dimension from `start` on, densely and as the given type. */
void itr_array_copy(const itr_array *array, const hsize_t start[ITR_MAX_DIMENSIONS],
                    const hsize_t count[ITR_MAX_DIMENSIONS], itr_value_type type, void *values);

#endif
