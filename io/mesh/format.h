/** What a format of mesh dumps implements. A format is one file that exports an itr_mesh_format,
 *  and a line in the table of io/mesh/listing.c. It says where things are in a dump, in the code's
 *  own units, and reads no cells. */
#ifndef ITR_IO_MESH_FORMAT_H
#define ITR_IO_MESH_FORMAT_H

#include "io/mesh/array.h"
#include "io/reader.h"

enum { ITR_MESH_MOST_BLOCKS = 50000000, ITR_MESH_MOST_VARIABLES = 10000 };

typedef enum { ITR_UNSTATED_FACE, ITR_OPEN_FACE, ITR_WALL, ITR_PERIODIC_FACE } itr_boundary;

typedef enum { ITR_CODE_UNITS, ITR_CGS_UNITS, ITR_MKS_UNITS } itr_mesh_unit_system;

/** A block of cells that no finer one covers. Axes are those of io/geometry.h. */
typedef struct {
    double lower[3], upper[3];
    const double *faces[3]; /* of its cells, or NULL along an axis where they are evenly spaced */
    int64_t first_cell;     /* in a variable's array, where the first axis runs fastest */
    int level;              /* each halves the cells */
} itr_mesh_leaf;

/** The names of a code's variables, or NULL for those that it does not have. */
typedef struct {
    const char *density, *pressure, *temperature, *electron_temperature;
    const char *velocity[3];
    const char *total_energy, *magnetic_field[3];
    bool conserved; /* velocities and scalars are multiplied by the density */
} itr_mesh_names;

typedef struct {
    double time;
    int64_t first_step;    /* of the start of the code that wrote it, or 0 */
    itr_geometry geometry; /* only its name */
    int dimensions;
    int cells[3];   /* of a block; 1 beyond the dimensions */
    int64_t blocks; /* in the arrays, leaves or not */
    itr_boundary boundary[3][2];
    itr_mesh_unit_system units;
    double gamma; /* or 0 if it is not stated */
    double mu;    /* with which the code computed temperatures, or 0 */
    itr_mesh_names names;
    GArray *variables; /* of itr_mesh_variable */
    GArray *leaves;    /* of itr_mesh_leaf; NULL if the caller needs none */
    double *faces[3];  /* owned; what the leaves point into */
} itr_mesh_layout;

typedef struct {
    const char *name;

    /** Of a file's name, with the groups "run", "series" and "number". A group "extra" marks a
     *  dump that was written out of turn. */
    const char *pattern;

    /** `file` is `path`, opened, or negative if that is not HDF5. */
    bool (*recognises)(const char *path, itr_h5 file);

    /** Optional: whether a file that fits the pattern has tracers, which then come first. */
    bool (*has_tracers)(const char *path);

    /** Fill in a layout that arrives with zeros and empty arrays. Not collective. */
    itr_status (*describe)(const char *path, itr_mesh_layout *layout, itr_error *err);

    /** Optional and collective, for a code whose files tell more of restarts than their times do:
     *  add copies of the paths that make one history to `history`, and report the rest. */
    itr_status (*order)(const itr_input *input, char *const *paths, GPtrArray *history,
                        itr_error *err);
} itr_mesh_format;

extern const itr_mesh_format itr_flash_mesh, itr_athena_mesh, itr_pluto_mesh;

/** Fail unless a layout's dimensions, cells and blocks are possible. */
itr_status itr_mesh_check_shape(const char *path, const itr_mesh_layout *layout, itr_error *err);

static inline int64_t itr_mesh_block_cells(const itr_mesh_layout *layout)
{
    return (int64_t)layout->cells[0] * layout->cells[1] * layout->cells[2];
}

/** A block as a leaf, still without its edges. */
itr_mesh_leaf itr_mesh_leaf_at(const itr_mesh_layout *layout, uint64_t block, double level);

/** Add a variable to a layout, which copies its strings. */
void itr_mesh_add_variable(itr_mesh_layout *layout, itr_mesh_variable variable);

/** The boundary that any of the codes means by a word, which may be NULL. */
itr_boundary itr_mesh_boundary(const char *word);

/** The text of a small file beside a dump. Free it with g_free. */
itr_status itr_mesh_read_beside(const char *dump, const char *name, char **text, itr_error *err);

/** The word after `key` in a parameter file, in lines of "key = value" or "key value", or NULL.
 *  `text` may be NULL. Free the word with g_free. */
char *itr_mesh_parameter(const char *text, const char *key);

/** The same for a number, or 0. */
double itr_mesh_parameter_number(const char *text, const char *key);

#endif
