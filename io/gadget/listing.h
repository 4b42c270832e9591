/** Which files make up a Gadget-style run, and in what order, as far as their names tell. A name is
 *  <base>_NNN[.K].hdf5, perhaps in a folder snapdir_NNN or, from SWIFT, <base>_NNN. */
#ifndef ITR_IO_GADGET_LISTING_H
#define ITR_IO_GADGET_LISTING_H

#include "core/team.h"
#include "io/hdf5.h"

typedef struct {
    char *path;
    char *series;   /* the path without its numbers, and without the snapshot's own folder */
    int64_t number; /* or -1 */
    int piece;      /* K, or -1 */
    size_t place;   /* among the files as they were given */
} itr_gadget_name;

/** `file` is `path`, opened, or negative if that is a directory or not HDF5. */
bool itr_gadget_recognise(const char *path, itr_h5 file);

bool itr_gadget_same_snapshot(const itr_gadget_name *a, const itr_gadget_name *b);

/** Collective; ranks agree on the outcome. Makes an array of itr_gadget_name from files and
 *  directories. Files of one series that are given in a row are sorted by number. */
itr_status itr_gadget_list(char *const *paths, itr_team team, GArray **names, itr_error *err);

#endif
