#include "core/units.h"
#include "io/mesh/run.h"
#include "io/text_table.h"
#include "mapper/tracing/seeds.h"

#include <math.h>

static const char *own_name(const itr_coordinates *coordinates, int axis)
{
    if (!coordinates->curved)
        return (const char *[]){"x", "y", "z"}[axis];
    return axis == 0                      ? "r"
           : axis == coordinates->height  ? "z"
           : axis == coordinates->azimuth ? "phi"
                                          : "theta";
}

static int column_of(const itr_coordinates *coordinates, char **names, int axis)
{
    const char numbered[] = {'x', "123"[axis], 0};
    for (int column = 0; names[column]; column++)
        if (!g_ascii_strcasecmp(names[column], own_name(coordinates, axis)) ||
            !g_ascii_strcasecmp(names[column], numbered))
            return column;
    return -1;
}

static bool is_header(const void *context, char **names)
{
    const itr_coordinates *coordinates = context;
    for (int axis = 0; axis < coordinates->dimensions; axis++)
        if (column_of(coordinates, names, axis) < 0)
            return false;
    return true;
}

/* A length without a unit is in the code's. */
static itr_status find_columns(const itr_text_table *table, const itr_flow *flow, int column[3],
                               double unit[3], itr_error *err)
{
    for (int axis = 0; axis < flow->layout->dimensions; axis++) {
        const char *name = own_name(&flow->coordinates, axis);
        if ((column[axis] = column_of(&flow->coordinates, table->names, axis)) < 0)
            return itr_fail(err, "%s: has no column \"%s\" or \"x%d\", which a %dD %s mesh needs",
                            table->path, name, axis + 1, flow->layout->dimensions,
                            flow->layout->geometry.name);
        const char *stated = table->units[column[axis]];
        if (itr_geometry_is_angle(&flow->layout->geometry, axis))
            unit[axis] =
                g_str_equal(stated, "deg") ? G_PI / 180 : !*stated || g_str_equal(stated, "rad");
        else
            unit[axis] = *stated ? itr_unit_size("cm", stated) : flow->dump->rules->length;
        if (unit[axis] == 0)
            return itr_fail(err, "%s: \"%s\" has the unknown unit \"%s\"", table->path, name,
                            stated);
    }
    return ITR_OK;
}

static itr_status read_places(const char *path, const itr_flow *flow, GArray *places,
                              itr_error *err)
{
    g_auto(itr_text_table) table = {0};
    ITR_TRY(itr_text_table_open(path, is_header, &flow->coordinates, &table, err));
    int column[3];
    double unit[3];
    ITR_TRY(find_columns(&table, flow, column, unit, err));
    const itr_geometry *domain = &flow->layout->geometry;
    for (bool found;;) {
        ITR_TRY(itr_text_table_next(&table, &found, err));
        if (!found)
            return places->len ? ITR_OK : itr_fail(err, "%s: has no positions", path);
        double at[3] = {0};
        for (int axis = 0; axis < flow->layout->dimensions; axis++) {
            ITR_TRY(itr_text_table_number(&table, column[axis], &at[axis], err));
            at[axis] *= unit[axis];
            const double rounding = 1e-6 * (domain->upper[axis] - domain->lower[axis]);
            if (!(at[axis] >= domain->lower[axis] - rounding &&
                  at[axis] <= domain->upper[axis] + rounding))
                return itr_fail(err, "%s:%zu: %s is %g, but the mesh reaches from %g to %g", path,
                                table.line, table.names[column[axis]], at[axis] / unit[axis],
                                domain->lower[axis] / unit[axis], domain->upper[axis] / unit[axis]);
        }
        itr_flow_confine(flow, at);
        g_array_append_vals(places, at, 1);
    }
}

itr_status itr_seed_positions(const itr_input *input, itr_flow *flow, GArray *seeds, itr_error *err)
{
    const char *path = itr_settings_text(input->settings, "trace.positions");
    if (*itr_settings_text(input->settings, "trace.where"))
        return itr_fail(err, "trace.positions and trace.where both choose the tracers; give one");
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(double[3]));
    ITR_TRY(itr_team_agree(input->team, read_places(path, flow, places, err), err));
    const itr_rows own = itr_even_rows(input->team, places->len);
    itr_probe probe;
    itr_probe_start(&probe, flow);
    for (size_t i = 0; i < own.count; i++) {
        const double *at = (const double *)places->data + 3 * ((size_t)own.first + i);
        const itr_mesh_seed seed = {
            {itr_probe_gas(&probe, at), {(float)at[0], (float)at[1], (float)at[2]}},
            .cell = itr_probe_cell(&probe, at, (double[3]){0})};
        g_array_append_val(seeds, seed);
    }
    itr_report_say(input->report, ITR_READ,
                   "The tracers end at the places in %s, and are numbered in its order.", path);
    return itr_team_agree(input->team, itr_flow_status(flow, err), err);
}
