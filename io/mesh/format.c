/** What the formats share. */
#include "io/mesh/format.h"

#include "core/files.h"
#include "core/text.h"

itr_status itr_mesh_check_shape(const char *path, const itr_mesh_layout *layout, itr_error *err)
{
    const double most_cells = 1e12;
    const int *cells = layout->cells;
    bool possible = layout->dimensions >= 1 && layout->dimensions <= 3 && layout->blocks >= 1;
    for (int axis = 0; axis < 3; axis++)
        possible &= axis < layout->dimensions ? cells[axis] >= 1 : cells[axis] == 1;
    if (!possible)
        return itr_fail(
            err, "%s: is damaged: it claims %d dimensions and blocks of %d by %d by %d cells", path,
            layout->dimensions, cells[0], cells[1], cells[2]);
    if (layout->blocks > ITR_MESH_MOST_BLOCKS ||
        (double)layout->blocks * cells[0] * cells[1] * cells[2] > most_cells)
        return itr_fail(err, "%s: has more than the %d blocks or %g cells that iontrace reads",
                        path, ITR_MESH_MOST_BLOCKS, most_cells);
    return ITR_OK;
}

itr_mesh_leaf itr_mesh_leaf_at(const itr_mesh_layout *layout, uint64_t block, double level)
{
    return (itr_mesh_leaf){.first_cell = (int64_t)block * itr_mesh_block_cells(layout),
                           .level = level >= 0 && level <= G_MAXINT ? (int)level : 0};
}

void itr_mesh_add_variable(itr_mesh_layout *layout, itr_mesh_variable variable)
{
    variable.name = g_strstrip(g_strdup(variable.name));
    variable.path = g_strdup(variable.path);
    variable.dataset = g_strdup(variable.dataset);
    g_array_append_val(layout->variables, variable);
}

itr_boundary itr_mesh_boundary(const char *word)
{
    const GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_CASELESS;
    if (!word)
        return ITR_UNSTATED_FACE;
    if (g_regex_match_simple("reflect|symmetr|^polar|slip", word, flags, 0))
        return ITR_WALL;
    return g_regex_match_simple("^periodic", word, flags, 0) ? ITR_PERIODIC_FACE : ITR_OPEN_FACE;
}

itr_status itr_mesh_read_beside(const char *dump, const char *name, char **text, itr_error *err)
{
    enum { LONGEST_BYTES = 64 << 20 };
    g_autofree char *folder = g_path_get_dirname(dump);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return itr_file_read_text(path, LONGEST_BYTES, text, err);
}

char *itr_mesh_parameter(const char *text, const char *key)
{
    g_autofree char *pattern = g_strdup_printf("^[ \\t]*%s[ \\t=]+([^\\s#]+)", key);
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return text && g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

double itr_mesh_parameter_number(const char *text, const char *key)
{
    g_autofree char *word = itr_mesh_parameter(text, key);
    double value;
    return word && itr_parse_number(word, &value) ? value : 0;
}
