#include "analysis/spectrum/motion.h"

#include "analysis/quantity/quantity.h"
#include "analysis/view/view.h"

#include <math.h>

#define FASTEST 0.5 /* of the speed of light */

static itr_status read_bulk(const itr_plasma *gas, const itr_map_request *sight,
                            itr_motions *motions, itr_error *err)
{
    const itr_result *result = gas->result;
    g_auto(itr_map_tracers) places = {0}, speeds = {0};
    itr_view view;
    ITR_TRY(itr_vectors_read(result, "velocity", "--project", &speeds, err));
    ITR_TRY(itr_vectors_read(result, "position", "--project", &places, err));
    ITR_TRY(itr_view_open(result, sight, places.axes, false, &view, err));
    double out[3];
    itr_view_toward(&view, out);
    motions->of = g_new0(itr_motion, gas->count);
    motions->shells = view.coordinates.shape == ITR_SHELL;
    for (size_t e = 0; e < gas->count; e++) {
        size_t row = gas->emitters[e].row;
        double v[3];
        itr_view_velocity(&view, &places, &speeds, row, v);
        for (int a = 0; a < 3; a++)
            v[a] /= ITR_LIGHT_CM_S;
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
    const uint32_t *first = motions->shares->first;
    size_t row = motions->gas->emitters[emitter].row;
    if (first && first[row + 1] > first[row]) {
        uint32_t parts = first[row + 1] - first[row],
                 part = MIN((uint32_t)(along * parts), parts - 1);
        return motion->shift +
               motion->swing * g_array_index(motions->shares->speeds, float, first[row] + part);
    }
    return motion->shift + motion->swing * (motions->shells ? 2 * along - 1 : cos(G_PI * along));
}

itr_status itr_motions_read(const itr_plasma *gas, const itr_map_request *sight,
                            const itr_shares *shares, itr_motions *motions, itr_error *err)
{
    motions->gas = gas;
    motions->shares = shares;
    return sight->project ? read_bulk(gas, sight, motions, err) : ITR_OK;
}
