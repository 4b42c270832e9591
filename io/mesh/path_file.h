/** The paths of tracers through a run's dumps, in a scratch file that is written from the last dump
 *  to the first and then read the other way. It has an array for each field and dump, with a row
 *  for each tracer, so it does not depend on the ranks. Any thread may read or write rows. */
#ifndef ITR_IO_MESH_PATH_FILE_H
#define ITR_IO_MESH_PATH_FILE_H

#include "io/mesh/dump.h"

/** A tracer at one dump. Its temperature is NaN before it starts. */
typedef struct {
    itr_gas gas;
    float position[3];
} itr_path_point;

/** A field is known by its place among the floats of a point. */
#define ITR_PATH_FIELD(member) ((int)(offsetof(itr_path_point, member) / sizeof(float)))
enum {
    ITR_POINT_FIELDS = sizeof(itr_path_point) / sizeof(float),
    ITR_PATH_SHOCK_SHARE = ITR_POINT_FIELDS, /* of the interval that ends at the dump */
    ITR_PATH_FIELDS
};

typedef struct itr_path_file itr_path_file;

typedef struct {
    uint64_t fingerprint; /* of all that the paths depend on */
    int64_t dumps, rows;
    int components; /* of a tracer's composition */
    const itr_fields *fields;
} itr_path_file_shape;

/** The size of such a file. */
double itr_path_file_bytes(const itr_path_file_shape *shape);

/** Collective; ranks agree on the outcome. Goes on with the file at `path` if it has the same
 *  fingerprint, and else makes it anew. With a NULL path, each rank has a temporary file for its
 *  own rows. Close *out even after a failure. */
itr_status itr_path_file_open(const char *path, const itr_path_file_shape *shape, itr_team team,
                              itr_path_file **out, itr_error *err);

/** Removes the file, unless it was saved and `keep_saved` is set. */
void itr_path_file_close(itr_path_file *paths, bool keep_saved);

/** The earliest dump that was saved, or the number of dumps if none was. */
int64_t itr_path_file_saved(const itr_path_file *paths);

/** Collective; ranks agree on the outcome. Make the dumps from this one on outlast a crash. */
itr_status itr_path_file_save(itr_path_file *paths, int64_t dump, itr_error *err);

/** Rows of the file, from `first` on. */
typedef struct {
    int64_t first;
    size_t count;
} itr_rows;

itr_status itr_path_file_put(const itr_path_file *paths, int64_t dump, int field, itr_rows rows,
                             const float *values, itr_error *err);
itr_status itr_path_file_get(const itr_path_file *paths, int64_t dump, int field, itr_rows rows,
                             float *values, itr_error *err);

/** The same for all the fields of points. */
itr_status itr_path_file_put_points(const itr_path_file *paths, int64_t dump, itr_rows rows,
                                    const itr_path_point *points, itr_error *err);
itr_status itr_path_file_get_points(const itr_path_file *paths, int64_t dump, itr_rows rows,
                                    itr_path_point *points, itr_error *err);

/** What does not change along a path: masses, and the components' shares, which are [component]
 *  [stride]. */
itr_status itr_path_file_put_births(const itr_path_file *paths, itr_rows rows, const double *mass,
                                    const float *shares, size_t stride, itr_error *err);
itr_status itr_path_file_get_births(const itr_path_file *paths, itr_rows rows, double *mass,
                                    float *shares, size_t stride, itr_error *err);

#endif
