/** The ways from tracers to an image. Each takes positions in the simulation's coordinates, may
 *  change the tracers, and gives the image its axes and pixels. */
#ifndef ITR_ANALYSIS_MAP_METHODS_H
#define ITR_ANALYSIS_MAP_METHODS_H

#include "analysis/view/tracers.h"

/** The simulation's own plane or line, or a slice. Follows the image's scale. */
itr_status itr_map_slice(const itr_result *result, const itr_map_request *request,
                         itr_map_tracers *tracers, itr_image *image, itr_error *err);

/** Along a line of sight, as a map or as a profile in rings. */
itr_status itr_map_project(const itr_result *result, const itr_map_request *request,
                           itr_map_tracers *tracers, itr_image *image, itr_error *err);

/** Means in shells around the centre, against their radius or the mass within them. */
itr_status itr_map_shells(const itr_result *result, const itr_map_request *request,
                          itr_map_tracers *tracers, itr_image *image, itr_error *err);

#endif
