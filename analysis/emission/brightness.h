/** Each tracer's light in a band or in named lines, as quantities for maps. */
#ifndef ITR_ANALYSIS_EMISSION_BRIGHTNESS_H
#define ITR_ANALYSIS_EMISSION_BRIGHTNESS_H

#include "analysis/emission/light.h"
#include "analysis/observer/observer.h"
#include "analysis/quantity/quantity.h"
#include "plot/image.h"

bool itr_brightness_knows(const char *name);

/** As itr_quantity_observe, for "band/0.5-2", "band/6.4-7/Fe", "line/Si/Lya" or "line/O/f+i"; and
 *  for the lines in a band: "lines/6.2-6.9/Fe", "centroid/6.2-6.9/Fe" or "ew/6.2-6.9/Fe". */
itr_status itr_brightness_read(const itr_result *result, const char *name,
                               const itr_observer *observer, itr_quantity *quantity,
                               itr_error *err);

/** Tell an image of such light which processes it holds. */
void itr_brightness_describe(itr_light_kind kind, itr_image *image);

#endif
