/** Mesh dumps as an input. Opening it finds the dumps, mapper/tracing/ then finds the tracers'
 *  paths, and reading delivers those. */
#ifndef ITR_IO_MESH_RUN_H
#define ITR_IO_MESH_RUN_H

#include "io/mesh/path_file.h"
#include "io/mesh/species.h"

extern const itr_setting itr_mesh_settings[];

typedef struct {
    itr_mesh_rules rules;
    GPtrArray *dumps; /* their paths, [snapshot] */
    itr_mesh_species species;
    int64_t blocks, cells; /* the leaves of the last dump */

    /* Set by the tracing. A rank reads an even share of the first `tracers` rows. */
    itr_path_file *paths;
    int64_t tracers;
    bool concluded; /* so that the paths are no longer needed */
} itr_mesh_run;

/** NULL for any other kind of input. */
itr_mesh_run *itr_mesh_run_of(const itr_input *input);

/** This rank's rows of so many. They do not change when the load is balanced. */
static inline itr_rows itr_even_rows(itr_team team, int64_t total)
{
    const int64_t first = total * team.rank / team.size;
    return (itr_rows){first, (size_t)(total * (team.rank + 1) / team.size - first)};
}

/** Work out the run's units from the settings and its last dump, which was opened in code units,
 *  and report what is assumed. */
itr_status itr_mesh_settle_units(itr_input *input, const itr_mesh_dump *last, itr_mesh_rules *rules,
                                 itr_error *err);

/** As itr_input_read, once there are paths. */
itr_status itr_mesh_deliver(itr_input *input, int64_t first, int count, bool frame,
                            itr_block_sink sink, void *context, itr_error *err);

#endif
