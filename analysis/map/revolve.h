/** Projecting rings and shells. */
#ifndef ITR_ANALYSIS_MAP_REVOLVE_H
#define ITR_ANALYSIS_MAP_REVOLVE_H

#include "analysis/map/deposit_grid.h"
#include "analysis/map/smoothing.h"

/** As itr_deposit_grid_spread, for tracers that have a radius and perhaps a z. `rise` is how far up
 *  the grid a unit step along z leads. */
itr_sums *itr_revolve(itr_deposit_grid grid, const itr_map_tracers *tracers,
                      const itr_smoothing *smoothing, double rise);

#endif
