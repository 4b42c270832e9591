/** Athena++'s HDF5 output (src/outputs/athena_hdf5.cpp). A dataset is
 *  [variable][block][x3][x2][x1], and every block is a leaf. Gamma and the boundaries are only in
 *  the parameter file. */
#include "io/mesh/format.h"

static bool recognises(const char *path G_GNUC_UNUSED, itr_h5 file)
{
    return file >= 0 && H5Aexists(file, "MeshBlockSize") > 0 && itr_h5_has(file, "Levels");
}

/* An attribute that lists strings of a fixed length. Empty if there is none. */
static char **read_names(itr_h5 file, const char *name)
{
    enum { NAME_BYTES = 64 };
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_auto(itr_h5) attribute = H5Aopen(file, name, H5P_DEFAULT);
    if (attribute < 0)
        return g_strv_builder_end(names);
    g_auto(itr_h5) space = H5Aget_space(attribute);
    g_auto(itr_h5) type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, NAME_BYTES);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    if (count < 1 || count > ITR_MESH_MOST_VARIABLES)
        return g_strv_builder_end(names);
    g_autofree char *padded = g_malloc0_n((size_t)count + 1, NAME_BYTES);
    const bool ok = H5Aread(attribute, type, padded) >= 0;
    for (hssize_t i = 0; ok && i < count; i++)
        g_strv_builder_add(names, padded + i * NAME_BYTES);
    return g_strv_builder_end(names);
}

static itr_status list_variables(itr_h5 file, const char *path, itr_mesh_layout *layout,
                                 itr_error *err)
{
    g_auto(GStrv) datasets = read_names(file, "DatasetNames");
    g_auto(GStrv) names = read_names(file, "VariableNames");
    const int count = (int)g_strv_length(datasets);
    g_autofree double *in_each = g_new(double, count + 1);
    if (!itr_h5_get_numbers(file, "NumVariables", count, in_each))
        return itr_fail(err, "%s: is damaged: it does not list its variables", path);
    const uint64_t cells = (uint64_t)(layout->blocks * itr_mesh_block_cells(layout));
    char **name = names;
    for (int d = 0; d < count; d++)
        for (uint64_t v = 0; (double)v < in_each[d] && *name; v++)
            itr_mesh_add_variable(
                layout, (itr_mesh_variable){*name++, path, datasets[d], .first = v * cells});
    const itr_mesh_names primitive = {"rho", "press", .velocity = {"vel1", "vel2", "vel3"}};
    const itr_mesh_names conserved = {
        "dens", .velocity = {"mom1", "mom2", "mom3"}, "Etot", {"Bcc1", "Bcc2", "Bcc3"}, true};
    const char *const *list = (const char *const *)names;
    layout->names =
        g_strv_contains(list, "mom1") && !g_strv_contains(list, "vel1") ? conserved : primitive;
    return ITR_OK;
}

static itr_status read_shape(itr_h5 file, const char *path, itr_mesh_layout *layout, itr_error *err)
{
    double root[3], cells[3], blocks;
    if (!itr_h5_get_numbers(file, "Time", 1, &layout->time) ||
        !itr_h5_get_numbers(file, "RootGridSize", 3, root) ||
        !itr_h5_get_numbers(file, "MeshBlockSize", 3, cells) ||
        !itr_h5_get_numbers(file, "NumMeshBlocks", 1, &blocks))
        return itr_fail(err, "%s: is damaged: it does not state its time and the size of its mesh",
                        path);
    for (int axis = 0; axis < 3; axis++) {
        if (cells[axis] == 1 && root[axis] > 1)
            return itr_fail(err,
                            "%s: is a slice or a sum along x%d, and gas cannot be traced in that",
                            path, axis + 1);
        layout->cells[axis] = cells[axis] >= 1 && cells[axis] < G_MAXINT ? (int)cells[axis] : 0;
        layout->dimensions += cells[axis] > 1;
    }
    layout->blocks = blocks >= 1 ? (int64_t)MIN(blocks, ITR_MESH_MOST_BLOCKS + 1) : 0;
    return itr_mesh_check_shape(path, layout, err);
}

typedef struct {
    double gamma;
    itr_boundary boundary[3][2];
} parameters;

static parameters parse_parameters(const char *text)
{
    parameters parsed = {.gamma = itr_mesh_parameter_number(text, "gamma")};
    for (int face = 0; face < 6; face++) {
        g_autofree char *key = g_strdup_printf("%cx%d_bc", "io"[face % 2], face / 2 + 1);
        g_autofree char *word = itr_mesh_parameter(text, key);
        parsed.boundary[face / 2][face % 2] = itr_mesh_boundary(word);
    }
    return parsed;
}

/* From the files athinput* beside a dump whose problem_id begins its name. They must agree. */
static itr_status read_parameters(const char *path, itr_mesh_layout *layout, itr_error *err)
{
    g_autofree char *folder = g_path_get_dirname(path), *dump = g_path_get_basename(path);
    g_autofree char *source = NULL;
    parameters found = {0};
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        g_autofree char *text = NULL;
        if (!strstr(entry, "athinput") || *entry == '.' || g_str_has_suffix(entry, "~") ||
            itr_mesh_read_beside(path, entry, &text, &(itr_error){0}) != ITR_OK)
            continue;
        g_autofree char *problem = itr_mesh_parameter(text, "problem_id");
        if (!problem || !g_str_has_prefix(dump, problem) || dump[strlen(problem)] != '.')
            continue;
        parameters next = parse_parameters(text);
        if (source && (next.gamma != found.gamma ||
                       memcmp(next.boundary, found.boundary, sizeof next.boundary) != 0))
            return itr_fail(err,
                            "%s: %s and %s beside it differ in gamma or the boundaries; move away "
                            "the one that the run did not use",
                            path, source, entry);
        g_free(source);
        source = g_strdup(entry);
        found = next;
    }
    layout->gamma = found.gamma;
    memcpy(layout->boundary, found.boundary, sizeof found.boundary);
    return ITR_OK;
}

static itr_status list_leaves(itr_h5 file, const char *path, itr_mesh_layout *layout,
                              itr_error *err)
{
    const uint64_t blocks = (uint64_t)layout->blocks;
    g_autofree double *level = NULL;
    ITR_TRY(itr_mesh_read_numbers(file, path, "Levels", blocks, &level, err));
    for (uint64_t block = 0; block < blocks; block++) {
        itr_mesh_leaf leaf = itr_mesh_leaf_at(layout, block, level[block]);
        g_array_append_val(layout->leaves, leaf);
    }
    for (int axis = 0; axis < layout->dimensions; axis++) {
        const uint64_t cells = (uint64_t)layout->cells[axis];
        const char digit = "123"[axis];
        ITR_TRY(itr_mesh_read_numbers(file, path, (char[]){'x', digit, 'f', 0},
                                      blocks * (cells + 1), &layout->faces[axis], err));
        char name[] = "RootGridX?";
        name[strlen(name) - 1] = digit;
        double root[3]; /* the edges, and the ratio of neighbouring cells' widths */
        const bool even = itr_h5_get_numbers(file, name, 3, root) && root[2] == 1;
        for (uint64_t block = 0; block < blocks; block++) {
            itr_mesh_leaf *leaf = &g_array_index(layout->leaves, itr_mesh_leaf, block);
            const double *faces = layout->faces[axis] + block * (cells + 1);
            leaf->lower[axis] = faces[0];
            leaf->upper[axis] = faces[cells];
            leaf->faces[axis] = even ? NULL : faces;
        }
        if (even)
            g_clear_pointer(&layout->faces[axis], g_free);
    }
    return ITR_OK;
}

static itr_status describe(const char *path, itr_mesh_layout *layout, itr_error *err)
{
    g_auto(itr_h5) file = H5I_INVALID_HID;
    ITR_TRY(itr_h5_open(path, &file, err));
    ITR_TRY(read_shape(file, path, layout, err));
    /* Its cylindrical coordinates are R, phi, z. */
    g_autofree char *stated = itr_h5_get_text(file, "Coordinates");
    const char *geometry = g_strcmp0(stated, "cylindrical") == 0       ? "polar"
                           : g_strcmp0(stated, "spherical_polar") == 0 ? "spherical"
                                                                       : stated;
    g_strlcpy(layout->geometry.name, geometry ? geometry : "", sizeof layout->geometry.name);
    ITR_TRY(read_parameters(path, layout, err));
    ITR_TRY(list_variables(file, path, layout, err));
    return layout->leaves ? list_leaves(file, path, layout, err) : ITR_OK;
}

const itr_mesh_format itr_athena_mesh = {
    .name = "Athena++",
    .pattern = "^(?<run>.*)\\.(?<series>[^.]+)\\.(?<number>\\d{1,18})\\.athdf$",
    .recognises = recognises,
    .describe = describe};
