#include "io/mesh/dump.h"

#include "io/coordinates.h"

#include <iontrace/constants.h>
#include <math.h>

/* Edges are often stored in single precision. */
static const double ANGLE_ROUNDING = 1e-5;

static void clear_variable(void *element)
{
    itr_mesh_variable *variable = element;
    g_free((char *)variable->name);
    g_free((char *)variable->path);
    g_free((char *)variable->dataset);
}

char **itr_mesh_dump_names(const itr_mesh_dump *dump)
{
    const GArray *variables = dump->layout.variables;
    char **names = g_new0(char *, variables->len + 1);
    for (guint v = 0; v < variables->len; v++)
        names[v] = g_strdup(g_array_index(variables, itr_mesh_variable, v).name);
    return names;
}

static const itr_mesh_variable *find(const itr_mesh_dump *dump, const char *name)
{
    const GArray *variables = dump->layout.variables;
    for (guint v = 0; name && v < variables->len; v++)
        if (g_ascii_strcasecmp(g_array_index(variables, itr_mesh_variable, v).name, name) == 0)
            return &g_array_index(variables, itr_mesh_variable, v);
    return NULL;
}

static itr_status lacks(const itr_mesh_dump *dump, const char *name, const char *advice,
                        itr_error *err)
{
    g_auto(GStrv) names = itr_mesh_dump_names(dump);
    g_autofree char *list = g_strjoinv(", ", names);
    return itr_fail(err, "%s: has no variable \"%s\", only: %.1000s%s", dump->path, name, list,
                    advice);
}

itr_status itr_mesh_dump_open_variable(const itr_mesh_dump *dump, const char *name,
                                       itr_mesh_array **out, itr_error *err)
{
    const itr_mesh_variable *variable = find(dump, name);
    const int64_t cells = dump->layout.blocks * itr_mesh_block_cells(&dump->layout);
    return variable ? itr_mesh_array_open(variable, (uint64_t)cells, out, err)
                    : lacks(dump, name, "", err);
}

/* The name that a setting gives, which the dump must have, or else the code's own if it has that.
 */
static const char *choose(const itr_mesh_dump *dump, const char *key, const char *own)
{
    const itr_settings *settings = dump->rules->settings;
    if (itr_settings_is(settings, key, "auto"))
        return find(dump, own) ? own : NULL;
    return itr_settings_is(settings, key, "none") ? NULL : itr_settings_text(settings, key);
}

static itr_status open_sources(itr_mesh_dump *dump, itr_error *err)
{
    const itr_mesh_names *own = &dump->layout.names;
    const char *name[ITR_MESH_SOURCES] = {
        choose(dump, "input.density_column", own->density),
        choose(dump, "input.temperature_column", own->temperature),
        choose(dump, "input.electron_temperature_column", own->electron_temperature)};
    if (!name[ITR_MESH_DENSITY])
        return lacks(dump, own->density, "; name the mass density in input.density_column", err);
    const bool from_energy = !name[ITR_MESH_TEMPERATURE] && own->conserved;
    if (!name[ITR_MESH_TEMPERATURE]) {
        const char *heat = from_energy ? own->total_energy : own->pressure;
        name[from_energy ? ITR_MESH_ENERGY : ITR_MESH_PRESSURE] = heat;
        if (!find(dump, heat))
            return lacks(dump, own->temperature ? own->temperature : heat,
                         "; name a temperature in input.temperature_column", err);
    }
    for (int axis = 0; axis < (from_energy ? 3 : dump->layout.dimensions); axis++) {
        if (!find(dump, name[ITR_MESH_VELOCITY + axis] = own->velocity[axis]))
            return lacks(dump, own->velocity[axis], "; gas cannot be traced without its velocities",
                         err);
        if (from_energy && find(dump, own->magnetic_field[axis]))
            name[ITR_MESH_FIELD + axis] = own->magnetic_field[axis];
    }
    for (int s = 0; s < ITR_MESH_SOURCES; s++)
        if (name[s]) {
            ITR_TRY(itr_mesh_dump_open_variable(dump, name[s], &dump->array[s], err));
            dump->source[s] = find(dump, name[s]);
        }
    return ITR_OK;
}

static itr_status settle_geometry(itr_mesh_dump *dump, itr_error *err)
{
    itr_geometry *geometry = &dump->layout.geometry;
    const char *chosen = itr_settings_text(dump->rules->settings, "input.geometry");
    g_autofree char *name =
        g_ascii_strdown(g_str_equal(chosen, "auto") ? geometry->name : chosen, -1);
    g_strlcpy(geometry->name, name, sizeof geometry->name);
    return itr_error_in(
        dump->path,
        itr_coordinates_of(geometry, dump->layout.dimensions, &(itr_coordinates){0}, err), err);
}

static bool rises(const itr_mesh_leaf *leaf, int axis, int cells)
{
    bool ok = leaf->lower[axis] < leaf->upper[axis] && isfinite((float)leaf->lower[axis]) &&
              isfinite((float)leaf->upper[axis]);
    for (int i = 0; leaf->faces[axis] && i < cells; i++)
        ok &= leaf->faces[axis][i] < leaf->faces[axis][i + 1];
    return ok;
}

/* Convert the edges along an axis, and find the domain's. */
static itr_status measure(itr_mesh_dump *dump, int axis, itr_error *err)
{
    itr_mesh_layout *layout = &dump->layout;
    itr_geometry *domain = &layout->geometry;
    const double unit = itr_geometry_is_angle(domain, axis) ? 1 : dump->rules->length;
    for (int64_t i = 0; layout->faces[axis] && i < layout->blocks * (layout->cells[axis] + 1); i++)
        layout->faces[axis][i] *= unit;
    domain->lower[axis] = INFINITY;
    domain->upper[axis] = -INFINITY;
    for (guint i = 0; i < layout->leaves->len; i++) {
        itr_mesh_leaf *leaf = &g_array_index(layout->leaves, itr_mesh_leaf, i);
        domain->lower[axis] = fmin(domain->lower[axis], leaf->lower[axis] *= unit);
        domain->upper[axis] = fmax(domain->upper[axis], leaf->upper[axis] *= unit);
        if (!rises(leaf, axis, layout->cells[axis]))
            return itr_fail(err,
                            "%s: the edges of its cells along axis %d do not rise, or do not fit "
                            "single precision in cm",
                            dump->path, axis + 1);
    }
    domain->has_domain = true;
    return layout->leaves->len ? ITR_OK : itr_fail(err, "%s: has no leaf blocks", dump->path);
}

/* No gas passes an axis or the origin, and a full turn closes on itself, whatever the code calls
 * those faces. Of the others that are not stated, one at 0 is taken for a mirror. */
static void settle_boundaries(itr_mesh_dump *dump, const itr_coordinates *coordinates, int axis)
{
    itr_boundary *boundary = dump->layout.boundary[axis];
    const double lower = dump->layout.geometry.lower[axis],
                 upper = dump->layout.geometry.upper[axis];
    if (axis == coordinates->azimuth && upper - lower > 2 * G_PI - ANGLE_ROUNDING)
        boundary[0] = boundary[1] = ITR_PERIODIC_FACE;
    if ((axis == coordinates->colatitude || (axis == 0 && coordinates->curved)) && lower == 0)
        boundary[0] = ITR_WALL;
    if (axis == coordinates->colatitude && upper > G_PI - ANGLE_ROUNDING)
        boundary[1] = ITR_WALL;
    const bool wraps = boundary[0] == ITR_PERIODIC_FACE && boundary[1] == ITR_PERIODIC_FACE;
    for (int side = 0; side < 2 && !wraps; side++) {
        dump->boundaries_assumed |= boundary[side] == ITR_UNSTATED_FACE;
        if (boundary[side] == ITR_UNSTATED_FACE && side == 0 && lower == 0)
            boundary[side] = ITR_WALL;
        else if (boundary[side] != ITR_WALL)
            boundary[side] = ITR_OPEN_FACE;
    }
}

itr_status itr_mesh_dump_open(const itr_mesh_rules *rules, const char *path, bool with_leaves,
                              itr_mesh_dump **out, itr_error *err)
{
    itr_mesh_dump *dump = *out = g_new0(itr_mesh_dump, 1);
    dump->path = path;
    dump->rules = rules;
    itr_mesh_layout *layout = &dump->layout;
    layout->variables = g_array_new(FALSE, FALSE, sizeof(itr_mesh_variable));
    g_array_set_clear_func(layout->variables, clear_variable);
    layout->leaves = with_leaves ? g_array_new(FALSE, FALSE, sizeof(itr_mesh_leaf)) : NULL;
    ITR_TRY(rules->format->describe(path, layout, err));
    if (!isfinite(layout->time *= rules->time))
        return itr_fail(err, "%s: the time %s", path, itr_filter_objection(layout->time));
    ITR_TRY(settle_geometry(dump, err));
    itr_coordinates coordinates;
    ITR_TRY(itr_coordinates_of(&layout->geometry, layout->dimensions, &coordinates, err));
    for (int axis = 0; with_leaves && axis < layout->dimensions; axis++) {
        ITR_TRY(measure(dump, axis, err));
        settle_boundaries(dump, &coordinates, axis);
    }
    return open_sources(dump, err);
}

void itr_mesh_dump_close(itr_mesh_dump *dump)
{
    if (!dump)
        return;
    for (int s = 0; s < ITR_MESH_SOURCES; s++)
        itr_mesh_array_free(dump->array[s]);
    for (int axis = 0; axis < 3; axis++)
        g_free(dump->layout.faces[axis]);
    g_clear_pointer(&dump->layout.leaves, g_array_unref);
    g_array_unref(dump->layout.variables);
    g_free(dump);
}

/* Some cells of a dump, on their way from its variables to the gas. */
typedef struct {
    const itr_mesh_dump *dump;
    uint64_t first;
    size_t count;
    itr_gas *gas;
    double density[ITR_MESH_READ_CELLS], heat[ITR_MESH_READ_CELLS], other[ITR_MESH_READ_CELLS];
} reading;

static itr_status fetch(const reading *job, int source, double *values, itr_error *err)
{
    return itr_mesh_array_read(job->dump->array[source], job->first, job->count, values, err);
}

/* A total energy in `heat` loses its kinetic and magnetic parts here. */
static itr_status read_motion(reading *job, int axis, itr_error *err)
{
    const itr_mesh_dump *dump = job->dump;
    if (dump->array[ITR_MESH_FIELD + axis]) {
        ITR_TRY(fetch(job, ITR_MESH_FIELD + axis, job->other, err));
        for (size_t i = 0; i < job->count; i++)
            job->heat[i] -= job->other[i] * job->other[i] / 2;
    }
    if (!dump->array[ITR_MESH_VELOCITY + axis])
        return ITR_OK;
    ITR_TRY(fetch(job, ITR_MESH_VELOCITY + axis, job->other, err));
    for (size_t i = 0; dump->layout.names.conserved && i < job->count; i++)
        job->other[i] /= job->density[i];
    for (size_t i = 0; dump->array[ITR_MESH_ENERGY] && i < job->count; i++)
        job->heat[i] -= job->density[i] * job->other[i] * job->other[i] / 2;
    const double unit = axis < dump->layout.dimensions ? dump->rules->velocity : 0;
    for (size_t i = 0; i < job->count; i++)
        job->gas[i].velocity[axis] = (float)(job->other[i] * unit);
    return ITR_OK;
}

itr_status itr_mesh_dump_read(const itr_mesh_dump *dump, int64_t first, size_t count, itr_gas *gas,
                              itr_error *err)
{
    const itr_mesh_rules *rules = dump->rules;
    reading job;
    job.dump = dump;
    job.first = (uint64_t)first;
    job.count = count;
    job.gas = memset(gas, 0, count * sizeof *gas);
    const int heat = dump->array[ITR_MESH_TEMPERATURE] ? ITR_MESH_TEMPERATURE
                     : dump->array[ITR_MESH_PRESSURE]  ? ITR_MESH_PRESSURE
                                                       : ITR_MESH_ENERGY;
    ITR_TRY(fetch(&job, ITR_MESH_DENSITY, job.density, err));
    ITR_TRY(fetch(&job, heat, job.heat, err));
    for (int axis = 0; axis < 3; axis++)
        ITR_TRY(read_motion(&job, axis, err));
    double to_kelvin = rules->temperature;
    if (heat != ITR_MESH_TEMPERATURE) {
        to_kelvin = rules->mu * ITR_ATOMIC_MASS_UNIT_G / ITR_BOLTZMANN_ERG_K * rules->velocity *
                    rules->velocity * (heat == ITR_MESH_ENERGY ? rules->gamma - 1 : 1);
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            job.heat[i] /= job.density[i];
    }
    for (size_t i = 0; i < count; i++) {
        gas[i].density = (float)(job.density[i] * rules->density);
        gas[i].temperature = (float)(job.heat[i] * to_kelvin);
    }
    if (!dump->array[ITR_MESH_ELECTRON_TEMPERATURE])
        return ITR_OK;
    ITR_TRY(fetch(&job, ITR_MESH_ELECTRON_TEMPERATURE, job.other, err));
    for (size_t i = 0; i < count; i++)
        gas[i].electron_temperature = (float)(job.other[i] * rules->temperature);
    return ITR_OK;
}
