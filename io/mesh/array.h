/** One variable of a mesh dump as a flat array of numbers, in an HDF5 dataset or a bare file. */
#ifndef ITR_IO_MESH_ARRAY_H
#define ITR_IO_MESH_ARRAY_H

#include "io/hdf5.h"

typedef struct {
    const char *name, *path;
    const char *dataset; /* of any shape; NULL in a bare file */
    uint64_t first;      /* the values that come before it there */
    size_t value_bytes;  /* in a bare file: 4 or 8 */
    bool big_endian;     /* in a bare file */
} itr_mesh_variable;

typedef struct itr_mesh_array itr_mesh_array;

/** Fails unless the variable has `count` real numbers, and borrows it. Free *out even then. */
itr_status itr_mesh_array_open(const itr_mesh_variable *variable, uint64_t count,
                               itr_mesh_array **out, itr_error *err);
void itr_mesh_array_free(itr_mesh_array *array);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_mesh_array, itr_mesh_array_free)

/** Any thread may call it. */
itr_status itr_mesh_array_read(const itr_mesh_array *array, uint64_t first, size_t count,
                               double *values, itr_error *err);

/** Read a whole dataset, which must hold `count` numbers. Free *values with g_free. */
itr_status itr_mesh_read_numbers(itr_h5 file, const char *path, const char *name, uint64_t count,
                                 double **values, itr_error *err);

#endif
