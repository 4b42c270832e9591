/** The chosen tracers as particles in Cartesian space, and an HDF5 file of their fields. */
#ifndef ITR_ANALYSIS_EXPORT_PARTICLES_H
#define ITR_ANALYSIS_EXPORT_PARTICLES_H

#include "analysis/export/export.h"
#include "io/coordinates.h"

/** `g_auto(itr_particles_file) file = {0};` */
typedef struct {
    const itr_export *what;
    const char *path;
    itr_coordinates coordinates;
    size_t tracers, copies, count; /* particle p is a copy of tracer row[p / copies] */
    size_t *row;
    double *position, *velocity; /* [particle][3]; the latter may be NULL */
    itr_h5 file;
    itr_h5 *groups; /* each has the same fields, for a run of the particles */
    size_t group_count, per_group;
    size_t unreleased; /* bytes written since the page cache was last freed */
} itr_particles_file;

/** Also removes a file that was not committed. */
void itr_particles_clear(itr_particles_file *out);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_particles_file, itr_particles_clear)

typedef struct {
    size_t wanted;     /* particles, which rings and shells are copied up to by default; or 0 */
    size_t per_group;  /* at most */
    const char *group; /* the name of the only group; several are numbered */
} itr_particles_layout;

itr_status itr_particles_open(itr_particles_file *out, const itr_export *what,
                              itr_particles_layout layout, const char *path, itr_error *err);
itr_status itr_particles_commit(itr_particles_file *out, itr_error *err);

static inline size_t itr_particles_in_group(const itr_particles_file *out, size_t group)
{
    return MIN(out->per_group, out->count - group * out->per_group);
}

typedef struct {
    const char *name, *units;
    itr_value_type type;
    int columns;        /* 0, or 3 for vectors */
    const char *values; /* of particle or tracer i at values + i * stride */
    size_t stride;
    bool of_particles; /* or else of the result's tracers */
    /* If `rows` is not 0, the values are those of so many tracers, from row `first` on. */
    size_t first, rows;
} itr_field;

/** Write a field, or a part of one. The part that starts at row 0 comes first. */
itr_status itr_particles_put(itr_particles_file *out, itr_field field, itr_error *err);

/** The same for a double for each of the result's tracers. */
itr_status itr_particles_put_doubles(itr_particles_file *out, const char *name, const char *units,
                                     const double *values, itr_error *err);

/** A field of a vector for each particle, such as the positions. */
itr_field itr_particles_vectors(const char *name, const char *units, const double *values);

/** Gets a part of a column of a dataset, under a name such as "ions_Fe_24". */
typedef itr_status (*itr_column_visitor)(itr_particles_file *out, const itr_result_dataset *dataset,
                                         int column, itr_field field, void *context,
                                         itr_error *err);

/** Visit what the export takes, but for positions and velocities. Masses are those of a copy. */
itr_status itr_particles_visit(itr_particles_file *out, itr_column_visitor visit, void *context,
                               itr_error *err);

#endif
