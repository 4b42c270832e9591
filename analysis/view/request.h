/** What a map is to show, and how people type that. */
#ifndef ITR_ANALYSIS_VIEW_REQUEST_H
#define ITR_ANALYSIS_VIEW_REQUEST_H

#include <iontrace/error.h>
#include <stdbool.h>

enum { ITR_MAP_FEWEST_PIXELS = 16, ITR_MAP_MOST_PIXELS = 4096, ITR_OBLIQUE = 3 };

typedef enum { ITR_SCALE_AUTO, ITR_SCALE_LINEAR, ITR_SCALE_LOG } itr_scale_choice;

/** From the gas to the observer. */
typedef struct {
    int axis;                    /* 0 to 2 for x, y, z; ITR_OBLIQUE; or -1 if none was chosen */
    double inclination, azimuth; /* degrees from z, and from x toward y, if oblique */
} itr_direction;

/** Borrows its text. What is NaN is chosen to suit the data. */
typedef struct {
    const char *quantity; /* "di/Fe", "column/Fe/24", or a ratio: "ions/Fe/25:ions/Fe/24" */
    const char *weight;   /* of means; NULL for mass */
    const char *where;    /* a selection, or NULL */
    const char *title;    /* or NULL */
    bool project;         /* along the direction, or else slice across it */
    bool profile;         /* against the distance from the centre */
    itr_direction direction;
    double slice_at;     /* cm */
    double centre[3];    /* cm, Cartesian: the origin of the image's axes */
    double region[2][2]; /* [axis][lower, upper] of the image, in cm */
    bool half_plane;     /* do not mirror an axisymmetric run */
    double smoothing;    /* a factor on the kernels of a projection */
    double distance;     /* cm, or 0 */
    double sky[2];       /* degrees: right ascension and declination of the centre */
    int pixels;          /* along the longer side */
    itr_scale_choice scale;
    double low, high;
    bool in_series; /* of pictures that must have one size */
} itr_map_request;

/** The options of `iontrace map`. Text that was not given is NULL. */
typedef struct {
    char *quantity, *weight, *where, *title, *project, *slice, *centre, *region, *smooth, *distance,
        *sky, *scale, *range;
    int pixels;
    int profile, half;
} itr_map_options;

/** Messages put `prefix` before an option's name. The request borrows from `given`. */
itr_status itr_map_request_parse(const itr_map_options *given, const char *prefix,
                                 itr_map_request *request, itr_error *err);

#endif
