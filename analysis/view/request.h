/** What a map is to show, and how people type that. */
#ifndef ITR_ANALYSIS_VIEW_REQUEST_H
#define ITR_ANALYSIS_VIEW_REQUEST_H

#include "analysis/observer/observer.h"
#include "analysis/view/options.h"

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
    bool over_mass;       /* a profile is against the enclosed mass instead */
    itr_direction direction;
    double slice_at;     /* cm */
    double centre[3];    /* cm, Cartesian: the origin of the image's axes */
    double region[2][2]; /* [axis][lower, upper] of the image, in cm; or in Msun if over_mass */
    bool half_plane;     /* do not mirror an axisymmetric run */
    double smoothing;    /* a factor on the kernels of a projection */
    double psf; /* cm at the source: the sigma of a Gaussian that blurs a projection; or 0 */
    itr_observer observer;
    double sky[2]; /* degrees: right ascension and declination of the centre */
    int pixels;    /* along the longer side */
    itr_scale_choice scale;
    double low, high;
    bool in_series; /* of pictures that must have one size */
} itr_map_request;

extern const itr_setting itr_map_options[];

/** Messages put `prefix` before an option's name. The request borrows from `options`. */
itr_status itr_map_request_read(const itr_settings *options, const char *prefix,
                                itr_map_request *request, itr_error *err);

/** The same for any section that has the common options, and perhaps more of a map's. */
itr_status itr_sight_read(itr_option_reader from, itr_map_request *request, itr_error *err);

#endif
