/** Reading a result: the final state of a run, or one of its frames. Nothing here is collective. */
#ifndef ITR_IO_RESULT_READER_H
#define ITR_IO_RESULT_READER_H

#include "io/geometry.h"
#include "io/hdf5.h"

#include <iontrace/reducer.h>
#include <iontrace/result.h>

typedef struct {
    char *name; /* "ions/Fe" */
    char *units, *description;
    itr_value_type type;
    int columns; /* 0 for a one-dimensional dataset */
    char *rows;  /* all of them if the result is in memory, or NULL */
} itr_result_dataset;

/** Read-only. Text that the file lacks is empty, never NULL. */
struct itr_result {
    char *path;  /* of the HDF5 file; for a result in memory, only a name for messages */
    itr_h5 file; /* for a result in memory, it has the root's attributes and no datasets */
    int format_version;
    char *program_version, *rates_source;
    double time; /* s */
    itr_geometry geometry;
    size_t tracers;
    size_t thinning;              /* rows of the file for each of those tracers */
    itr_result_dataset *datasets; /* those with a row per tracer, in alphabetical order */
    int dataset_count;
    char *summary, *config; /* of a result in memory, or NULL */
};
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_result, itr_result_close)

/** The final result in a directory, or else `path` itself. Free it with g_free. */
char *itr_result_file(const char *path);

/** Whether `path` is a result file, or a directory that holds a final result. */
bool itr_result_recognise(const char *path);

/** Complete a zeroed result whose `file` is in memory and has its attributes: give it these
 *  datasets, with room for their rows. */
itr_status itr_result_allot(itr_result *result, const itr_dataset *datasets, int count,
                            size_t tracers, itr_error *err);

/** From now on show at most so many tracers, evenly spaced in order of tag. */
void itr_result_thin(itr_result *result, size_t most);

/** The paths of a directory's frames in order of time. It opens none of them. */
GPtrArray *itr_result_list_frames(const char *directory);

/** The same, and then the path of any final result. */
GPtrArray *itr_result_list(const char *directory);

/** The dataset of this name in any letter case, or NULL. */
const itr_result_dataset *itr_result_find(const itr_result *result, const char *name);

/** An element's dataset in a group such as "ions", or NULL. */
const itr_result_dataset *itr_result_find_element(const itr_result *result, const char *group,
                                                  int z);

/** Read one column (0 for a one-dimensional dataset) into `values`, which has room for a value
 *  per tracer. */
itr_status itr_result_read(const itr_result *result, const itr_result_dataset *dataset, int column,
                           double *values, itr_error *err);

/** The number of components of a vector such as "position", or 0 if the result has no such vector.
 */
int itr_result_axes(const itr_result *result, const char *name);

/** Read those components into new arrays, which the caller frees with g_free even on failure. */
itr_status itr_result_read_vector(const itr_result *result, const char *name, double *component[3],
                                  itr_error *err);

/** Read whole rows, as the dataset's own type. */
itr_status itr_result_read_rows(const itr_result *result, const itr_result_dataset *dataset,
                                size_t first, size_t count, void *rows, itr_error *err);

/** All tags, of which there is at least one. Free them with g_free, even after a failure. */
itr_status itr_result_read_tags(const itr_result *result, int64_t **tags, itr_error *err);

#endif
