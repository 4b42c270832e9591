/** PLUTO's output on a static grid (Src/write_data.c, hdf5_io.c and set_grid.c): one block, whose
 *  variables are [x3][x2][x1]. The grid is in grid.out, the boundaries are in pluto.ini, and what a
 *  bare file holds is in dbl.out or flt.out. */
#include "core/text.h"
#include "io/mesh/format.h"

#include <glib/gstdio.h>
#include <inttypes.h>

#define PATTERN "^(?<run>)(?:data|rho)\\.(?<number>\\d{1,9})\\.(?<series>(?:dbl|flt)(?:\\.h5)?)$"

enum { MOST_CELLS_ALONG = 10000000 };

/* The grid, along PLUTO's own three axes. */
typedef struct {
    int cells[3];
    double *faces[3];
} grid;

static void grid_clear(grid *self)
{
    for (int axis = 0; axis < 3; axis++)
        g_free(self->faces[axis]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(grid, grid_clear)

static bool recognises(const char *path, itr_h5 file)
{
    g_autofree char *name = g_path_get_basename(path);
    return file < 0 ? g_regex_match_simple(PATTERN, name, G_REGEX_RAW, 0)
                    : itr_h5_has(file, "node_coords") && itr_h5_has(file, "cell_coords");
}

static bool next_number(char **text, double *value)
{
    while (*(*text += strspn(*text, " \t\r\n")) == '#')
        *text += strcspn(*text, "\n");
    const char *start = *text;
    *value = g_ascii_strtod(start, text);
    return *text > start;
}

/* For each axis, a count and then lines of a cell's number and its two edges. */
static bool parse_grid(char *text, grid *out)
{
    for (int axis = 0; axis < 3; axis++) {
        double count, number;
        if (!next_number(&text, &count) || !(count >= 1 && count <= MOST_CELLS_ALONG))
            return false;
        double *faces = out->faces[axis] = g_new(double, (size_t)count + 1);
        out->cells[axis] = (int)count;
        for (int i = 0; i < out->cells[axis]; i++)
            if (!next_number(&text, &number) || !next_number(&text, &faces[i]) ||
                !next_number(&text, &faces[i + 1]))
                return false;
    }
    return true;
}

static itr_status read_grid(const char *path, itr_mesh_layout *layout, itr_error *err)
{
    static const char *const velocities[] = {"vx1", "vx2", "vx3"};
    g_autofree char *text = NULL, *parameters = NULL;
    ITR_TRY(itr_error_in(path, itr_mesh_read_beside(path, "grid.out", &text, err), err));
    g_autofree char *geometry = itr_mesh_parameter(text, "# GEOMETRY:");
    g_auto(grid) whole = {0};
    if (!geometry || !parse_grid(text, &whole))
        return itr_fail(err, "%s: the grid.out beside it is damaged, or from before PLUTO 4", path);
    /* Polar coordinates are R, phi, z, and a run may leave out the second. */
    const bool skips = whole.cells[1] == 1 && whole.cells[2] > 1;
    if (skips && g_str_equal(geometry, "SPHERICAL"))
        return itr_fail(err, "%s: has r and phi but no theta, which iontrace does not read", path);
    g_strlcpy(layout->geometry.name,
              skips && g_str_equal(geometry, "POLAR") ? "cylindrical" : geometry,
              sizeof layout->geometry.name);
    layout->dimensions = whole.cells[2] > 1 && !skips ? 3 : whole.cells[1] > 1 || skips ? 2 : 1;
    layout->blocks = 1;
    layout->names = (itr_mesh_names){.density = "rho", .pressure = "prs"};
    itr_mesh_read_beside(path, "pluto.ini", &parameters, &(itr_error){0});
    itr_mesh_leaf leaf = {0};
    for (int axis = 0; axis < 3; axis++) {
        const int own = skips && axis > 0 ? 3 - axis : axis;
        layout->cells[axis] = whole.cells[own];
        layout->names.velocity[axis] = velocities[own];
        leaf.faces[axis] = layout->faces[axis] = g_steal_pointer(&whole.faces[own]);
        leaf.lower[axis] = leaf.faces[axis][0];
        leaf.upper[axis] = leaf.faces[axis][layout->cells[axis]];
        for (int side = 0; side < 2; side++) {
            g_autofree char *key = g_strdup_printf("X%d-%s", own + 1, side ? "end" : "beg");
            g_autofree char *word = itr_mesh_parameter(parameters, key);
            layout->boundary[axis][side] = itr_mesh_boundary(word);
        }
    }
    if (layout->leaves)
        g_array_append_val(layout->leaves, leaf);
    return itr_mesh_check_shape(path, layout, err);
}

static itr_status describe_hdf5(const char *path, itr_h5 file, itr_mesh_layout *layout,
                                itr_error *err)
{
    /* Of the three groups, "Timestep_N" comes first in the alphabet. */
    char step[64] = "";
    H5Lget_name_by_idx(file, ".", H5_INDEX_NAME, H5_ITER_INC, 0, step, sizeof step, H5P_DEFAULT);
    g_auto(itr_h5) group = H5Gopen2(file, step, H5P_DEFAULT);
    if (group < 0 || !itr_h5_get_numbers(group, "Time", 1, &layout->time))
        return itr_fail(err, "%s: has no group Timestep_N with a time", path);
    char name[64];
    for (hsize_t i = 0; i < ITR_MESH_MOST_VARIABLES &&
                        H5Lget_name_by_idx(group, "vars", H5_INDEX_NAME, H5_ITER_INC, i, name,
                                           sizeof name, H5P_DEFAULT) > 0;
         i++) {
        g_autofree char *dataset = g_strdup_printf("%s/vars/%s", step, name);
        itr_mesh_add_variable(layout, (itr_mesh_variable){name, path, .dataset = dataset});
    }
    return ITR_OK;
}

/* The words of a dump's last line in dbl.out, or NULL. */
static char **find_line(const char *log, int64_t number)
{
    g_autofree char *lines = g_strconcat("\n", log, NULL);
    g_autofree char *start = g_strdup_printf("\n%" PRId64 " ", number);
    char *line = g_strrstr(lines, start);
    if (!line)
        return NULL;
    line++;
    line[strcspn(line, "\n")] = '\0';
    return g_regex_split_simple("\\s+", g_strstrip(line), G_REGEX_RAW, 0);
}

/* A staggered field, such as Bx1s, has one more value along its own axis. */
static uint64_t values_in(const itr_mesh_layout *layout, const char *name)
{
    uint64_t values = 1;
    for (int axis = 0; axis < 3; axis++) {
        const char staggered[] = {'B', 'x', layout->names.velocity[axis][2], 's', 0};
        values *= (uint64_t)layout->cells[axis] + (g_ascii_strcasecmp(name, staggered) == 0);
    }
    return values;
}

static itr_status describe_bare(const char *path, itr_mesh_layout *layout, itr_error *err)
{
    enum { TIME = 1, MODE = 4, BYTE_ORDER_WORD, NAMES };
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_auto(GStrv) part = g_strsplit(name, ".", 3);
    g_autofree char *log_name = g_strconcat(part[2], ".out", NULL), *log = NULL;
    ITR_TRY(itr_error_in(path, itr_mesh_read_beside(path, log_name, &log, err), err));
    g_auto(GStrv) word = find_line(log, g_ascii_strtoll(part[1], NULL, 10));
    if (!word || g_strv_length(word) <= NAMES || g_strv_length(word) > ITR_MESH_MOST_VARIABLES ||
        !itr_parse_number(word[TIME], &layout->time))
        return itr_fail(err,
                        "%s: has no whole line in %s, which gives its time; it may be cut short, "
                        "or left from an earlier run",
                        path, log_name);
    const bool single_file = g_str_equal(word[MODE], "single_file");
    itr_mesh_variable variable = {.value_bytes = g_str_equal(part[2], "dbl") ? 8 : 4,
                                  .big_endian = g_str_equal(word[BYTE_ORDER_WORD], "big")};
    for (char **each = word + NAMES; *each; each++) {
        g_autofree char *own = g_strdup_printf("%s/%s.%s.%s", folder, *each, part[1], part[2]);
        variable.name = *each;
        variable.path = single_file ? path : own;
        itr_mesh_add_variable(layout, variable);
        variable.first += single_file ? values_in(layout, *each) : 0;
    }
    const uint64_t bytes =
        (single_file ? variable.first : values_in(layout, "rho")) * variable.value_bytes;
    GStatBuf found = {0};
    if (g_stat(path, &found) == 0 && (uint64_t)found.st_size == bytes)
        return ITR_OK;
    return itr_fail(err,
                    "%s: has %jd bytes, but grid.out and %s call for %" PRIu64
                    "; it is cut short, or from another run",
                    path, (intmax_t)found.st_size, log_name, bytes);
}

static itr_status describe(const char *path, itr_mesh_layout *layout, itr_error *err)
{
    ITR_TRY(read_grid(path, layout, err));
    if (recognises(path, H5I_INVALID_HID) && !g_str_has_suffix(path, ".h5"))
        return describe_bare(path, layout, err);
    g_auto(itr_h5) file = H5I_INVALID_HID;
    ITR_TRY(itr_h5_open(path, &file, err));
    return describe_hdf5(path, file, layout, err);
}

const itr_mesh_format itr_pluto_mesh = {
    .name = "PLUTO", .pattern = PATTERN, .recognises = recognises, .describe = describe};
