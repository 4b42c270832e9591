/** Where a frame's tracers lie in the map that a request describes. A place is [right, up] in cm.
 */
#ifndef ITR_DASHBOARD_PLACES_H
#define ITR_DASHBOARD_PLACES_H

#include "dashboard/http_request.h"
#include "plot/image.h"

/** The row of the tracer nearest to the arguments "right", "up" and "depth". With a "mark", it is
 *  the nearest marked one at any depth; without a depth, the nearest to that line of sight. */
itr_status itr_find_nearest(const itr_http_request *http, const itr_result *result, size_t *row,
                            itr_error *err);

/** A list of a tracer's places. A ring or a shell has two, and a tracer that has left has none. */
json_t *itr_places_of(const itr_http_request *http, const itr_result *result, size_t row);

/** Append the places of the marked tracers within an image, at any depth. Of those that would cover
 *  each other, one is given. */
itr_status itr_list_marks(const itr_http_request *http, const itr_result *result,
                          const itr_image *image, json_t *marks, itr_error *err);

#endif
