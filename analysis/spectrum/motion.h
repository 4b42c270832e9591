/** How tracers move along the line of sight. */
#ifndef ITR_ANALYSIS_SPECTRUM_MOTION_H
#define ITR_ANALYSIS_SPECTRUM_MOTION_H

#include "analysis/emission/plasma.h"
#include "analysis/spectrum/share.h"

/** Speeds are toward the observer, over that of light. */
typedef struct {
    float shift; /* the mean */
    float swing; /* the parts of a ring or shell differ from that by up to this much */
} itr_motion;

/** `g_auto(itr_motions) motions = {0};` */
typedef struct {
    itr_motion *of; /* [emitter], or NULL for gas at rest */
    bool shells;
    const itr_plasma *gas;
    const itr_shares *shares;
    itr_motion most; /* the largest size of each */
} itr_motions;

static inline void itr_motions_clear(itr_motions *motions)
{
    g_free(motions->of);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_motions, itr_motions_clear)

/** No part of the gas is faster than this. It is 0 in gas at rest. */
static inline double itr_fastest(const itr_motions *motions)
{
    return (double)motions->most.shift + motions->most.swing;
}

/** The motion of an emitter that is a ring, and that no region cuts. Others get a swing of 0. */
itr_motion itr_whole_ring(const itr_motions *motions, size_t emitter);

enum { ITR_MOST_POINTS_EACH = 40000 };

/** How finely rings and shells are cut into points. */
typedef struct {
    double resolution; /* the width of the features that the points should leave smooth */
    double budget;     /* all emitters together get about this many points at most */
    double share;      /* of the light, that this emitter has */
} itr_point_spacing;

/** Fill `speeds` with an emitter's points, which have equal weights, and count them. A tracer in 3D
 *  is one point. */
int itr_points_of(const itr_motions *motions, size_t emitter, itr_point_spacing spacing,
                  double *speeds);

/** Without a direction of projection, the gas is at rest. Borrows the gas and the shares. */
itr_status itr_motions_read(const itr_plasma *gas, const itr_map_request *sight,
                            const itr_shares *shares, itr_motions *motions, itr_error *err);

#endif
