/** Which files make up a run of mesh dumps, and in what order. */
#ifndef ITR_IO_MESH_LISTING_H
#define ITR_IO_MESH_LISTING_H

#include "io/mesh/dump.h"

/** The format of a dump, or of the dumps in a directory that has no tracers, or NULL. `file` is
 *  `path`, opened, or negative if that is a directory or not HDF5. */
const itr_mesh_format *itr_mesh_format_of(const char *path, itr_h5 file);

/** Collective; ranks agree on the outcome. Adds the paths of the input's dumps to `history`, in
 *  order of time, and their times to `times`, an array of doubles. Reports what it leaves out. */
itr_status itr_mesh_list(const itr_input *input, const itr_mesh_rules *rules, GPtrArray *history,
                         GArray *times, itr_error *err);

/** The number in the name of a dump that was written in its turn, or -1. */
int64_t itr_mesh_number_of(const itr_mesh_format *format, const char *path);

#endif
