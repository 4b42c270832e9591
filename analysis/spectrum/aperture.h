/** A region on the sky, from which a spectrum is taken. */
#ifndef ITR_ANALYSIS_SPECTRUM_APERTURE_H
#define ITR_ANALYSIS_SPECTRUM_APERTURE_H

#include "analysis/view/request.h"

#include <math.h>

typedef enum { ITR_WHOLE_SKY, ITR_CIRCLE, ITR_ANNULUS, ITR_BOX } itr_aperture_shape;

/** Lengths are in cm, rightward and upward from the centre of a projected map. */
typedef struct {
    itr_aperture_shape shape;
    double centre[2];
    double size[2]; /* the inner and outer radius; or a box's width and height */
    double side[2]; /* the unit vector along a box's width */
    const char *text;
} itr_aperture;

/** As they are typed. */
extern const char *const itr_aperture_names[];

/** From the options circle, annulus and box, of which at most one is given. Borrows their text. */
itr_status itr_aperture_read(itr_option_reader from, const itr_observer *observer,
                             itr_aperture *aperture, itr_error *err);

static inline bool itr_aperture_holds(const itr_aperture *aperture, double right, double up)
{
    double x = right - aperture->centre[0], y = up - aperture->centre[1];
    const double *size = aperture->size, *side = aperture->side;
    if (aperture->shape == ITR_BOX)
        return fabs(x * side[0] + y * side[1]) < size[0] / 2 &&
               fabs(y * side[0] - x * side[1]) < size[1] / 2;
    return x * x + y * y >= size[0] * size[0] && x * x + y * y < size[1] * size[1];
}

#endif
