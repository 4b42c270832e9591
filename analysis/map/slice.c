#include "analysis/map/interpolate.h"
#include "analysis/map/methods.h"
#include "analysis/view/view.h"

#include <math.h>

/* On a logarithmic scale it is the logarithm that should vary smoothly between tracers. asinh is
 * the logarithm above the scale's lower end, and unlike it takes zeros. */
static void fill_pixels(itr_map_tracers *tracers, bool mirrored, itr_image *image)
{
    itr_colour_scale scale = image->scale;
    double knee = scale.low / 10, least = INFINITY, most = -INFINITY;
    for (size_t t = 0; t < tracers->count; t++) {
        least = MIN(least, tracers->value[t]);
        most = MAX(most, tracers->value[t]);
        if (scale.logarithmic)
            tracers->value[t] = asinh(tracers->value[t] / knee);
    }
    itr_interpolate(tracers, mirrored, image);
    for (size_t p = 0; p < itr_image_size(image); p++) {
        double value = scale.logarithmic ? knee * sinh(image->value[p]) : image->value[p];
        image->value[p] = CLAMP(value, least, most); /* against rounding; keeps NaN */
    }
}

static void blank_outside_domain(const itr_view *view, itr_image *image)
{
    const itr_geometry *domain = view->coordinates.geometry;
    for (size_t p = 0; domain->has_domain && p < itr_image_size(image); p++) {
        double place[3], native[3];
        itr_view_place(view, image, p, place);
        for (int c = 0; c < 3; c++)
            place[c] += view->request->centre[c];
        itr_from_cartesian(&view->coordinates, place, native);
        for (int c = 0; c < view->dimensions; c++)
            if (native[c] < domain->lower[c] || native[c] > domain->upper[c])
                image->value[p] = NAN;
        if (image->grey && isnan(image->value[p]))
            image->grey[p] = false;
    }
}

static itr_status place_slice(const itr_view *view, itr_extent box, itr_image *image,
                              itr_error *err)
{
    double at = view->request->slice_at;
    double lower = box.lower[2], upper = box.upper[2], middle = (lower + upper) / 2;
    if (at < lower || at > upper) {
        itr_unit unit = itr_length_unit(fmax(-lower, upper));
        return itr_fail(err, "the slice at %s = %g %s misses the tracers, from %.3g to %.3g %s",
                        image->normal, at / unit.size, unit.name, lower / unit.size,
                        upper / unit.size, unit.name);
    }
    /* Tracers around the origin are only nearly centred on it. */
    image->slice_at = !isnan(at) ? at : fabs(middle) < 0.05 * (upper - lower) ? 0 : middle;
    return ITR_OK;
}

/* Where the tracers have as many dimensions as the view. */
static itr_status cut(const itr_result *result, const itr_map_request *request,
                      itr_map_tracers *tracers, itr_image *image, itr_error *err)
{
    itr_view view;
    ITR_TRY(itr_view_open(result, request, tracers->axes, true, &view, err));
    itr_view_turn(&view, tracers);
    itr_extent box = itr_view_extent(&view, tracers, NULL);
    itr_view_pad(&view, tracers->count, &box);
    /* A ring far from the axis would only shrink. */
    bool mirrored = view.coordinates.shape == ITR_RING && !request->half_plane &&
                    (box.lower[0] < box.upper[0] / 2 || request->region[0][0] < 0);
    if (mirrored)
        box.lower[0] = -box.upper[0];
    ITR_TRY(itr_view_frame(&view, box, image, err));
    if (tracers->axes == 3) {
        ITR_TRY(place_slice(&view, box, image, err));
        for (size_t t = 0; t < tracers->count; t++)
            tracers->position[2][t] -= image->slice_at;
    }
    fill_pixels(tracers, mirrored, image);
    blank_outside_domain(&view, image);
    return ITR_OK;
}

/* The pixel of a plane or line that holds a place, or -1. */
static ptrdiff_t pixel_at(const itr_image *plane, const double place[3])
{
    double radius = hypot(place[ITR_X], place[ITR_Y]);
    double at[] = {plane->axes == 1 ? hypot(radius, place[ITR_Z]) : radius, place[ITR_Z]};
    ptrdiff_t pixel = 0;
    for (int a = plane->axes == 1 ? 0 : 1; a >= 0; a--) {
        itr_image_axis axis = plane->axis[a];
        double along = (at[a] - axis.lower) / itr_axis_step(axis);
        if (along < 0 || along >= axis.pixels)
            return -1;
        pixel = pixel * axis.pixels + (ptrdiff_t)along;
    }
    return pixel;
}

/* Rings and shells are mapped as they are, and the slice looks its pixels up there. */
static itr_status cut_revolved(const itr_result *result, const itr_map_request *request,
                               itr_map_tracers *tracers, itr_image *image, itr_error *err)
{
    itr_view view;
    ITR_TRY(itr_view_open(result, request, tracers->axes, false, &view, err));
    itr_map_request own = *request;
    own.direction.axis = ITR_NO_AXIS;
    own.half_plane = true;
    own.region[0][0] = NAN;
    own.pixels = tracers->axes == 1 ? 16 * request->pixels : MAX(2 * request->pixels, 1000);
    g_auto(itr_image) plane = {.scale = image->scale};
    ITR_TRY(cut(result, &own, tracers, &plane, err));

    itr_extent box = itr_view_extent(&view, tracers, NULL);
    itr_view_pad(&view, tracers->count, &box);
    ITR_TRY(itr_view_frame(&view, box, image, err));
    ITR_TRY(place_slice(&view, box, image, err));
    image->value = g_new(double, itr_image_size(image));
    image->grey = plane.grey ? g_new(bool, itr_image_size(image)) : NULL;
    for (size_t p = 0; p < itr_image_size(image); p++) {
        double place[3];
        itr_view_place(&view, image, p, place);
        ptrdiff_t source = pixel_at(&plane, place);
        image->value[p] = source < 0 ? NAN : plane.value[source];
        if (image->grey)
            image->grey[p] = source >= 0 && plane.grey[source];
    }
    return ITR_OK;
}

itr_status itr_map_slice(const itr_result *result, const itr_map_request *request,
                         itr_map_tracers *tracers, itr_image *image, itr_error *err)
{
    bool revolved = tracers->axes < 3 && request->direction.axis != ITR_NO_AXIS;
    ITR_TRY((revolved ? cut_revolved : cut)(result, request, tracers, image, err));
    /* Only DI has values beneath its grey. */
    bool stood_in = image->grey && (!image->low_meaning || request->where || tracers->lacking);
    for (size_t p = 0; stood_in && p < itr_image_size(image); p++)
        if (image->grey[p])
            image->value[p] = NAN;
    return ITR_OK;
}
