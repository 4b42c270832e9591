/** Plot files and checkpoints of FLASH and Flash-X. Each variable is a dataset [block][z][y][x]
 *  that has parents as well as leaves. Angles are in radians, though flash.par gives degrees. */
#include "io/dumps.h"
#include "io/flash/survey.h"
#include "io/flash/tables.h"
#include "io/flash/timeline.h"
#include "io/mesh/format.h"

enum { LEAF = 1, NAME_LETTERS = 4 };

static bool recognises(const char *path G_GNUC_UNUSED, itr_h5 file)
{
    return file >= 0 && itr_h5_has(file, "node type") && itr_h5_has(file, "real scalars") &&
           !itr_h5_has(file, ITR_FLASH_PARTICLE_TABLE);
}

static bool has_tracers(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_auto(itr_h5) file = H5I_INVALID_HID;
    return strstr(name, "hdf5_part_") ||
           (strstr(name, "hdf5_chk_") && itr_h5_open(path, &file, &(itr_error){0}) == ITR_OK &&
            itr_h5_has(file, ITR_FLASH_PARTICLE_TABLE));
}

static int integer(const itr_flash_table *table, const char *name)
{
    const itr_flash_entry *entry = itr_flash_find(table, name);
    return entry && entry->number >= 0 && entry->number <= G_MAXINT ? (int)entry->number : 0;
}

static const char *text(const itr_flash_table *table, const char *name)
{
    const itr_flash_entry *entry = itr_flash_find(table, name);
    return entry ? entry->text : NULL;
}

static itr_status read_shape(itr_h5 file, const char *path, itr_mesh_layout *layout, itr_error *err)
{
    g_auto(itr_flash_table) scalars = itr_flash_table_read(file, "integer scalars");
    g_auto(itr_flash_table) integers = itr_flash_table_read(file, "integer runtime parameters");
    if (integer(&integers, "outputsplitnum") > 1)
        return itr_fail(err,
                        "%s: is one piece of a split dump (outputSplitNum), and iontrace reads "
                        "a mesh only from whole ones",
                        path);
    layout->first_step = integer(&scalars, "nbegin");
    layout->dimensions = integer(&scalars, "dimensionality");
    for (int axis = 0; axis < 3; axis++)
        layout->cells[axis] = integer(&scalars, (char[]){'n', "xyz"[axis], 'b', 0});
    g_auto(itr_h5) types = H5I_INVALID_HID;
    itr_h5_shape shape;
    ITR_TRY(itr_h5_open_dataset(file, path, "node type", &types, &shape, err));
    layout->blocks = (int64_t)MIN(shape.size[0], ITR_MESH_MOST_BLOCKS + 1);
    return ITR_OK;
}

static void read_parameters(itr_h5 file, itr_mesh_layout *layout)
{
    g_auto(itr_flash_table) scalars = itr_flash_table_read(file, "string scalars");
    g_auto(itr_flash_table) strings = itr_flash_table_read(file, "string runtime parameters");
    const char *geometry = text(&scalars, "geometry"), *base = text(&strings, "pc_unitsbase");
    geometry = geometry ? geometry : text(&strings, "geometry");
    g_strlcpy(layout->geometry.name, geometry ? geometry : "cartesian",
              sizeof layout->geometry.name);
    layout->units = base && g_ascii_strcasecmp(base, "mks") == 0 ? ITR_MKS_UNITS : ITR_CGS_UNITS;
    for (int face = 0; face < 6; face++) {
        g_autofree char *key =
            g_strdup_printf("%c%c_boundary_type", "xyz"[face / 2], "lr"[face % 2]);
        layout->boundary[face / 2][face % 2] = itr_mesh_boundary(text(&strings, key));
    }
}

/* Some writers keep the blanks that pad a dataset's name to four letters. */
static itr_status list_variables(itr_h5 file, const char *path, itr_mesh_layout *layout,
                                 itr_error *err)
{
    g_auto(GStrv) names = NULL;
    ITR_TRY(itr_flash_names_read(file, path, "unknown names", &names, err));
    bool has_species = false;
    for (char **name = names; *name; name++) {
        g_autofree char *padded = g_strdup_printf("%-*s", NAME_LETTERS, *name);
        const char *dataset = itr_h5_has(file, padded) ? padded : *name;
        itr_mesh_add_variable(layout, (itr_mesh_variable){*name, path, .dataset = dataset});
        itr_species species;
        has_species |= itr_species_parse(*name, &species) && species.a > 0;
    }
    layout->mu = itr_flash_molecular_weight(file, has_species);
    return ITR_OK;
}

static itr_status list_leaves(itr_h5 file, const char *path, itr_mesh_layout *layout,
                              itr_error *err)
{
    const uint64_t blocks = (uint64_t)layout->blocks;
    g_autofree double *type = NULL, *level = NULL, *box = NULL;
    ITR_TRY(itr_mesh_read_numbers(file, path, "node type", blocks, &type, err));
    ITR_TRY(itr_mesh_read_numbers(file, path, "refine level", blocks, &level, err));
    ITR_TRY(itr_mesh_read_numbers(file, path, "bounding box", 6 * blocks, &box, err));
    for (uint64_t block = 0; block < blocks; block++) {
        itr_mesh_leaf leaf = itr_mesh_leaf_at(layout, block, level[block]);
        for (int axis = 0; axis < 3; axis++) {
            leaf.lower[axis] = box[6 * block + 2 * axis];
            leaf.upper[axis] = box[6 * block + 2 * axis + 1];
        }
        if (type[block] == LEAF)
            g_array_append_val(layout->leaves, leaf);
    }
    return ITR_OK;
}

static itr_status describe(const char *path, itr_mesh_layout *layout, itr_error *err)
{
    g_auto(itr_h5) file = H5I_INVALID_HID;
    ITR_TRY(itr_h5_open(path, &file, err));
    g_auto(itr_flash_table) reals = itr_flash_table_read(file, "real scalars");
    const itr_flash_entry *time = itr_flash_find(&reals, "time");
    if (!time)
        return itr_fail(err, "%s: has no time in \"real scalars\"", path);
    layout->time = time->number;
    layout->names =
        (itr_mesh_names){"dens", "pres", "temp", "tele", .velocity = {"velx", "vely", "velz"}};
    read_parameters(file, layout);
    ITR_TRY(read_shape(file, path, layout, err));
    ITR_TRY(itr_mesh_check_shape(path, layout, err));
    ITR_TRY(list_variables(file, path, layout, err));
    return layout->leaves ? list_leaves(file, path, layout, err) : ITR_OK;
}

/* The timeline counts a dump's particles to see that it is whole, so each gets one. */
static itr_status read_header(const itr_input *input, size_t file, void *out, itr_error *err)
{
    itr_flash_header *header = out;
    const itr_flash_name *names = input->self;
    g_auto(itr_flash_columns) columns = {0};
    ITR_TRY(itr_flash_header_read(input, names[file].path, &columns, header, err));
    header->rows = header->particles = 1;
    return ITR_OK;
}

static itr_status order(const itr_input *input, char *const *paths, GPtrArray *history,
                        itr_error *err)
{
    g_autoptr(GArray) names = NULL, timeline = NULL;
    ITR_TRY(itr_flash_list(paths, input->team, &names, err));
    itr_input listed = *input;
    listed.self = names->data;
    g_autofree itr_flash_header *headers = NULL;
    ITR_TRY(
        itr_dumps_scan(&listed, names->len, sizeof *headers, read_header, (void **)&headers, err));
    ITR_TRY(itr_flash_timeline(listed.self, headers, names->len, input->report, &timeline, err));
    for (guint i = 0; i < timeline->len; i++)
        g_ptr_array_add(history, g_strdup(g_array_index(timeline, itr_flash_dump, i).name->path));
    return ITR_OK;
}

/* Forced plot files are numbered apart from the others (IO_writePlotfile.F90). */
const itr_mesh_format itr_flash_mesh = {
    .name = "FLASH mesh",
    .pattern = "^(?<run>.*?)(?:(?<extra>forced_)(?=hdf5_plt)|forced_)?hdf5_"
               "(?<series>plt_cnt|chk|part)_(?<number>\\d{1,18})(?:\\.h5|\\.hdf5)?$",
    .recognises = recognises,
    .has_tracers = has_tracers,
    .describe = describe,
    .order = order};
