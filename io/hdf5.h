/** The few HDF5 operations that every format needs, with messages in place of stack dumps. */
#ifndef ITR_IO_HDF5_H
#define ITR_IO_HDF5_H

/* HDF5 2 gives this call another argument unless asked not to. */
#define H5Dread_chunk_vers 1

#include "io/geometry.h"

#include <glib.h>
#include <hdf5.h>
#include <iontrace/error.h>
#include <iontrace/reducer.h>
#include <stdbool.h>

/** Any HDF5 identifier. `g_auto(itr_h5) file = H5I_INVALID_HID;` closes it on leaving the scope. */
typedef hid_t itr_h5;
void itr_h5_close(itr_h5 id);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(itr_h5, itr_h5_close, H5I_INVALID_HID)

/** Stop HDF5 from printing its error stack. */
void itr_h5_silence(void);

/** Fail with "path: doing: " and the cause of the HDF5 call that has just failed. */
itr_status itr_h5_fail(itr_error *err, const char *path, const char *doing);

/** A new list of properties with which to open or create a file. It turns HDF5's locking off, since
 *  that fails on many clusters' file systems. */
itr_h5 itr_h5_access(void);

/** Open for reading, on this rank alone. After itr_files_confine, a file that points to others is
 *  refused. */
itr_status itr_h5_open(const char *path, itr_h5 *file, itr_error *err);

/** A descriptor with which to read a file's bytes, if it still has this itr_file_stamp and no
 *  program is writing it, or else -1. The caller closes it. */
int itr_h5_open_unchanged(const char *path, uint64_t stamp);

/** The system's descriptor of a file, or -1 if it has none, as when it is open through MPI. */
int itr_h5_descriptor(itr_h5 file);

/** Create a file on this rank alone. It is invalid on failure. */
itr_h5 itr_h5_create(const char *path, itr_h5 access);

/** Create a file that lives only in memory. `owner` is any address that no other such file has. */
itr_h5 itr_h5_create_in_memory(const void *owner);
bool itr_h5_is_in_memory(itr_h5 file);

/** Close a file that was being written, whose objects are closed, and give `status` or else how
 *  that went. `path` is for messages. The file may be invalid after a failure. */
itr_status itr_h5_finish(itr_h5 file, const char *path, itr_status status, itr_error *err);

/** Whether `name`, which may hold slashes, exists. */
bool itr_h5_has(itr_h5 parent, const char *name);

/** The names in a group, in the order in which they are stored. Free them with g_strfreev, also
 *  after a failure. */
itr_status itr_h5_list(itr_h5 file, const char *path, const char *group, char ***names,
                       itr_error *err);

enum { ITR_H5_MAX_RANK = 3 };

typedef struct {
    int rank;
    hsize_t size[ITR_H5_MAX_RANK];
} itr_h5_shape;

/** Open a dataset of the file at `path` and give its shape. */
itr_status itr_h5_open_dataset(itr_h5 file, const char *path, const char *name, itr_h5 *dataset,
                               itr_h5_shape *shape, itr_error *err);

/** A dataset's creation properties, or a negative ID if it simply lies in one piece in its file.
 *  Copying them takes longer than reading a small dataset. */
itr_h5 itr_h5_unusual_layout(itr_h5 dataset);

itr_h5 itr_h5_value_type(itr_value_type type);

/** Attributes. The writers return false on failure. */
bool itr_h5_put_text(itr_h5 object, const char *name, const char *text);
bool itr_h5_put_numbers(itr_h5 object, const char *name, itr_h5 type, int count,
                        const void *values); /* a scalar if count is 0 */

/** A string attribute, which the caller frees with g_free, or NULL if there is none. */
char *itr_h5_get_text(itr_h5 object, const char *name);

/** False unless the attribute exists and holds exactly `count` numbers. */
bool itr_h5_get_numbers(itr_h5 object, const char *name, int count, double *values);

/** The attributes domain_lower and domain_upper, if the domain is known. */
bool itr_h5_put_domain(itr_h5 object, const itr_geometry *geometry);

/** From those, and the attribute geometry. */
void itr_h5_get_geometry(itr_h5 object, itr_geometry *geometry);

#endif
