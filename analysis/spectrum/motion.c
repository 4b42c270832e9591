#include "analysis/spectrum/motion.h"

#include "analysis/quantity/quantity.h"
#include "analysis/view/view.h"

#include <math.h>

#define FASTEST 0.5 /* of the speed of light */

/* So many points for each resolved width in the swing leave no ripples in a line's profile. */
#define RING_POINTS_PER_WIDTH 2.5
#define SHELL_POINTS_PER_WIDTH 16.0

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
        double level = sqrt(v[ITR_X] * v[ITR_X] + v[ITR_Y] * v[ITR_Y]);
        double speed = sqrt(level * level + v[ITR_Z] * v[ITR_Z]);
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

/* The speeds of the parts inside a region, if that cuts the emitter. Their count is 0 if not. */
static const float *parts_inside(const itr_motions *motions, size_t emitter, uint32_t *count)
{
    const uint32_t *first = motions->shares->first;
    size_t row = motions->gas->emitters[emitter].row;
    *count = first ? first[row + 1] - first[row] : 0;
    return *count ? &g_array_index(motions->shares->speeds, float, first[row]) : NULL;
}

itr_motion itr_whole_ring(const itr_motions *motions, size_t emitter)
{
    uint32_t parts;
    return motions->most.swing == 0 || motions->shells || parts_inside(motions, emitter, &parts)
               ? (itr_motion){0}
               : motions->of[emitter];
}

/* A ring is cut evenly in azimuth, and a shell in speed. Points lie from -1 to 1, and start `phase`
 * of a step from one end. */
static void place_points(const itr_motions *motions, size_t emitter, int points, double phase,
                         double *places)
{
    uint32_t parts;
    const float *inside = parts_inside(motions, emitter, &parts);
    if (inside) {
        for (int p = 0; p < points; p++)
            places[p] = inside[MIN((uint32_t)((p + phase) / points * parts), parts - 1)];
    } else if (motions->shells) {
        for (int p = 0; p < points; p++)
            places[p] = 2 * (p + phase) / points - 1;
    } else { /* cos(a + b) = 2 cos a cos b - cos(a - b) */
        double step = G_PI / points, twice_cosine = 2 * cos(step);
        for (int p = 0; p < points; p++)
            places[p] =
                p < 2 ? cos((p + phase) * step) : twice_cosine * places[p - 1] - places[p - 2];
    }
}

/* Half of the budget goes by brightness and half evenly, since a faint tracer may be all that some
 * bins see. One that gets fewer points than it needs starts at a phase of its own, so that the
 * errors of many such cancel. */
int itr_points_of(const itr_motions *motions, size_t emitter, itr_point_spacing spacing,
                  double *speeds)
{
    itr_motion motion = motions->of ? motions->of[emitter] : (itr_motion){0};
    double widths = motion.swing / spacing.resolution;
    if (widths < 0.01) {
        speeds[0] = motion.shift;
        return 1;
    }
    double needed = (motions->shells ? SHELL_POINTS_PER_WIDTH : RING_POINTS_PER_WIDTH) * widths + 3;
    double allowed = spacing.budget * (spacing.share + 1.0 / (double)motions->gas->count) / 2 + 1;
    int points = (int)MIN(MIN(needed, allowed), ITR_MOST_POINTS_EACH);
    double turns = ITR_GOLDEN * (double)emitter;
    place_points(motions, emitter, points, allowed >= needed ? 0.5 : turns - floor(turns), speeds);
    for (int p = 0; p < points; p++)
        speeds[p] = motion.shift + motion.swing * speeds[p];
    return points;
}

itr_status itr_motions_read(const itr_plasma *gas, const itr_map_request *sight,
                            const itr_shares *shares, itr_motions *motions, itr_error *err)
{
    motions->gas = gas;
    motions->shares = shares;
    return sight->project ? read_bulk(gas, sight, motions, err) : ITR_OK;
}
