/** A tracer as points along the line-of-sight speed: one in 3D, and many for a ring or shell. */
#ifndef ITR_ANALYSIS_SPECTRUM_POINTS_H
#define ITR_ANALYSIS_SPECTRUM_POINTS_H

#include "analysis/spectrum/motion.h"

enum { ITR_MOST_POINTS_EACH = 40000 };

/** No part of the gas is faster than this. It is 0 in gas at rest. */
static inline double itr_fastest(const itr_motions *motions)
{
    return (double)motions->most.shift + motions->most.swing;
}

/** Fill `speeds` with points of equal weight, and count them. They are close enough for features of
 *  width `resolution`, unless the emitter is one of very many and has a small `share` of the light.
 */
int itr_points_of(const itr_plasma *gas, const itr_motions *motions, size_t emitter,
                  double resolution, double share, double *speeds);

#endif
