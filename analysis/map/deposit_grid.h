/** A grid that tracers are smoothed onto, without losing any of what they carry. */
#ifndef ITR_ANALYSIS_MAP_DEPOSIT_GRID_H
#define ITR_ANALYSIS_MAP_DEPOSIT_GRID_H

#include "analysis/view/tracers.h"

/** What tracers add up. The covers are the areas that they hide from an observer, in cm^2: all
 *  tracers, and those that are not grey. */
enum { ITR_SUM_VALUE, ITR_SUM_DIVISOR, ITR_SUM_COVER, ITR_SUM_COUNTED_COVER };
typedef double itr_sums __attribute__((vector_size(32), aligned(8)));

static inline void itr_sums_add(itr_sums *sums, const itr_map_tracers *tracers, size_t t,
                                double cover)
{
    *sums += (itr_sums){tracers->value[t], tracers->divisor ? tracers->divisor[t] : 0, cover,
                        tracers->grey && tracers->grey[t] ? 0 : cover};
}

typedef struct {
    int columns, rows;
    double left, bottom, cell; /* cm */
    /* The grid is a half-plane whose left edge is an axis, and tracers are rings around it. Cells
     * then get what a cube of their size holds. */
    bool rings;
} itr_deposit_grid;

/** The cubes that a cell in this column of a half-plane stands for, if densities are linear between
 *  the cells' centres and flat across the axis. */
static inline double itr_ring_volume(int column)
{
    return 2 * G_PI * (column + 0.5 + (column == 0 ? 1.0 / 24 : 0));
}

/** Spread each tracer over a disc around its first two coordinates, taking them in `order`. Gives
 *  [row][column], which the caller frees with g_free. Time does not grow with the radii. */
itr_sums *itr_deposit_grid_spread(itr_deposit_grid grid, const itr_map_tracers *tracers,
                                  const float *radii, const uint32_t *order);

#endif
