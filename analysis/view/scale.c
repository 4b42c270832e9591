#include "analysis/view/scale.h"

#include <math.h>

/* Keep rounding errors from filling the scale. */
#define LEAST_DIVERGENCE 0.1
#define LEAST_CONTRAST 1e-5

/* Where a quantity fades, only values above this share of the geometric mean get a colour. */
#define FADED 0.2

itr_span itr_span_of(const double *values, const bool *grey, size_t count,
                     itr_scale_defaults usual_scale)
{
    itr_span s = {usual_scale, INFINITY, -INFINITY, INFINITY};
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i]) || (grey && grey[i]))
            continue;
        s.least = MIN(s.least, values[i]);
        s.most = MAX(s.most, values[i]);
        if (values[i] > 0)
            s.faintest = MIN(s.faintest, values[i]);
    }
    if (s.most <= 0)
        return s;
    s.faintest = fmax(s.faintest, s.most * pow(10, -usual_scale.decades));
    double logarithms = 0, counted = 0;
    for (size_t i = 0; usual_scale.fades && i < count; i++)
        if (values[i] >= s.faintest) {
            logarithms += log(values[i]);
            counted++;
        }
    if (counted > 0)
        s.faintest = fmax(s.faintest, FADED * exp(logarithms / counted));
    return s;
}

itr_span itr_span_of_image(const itr_image *image, itr_scale_defaults usual_scale)
{
    bool profile = image->axes == 1; /* which draws grey values too */
    return itr_span_of(image->value, profile ? NULL : image->grey, itr_image_size(image),
                       usual_scale);
}

itr_span itr_span_join(itr_span one, itr_span other)
{
    return (itr_span){one.usual_scale, fmin(one.least, other.least), fmax(one.most, other.most),
                      fmin(one.faintest, other.faintest)};
}

/* Leaves the scale as it is if it can show none of the values. */
static void cover(itr_colour_scale *scale, itr_span s)
{
    if (s.least > s.most || (scale->logarithmic && s.most <= 0))
        return;
    scale->low = s.least;
    scale->high = s.most;
    if (scale->logarithmic) {
        scale->low = s.faintest;
    } else if (scale->diverging) {
        scale->high = fmax(fmax(-s.least, s.most), s.usual_scale.diverging ? LEAST_DIVERGENCE : 0);
        scale->low = -scale->high;
    }
    if (scale->high - scale->low <= LEAST_CONTRAST * fabs(scale->high)) {
        double margin = scale->high == 0 ? 1 : fabs(scale->high) / 2;
        scale->low -= margin;
        scale->high += margin;
    }
}

itr_status itr_scale_choose(itr_span span, const itr_map_request *request, itr_colour_scale *scale,
                            itr_error *err)
{
    bool forced = request->scale == ITR_SCALE_LOG, ranged = !isnan(request->low);
    if (forced && !ranged && span.most <= 0)
        return itr_fail(err, "\"%s\" has no positive value for a logarithmic scale",
                        request->quantity);
    /* A given range alone decides, so that it looks the same in every frame. */
    if (ranged)
        span = (itr_span){span.usual_scale, request->low, request->high,
                          request->low > 0 ? request->low : INFINITY};
    bool suited = request->scale == ITR_SCALE_AUTO && !span.usual_scale.linear && span.least >= 0 &&
                  span.most >= 100 * span.faintest;
    *scale = (itr_colour_scale){.low = -1, .high = 1, .logarithmic = forced || suited};
    scale->diverging =
        !scale->logarithmic && (span.usual_scale.diverging || (span.least < 0 && span.most > 0));
    cover(scale, span);
    return ITR_OK;
}

/* A curve needs no symmetry, but room at both ends. */
static void frame_curve(itr_colour_scale *scale, itr_span s)
{
    double margin = scale->logarithmic ? pow(scale->high / scale->low, 0.04)
                                       : 0.04 * (scale->high - scale->low);
    if (scale->logarithmic) {
        scale->low /= margin;
        scale->high *= margin;
    } else {
        scale->low = (scale->diverging ? fmin(s.least, -margin) : scale->low) - margin;
        scale->high = (scale->diverging ? fmax(s.most, margin) : scale->high) + margin;
    }
}

void itr_scale_fit(itr_image *image, itr_span span, const itr_map_request *request)
{
    if (!isnan(request->low)) {
        image->scale.low = request->low;
        image->scale.high = request->high;
        return;
    }
    cover(&image->scale, span);
    if (image->axes == 1)
        frame_curve(&image->scale, span);
}
