#include "analysis/spectrum/motion.h"

#include "analysis/quantity/quantity.h"
#include "analysis/view/selection.h"
#include "analysis/view/view.h"
#include "atomic/emission_table.h"

#include <math.h>

#define ATOMIC_MASS_UNIT_KEV 931494.10
#define FASTEST 0.5 /* of the speed of light */

/* Reads into the positions of `vectors`, whichever dataset it is. */
static itr_status read_vectors(const itr_result *result, const char *name, const char *purpose,
                               itr_map_tracers *vectors, itr_error *err)
{
    vectors->axes = itr_result_axes(result, name);
    if (vectors->axes == 0)
        return itr_fail(err, "%s: has no %s of its tracers, which %s needs", result->path, name,
                        purpose);
    vectors->count = result->tracers;
    return itr_result_read_vector(result, name, vectors->position, err);
}

static bool is_between(double place, const double ends[2])
{
    return place >= ends[0] && place < ends[1];
}

/* The region is that of a map: of the simulation's own plane or line, or in 3D of a projection. */
itr_status itr_sight_choose(const itr_result *result, const itr_map_request *sight, bool **chosen,
                            itr_error *err)
{
    ITR_TRY(itr_selection_read(result, sight->where, chosen, err));
    if (isnan(sight->region[0][0]))
        return ITR_OK;
    g_auto(itr_map_tracers) places = {0};
    ITR_TRY(read_vectors(result, "position", "--region", &places, err));
    int axes = MIN(places.axes, 2);
    if (isnan(sight->region[1][0]) != (axes == 1))
        return itr_misuse(err, "--region: needs %d edges for a %dD result", 2 * axes, places.axes);
    itr_map_request facing = *sight;
    facing.direction.axis = places.axes == 3 ? sight->direction.axis : -1;
    itr_view view;
    ITR_TRY(itr_view_open(result, &facing, places.axes, places.axes < 3, &view, err));
    itr_view_turn(&view, &places);
    bool any = false, mirrored = view.coordinates.shape == ITR_RING;
    for (size_t t = 0; t < result->tracers; t++) {
        double across = places.position[0][t];
        any |= (*chosen)[t] &= (is_between(across, sight->region[0]) ||
                                (mirrored && is_between(-across, sight->region[0]))) &&
                               (axes == 1 || is_between(places.position[1][t], sight->region[1]));
    }
    return any ? ITR_OK : itr_fail(err, "%s: no chosen tracer lies in the region", result->path);
}

static itr_status read_bulk(const itr_plasma *gas, const itr_map_request *sight,
                            itr_motions *motions, itr_error *err)
{
    const itr_result *result = gas->result;
    g_auto(itr_map_tracers) places = {0}, speeds = {0};
    itr_view view;
    ITR_TRY(read_vectors(result, "velocity", "--project", &speeds, err));
    ITR_TRY(read_vectors(result, "position", "--project", &places, err));
    ITR_TRY(itr_view_open(result, sight, places.axes, false, &view, err));
    /* A view along y has x rightward and z upward, and so is seen from -y. */
    double *out = view.basis[2];
    out[ITR_Y] *= view.axis[2] == ITR_Y ? -1 : 1;
    motions->shells = view.coordinates.shape == ITR_SHELL;
    for (size_t e = 0; e < gas->count; e++) {
        size_t row = gas->emitters[e].row;
        double place[3] = {0}, components[3] = {0}, v[3];
        for (int a = 0; a < places.axes; a++)
            place[a] = places.position[a][row];
        for (int a = 0; a < speeds.axes; a++)
            components[a] = speeds.position[a][row] / ITR_LIGHT_CM_S;
        itr_vector_to_cartesian(&view.coordinates, place, components, v);
        double level = hypot(v[ITR_X], v[ITR_Y]), speed = hypot(level, v[ITR_Z]);
        if (!(speed < FASTEST))
            return itr_fail(err, "%s: row %zu moves at %g of the speed of light; the limit is %g",
                            result->path, row, speed, FASTEST);
        itr_motion *motion = &motions->of[e];
        if (motions->shells) {
            motion->swing = fabs(v[ITR_X]);
        } else if (view.coordinates.shape == ITR_RING) {
            motion->shift = v[ITR_Z] * out[ITR_Z];
            motion->swing = level * hypot(out[ITR_X], out[ITR_Y]);
        } else {
            motion->shift = v[ITR_X] * out[ITR_X] + v[ITR_Y] * out[ITR_Y] + v[ITR_Z] * out[ITR_Z];
        }
        motions->most.shift = fmaxf(motions->most.shift, fabsf(motion->shift));
        motions->most.swing = fmaxf(motions->most.swing, motion->swing);
    }
    return ITR_OK;
}

/* A ring is cut evenly in azimuth, and a shell in speed. */
double itr_motion_speed(const itr_motions *motions, size_t emitter, double along)
{
    const itr_motion *motion = &motions->of[emitter];
    return motion->shift + motion->swing * (motions->shells ? 2 * along - 1 : cos(G_PI * along));
}

itr_status itr_motions_read(const itr_plasma *gas, const itr_map_request *sight,
                            itr_motions *motions, itr_error *err)
{
    g_autofree double *t_k = NULL;
    ITR_TRY(itr_stored_read(gas->result, "temperature", &t_k, err));
    motions->of = g_new0(itr_motion, gas->count);
    motions->least_thermal = INFINITY;
    for (size_t e = 0; e < gas->count; e++) {
        double t = t_k[gas->emitters[e].row];
        if (!(t >= 0 && t <= 1e12))
            return itr_fail(err, "%s: row %zu has an impossible temperature of %g K",
                            gas->result->path, gas->emitters[e].row, t);
        float thermal = sqrt(fmax(t, 1) * ITR_KEV_PER_K / ATOMIC_MASS_UNIT_KEV);
        motions->of[e].thermal = thermal;
        motions->most.thermal = fmaxf(motions->most.thermal, thermal);
        motions->least_thermal = fminf(motions->least_thermal, thermal);
    }
    return sight->project ? read_bulk(gas, sight, motions, err) : ITR_OK;
}
