/** One result's map minus another's. */
#ifndef ITR_ANALYSIS_MAP_DIFFERENCE_H
#define ITR_ANALYSIS_MAP_DIFFERENCE_H

#include "analysis/map/map.h"

/** Fills a zeroed image, which the caller clears even on failure. The request's range is that of
 *  the difference. Fails for results of unlike geometries. */
itr_status itr_map_subtract(const itr_result *result, const itr_result *reference,
                            const itr_map_request *request, itr_image *image, itr_error *err);

#endif
