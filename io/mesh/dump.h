/** One mesh dump of any format, open for reading its cells in cgs. Nothing here is collective. */
#ifndef ITR_IO_MESH_DUMP_H
#define ITR_IO_MESH_DUMP_H

#include "io/mesh/format.h"

/** How the dumps of a run are read. */
typedef struct {
    const itr_mesh_format *format;
    const itr_settings *settings;
    double length, time, density, velocity, temperature; /* a stored 1, in cgs */
    double mu;                                           /* turns pressures into temperatures */
    double gamma;                                        /* turns energies into pressures */
} itr_mesh_rules;

/** The state of the gas in a cell. What a dump lacks is 0. */
typedef struct {
    float velocity[3], temperature, density, electron_temperature;
} itr_gas;

/** The variables that make up an itr_gas. */
enum {
    ITR_MESH_DENSITY,
    ITR_MESH_TEMPERATURE,
    ITR_MESH_ELECTRON_TEMPERATURE,
    ITR_MESH_PRESSURE,
    ITR_MESH_ENERGY,
    ITR_MESH_VELOCITY,                      /* plus the axis */
    ITR_MESH_FIELD = ITR_MESH_VELOCITY + 3, /* magnetic, plus the axis */
    ITR_MESH_SOURCES = ITR_MESH_FIELD + 3
};

typedef struct {
    const char *path;
    const itr_mesh_rules *rules;
    /* In cgs. With leaves, the geometry has its domain, and no boundary is unstated. */
    itr_mesh_layout layout;
    bool boundaries_assumed;
    const itr_mesh_variable *source[ITR_MESH_SOURCES]; /* NULL for those that are not used */
    itr_mesh_array *array[ITR_MESH_SOURCES];
} itr_mesh_dump;

/** Borrows the rules and the path. Free *out even after a failure. */
itr_status itr_mesh_dump_open(const itr_mesh_rules *rules, const char *path, bool with_leaves,
                              itr_mesh_dump **out, itr_error *err);
void itr_mesh_dump_close(itr_mesh_dump *dump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_mesh_dump, itr_mesh_dump_close)

/** The names of its variables. Free them with g_strfreev. */
char **itr_mesh_dump_names(const itr_mesh_dump *dump);

/** Open the variable of this name. Free *out even after a failure. */
itr_status itr_mesh_dump_open_variable(const itr_mesh_dump *dump, const char *name,
                                       itr_mesh_array **out, itr_error *err);

enum { ITR_MESH_READ_CELLS = 4096 };

/** Read at most ITR_MESH_READ_CELLS cells, on any thread. Their values are not checked. */
itr_status itr_mesh_dump_read(const itr_mesh_dump *dump, int64_t first, size_t count, itr_gas *gas,
                              itr_error *err);

/** The place of a leaf's face along an axis, from 0 to the number of cells. */
static inline double itr_mesh_face(const itr_mesh_leaf *leaf, const int cells[3], int axis,
                                   int face)
{
    return leaf->faces[axis]
               ? leaf->faces[axis][face]
               : leaf->lower[axis] + (leaf->upper[axis] - leaf->lower[axis]) * face / cells[axis];
}

#endif
