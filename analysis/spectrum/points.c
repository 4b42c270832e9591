#include "analysis/spectrum/points.h"

/* Rings or shells get about this many points in all, unless fewer resolve them. Half go by
 * brightness and half evenly, since a faint tracer may be all that some bins see. */
#define MOST_POINTS 8e6
#define RING_POINTS_PER_SIGMA 2.5
#define SHELL_POINTS_PER_SIGMA 16.0
#define GOLDEN 0.6180339887498949

/* One that is too faint for all the points that it needs starts at a phase of its own, so that the
 * errors of many such cancel. */
int itr_points_of(const itr_plasma *gas, const itr_motions *motions, size_t emitter,
                  double resolution, double share, double *speeds)
{
    if (motions->most.swing == 0) {
        speeds[0] = motions->most.shift > 0 ? motions->of[emitter].shift : 0;
        return 1;
    }
    double density = motions->shells ? SHELL_POINTS_PER_SIGMA : RING_POINTS_PER_SIGMA;
    double swing = motions->of[emitter].swing / resolution,
           needed = swing < 0.01 ? 1 : density * swing + 3;
    double allowed = MOST_POINTS * (share + 1.0 / (double)gas->count) / 2 + 1;
    int points = (int)fmin(fmin(needed, allowed), ITR_MOST_POINTS_EACH);
    double turns = GOLDEN * (double)emitter, phase = allowed >= needed ? 0.5 : turns - floor(turns);
    for (int p = 0; p < points; p++)
        speeds[p] = itr_motion_speed(motions, emitter, (p + phase) / points);
    return points;
}
