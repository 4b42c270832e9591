/** Maps and radial profiles of a result. */
#ifndef ITR_ANALYSIS_MAP_MAP_H
#define ITR_ANALYSIS_MAP_MAP_H

#include "analysis/view/scale.h"
#include "io/result_reader.h"

/** Fills a zeroed image, which the caller clears even on failure. Gives the span of its values,
 *  unless `span` is NULL. */
itr_status itr_map_make(const itr_result *result, const itr_map_request *request, itr_image *image,
                        itr_span *span, itr_error *err);

/** Map the result at `path` to a file, replacing any old one. */
itr_status itr_map_draw(const char *path, const itr_map_request *request, const char *out,
                        itr_error *err);

/** Fix whatever the request leaves open of its scale, region and slice, so that it suits all the
 *  results in `paths`. Those with nothing to show, such as frames before the first shock, leave the
 *  list; but the last must be fit to map. */
itr_status itr_map_unify(GPtrArray *paths, itr_map_request *request, itr_error *err);

#endif
