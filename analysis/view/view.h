/** Where a map looks: from the simulation's coordinates to the axes of an image. */
#ifndef ITR_ANALYSIS_VIEW_VIEW_H
#define ITR_ANALYSIS_VIEW_VIEW_H

#include "analysis/view/tracers.h"
#include "io/coordinates.h"

/** The multiples of this, less their whole parts, spread evenly from 0 to 1. That staggers the
 *  points that rings and shells are cut into. */
#define ITR_GOLDEN 0.6180339887498949

typedef struct {
    const itr_map_request *request;
    itr_coordinates coordinates;
    int dimensions;     /* of what is seen: 3 once rings or shells are revolved */
    double basis[3][3]; /* the directions right, up and out of the image */
    int axis[3];        /* the Cartesian axes that they are, or ITR_NO_AXIS */
} itr_view;

/** In cm, right, up and out of the image. */
typedef struct {
    double lower[3], upper[3];
} itr_extent;

/** Look along the request's direction; or, if `native`, at the simulation's own plane or line. */
itr_status itr_view_open(const itr_result *result, const itr_map_request *request, int dimensions,
                         bool native, itr_view *view, itr_error *err);

/** Turn positions into cm from the centre along the image's axes. Rings and shells keep their
 *  radius and z, which no direction changes. */
void itr_view_turn(const itr_view *view, itr_map_tracers *tracers);

/** The unit vector from the gas to the observer. */
void itr_view_toward(const itr_view *view, double toward[3]);

/** The Cartesian velocity of a tracer that has not been turned. */
void itr_view_velocity(const itr_view *view, const itr_map_tracers *places,
                       const itr_map_tracers *velocities, size_t tracer, double velocity[3]);

/** What turned tracers fill, if each reaches `radii` further, which may be NULL. */
itr_extent itr_view_extent(const itr_view *view, const itr_map_tracers *tracers,
                           const float *radii);

/** Leave room around the tracers, but none outside the domain. */
void itr_view_pad(const itr_view *view, size_t tracers, itr_extent *box);

/** Give the image its axes: the region that was asked for, or else `box`. */
itr_status itr_view_frame(const itr_view *view, itr_extent box, itr_image *image, itr_error *err);

/** Check the request's region against `box`, and put it in its place. */
itr_status itr_view_zoom(const itr_view *view, int axes, itr_extent *box, itr_error *err);

/** Tell the image from where it is seen. */
void itr_view_describe(const itr_view *view, itr_image *image);

/** A pixel's Cartesian place, from the centre. */
void itr_view_place(const itr_view *view, const itr_image *image, size_t pixel, double place[3]);

#endif
