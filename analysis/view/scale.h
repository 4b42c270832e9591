/** Colour scales that suit a map's values. */
#ifndef ITR_ANALYSIS_VIEW_SCALE_H
#define ITR_ANALYSIS_VIEW_SCALE_H

#include "analysis/quantity/quantity.h"
#include "analysis/view/request.h"
#include "plot/image.h"

/** The values that a scale has to show. Without any, the ends are infinite and crossed. */
typedef struct {
    itr_scale_defaults usual_scale;
    double least, most;
    double faintest; /* the least positive one worth a colour */
} itr_span;

/** Of the values that are neither NaN nor grey. `grey` may be NULL. */
itr_span itr_span_of(const double *values, const bool *grey, size_t count,
                     itr_scale_defaults usual_scale);
itr_span itr_span_of_image(const itr_image *image, itr_scale_defaults usual_scale);
itr_span itr_span_join(itr_span one, itr_span other);

/** Choose the kind of scale, and give it the span's range. */
itr_status itr_scale_choose(itr_span span, const itr_map_request *request, itr_colour_scale *scale,
                            itr_error *err);

/** Give the image's scale the range that was asked for, or else the span's. */
void itr_scale_fit(itr_image *image, itr_span span, const itr_map_request *request);

#endif
