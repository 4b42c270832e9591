/** How far each tracer's gas reaches, judged by its neighbours. */
#ifndef ITR_ANALYSIS_MAP_SMOOTHING_H
#define ITR_ANALYSIS_MAP_SMOOTHING_H

#include "analysis/view/tracers.h"

/** `g_auto(itr_smoothing) smoothing = {0};` */
typedef struct {
    float *radii;    /* [tracer], cm */
    uint32_t *order; /* the tracers, with neighbours close together */
} itr_smoothing;

static inline void itr_smoothing_clear(itr_smoothing *smoothing)
{
    g_free(smoothing->radii);
    g_free(smoothing->order);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_smoothing, itr_smoothing_clear)

/** Positions are Cartesian. Radii are about `factor` times two and a half spacings. */
void itr_smoothing_find(const itr_map_tracers *tracers, double factor, itr_smoothing *smoothing);

#endif
