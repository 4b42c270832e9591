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

/** The speed of one part of an emitter. As `along` runs from 0 to 1, it passes evenly through all
 *  of the emitter's light that counts. The speed stays within `swing` of `shift`. */
double itr_motion_speed(const itr_motions *motions, size_t emitter, double along);

/** Without a direction of projection, the gas is at rest. Borrows the gas and the shares. */
itr_status itr_motions_read(const itr_plasma *gas, const itr_map_request *sight,
                            const itr_shares *shares, itr_motions *motions, itr_error *err);

#endif
