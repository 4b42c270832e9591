/** What a map is to show, and how people type that. */
#ifndef ITR_ANALYSIS_VIEW_REQUEST_H
#define ITR_ANALYSIS_VIEW_REQUEST_H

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
    double distance;     /* cm, or 0 */
    double sky[2];       /* degrees: right ascension and declination of the centre */
    int pixels;          /* along the longer side */
    itr_scale_choice scale;
    double low, high;
    bool in_series; /* of pictures that must have one size */
} itr_map_request;

/** The options that maps and spectra share, for a table of settings. */
#define ITR_COMMON_OPTIONS(section)                                                                \
    ITR_TEXT_SETTING(                                                                              \
        section ".where", "", "CONDITION",                                                         \
        "Take only some tracers, as in \"electron_temperature > 1e6 and di/Fe < 0\"."),            \
        ITR_TEXT_SETTING(section ".title", "", "TEXT", "A heading.")

/** All of a map's options but its quantity, in whose place a run has a list. */
#define ITR_MAP_OPTIONS                                                                            \
    ITR_TEXT_SETTING("map.project", "", "DIRECTION",                                               \
                     "Look through the gas along x, y or z, or from an inclination to z and an "   \
                     "azimuth in degrees, as in 60 or 60,45."),                                    \
        ITR_TEXT_SETTING("map.slice", "", "DIRECTION[=PLACE]",                                     \
                         "Cut across such a direction, as in y=-0.5pc. Without a direction, a "    \
                         "map shows the simulation's plane, or in 3D the middle slice across z."), \
        ITR_FLAG_SETTING(                                                                          \
            "map.profile",                                                                         \
            "Plot against the radius: in shells, or in rings if the map is projected."),           \
        {"map.over", ITR_CHOICE, "radius", .choices = "radius|mass",                               \
         .help = "A profile's axis: the radius, or the mass coordinate, which is the mass within " \
                 "that radius."},                                                                  \
        ITR_TEXT_SETTING(                                                                          \
            "map.weight", "", "NAME",                                                              \
            "The weight of means in projections and profiles, such as em/Fe, iron's emission "     \
            "measure. Without it, the weight is the mass of the gas or of the element."),          \
        ITR_TEXT_SETTING(                                                                          \
            "map.range", "", "LOW,HIGH",                                                           \
            "The values at the ends of the colour bar, which otherwise suit each map's values."),  \
        {"map.scale", ITR_CHOICE, "auto", .choices = "auto|linear|log",                            \
         .help = "How values are spaced on the colour bar."},                                      \
        ITR_TEXT_SETTING("map.region", "", "LEFT,RIGHT,BOTTOM,TOP",                                \
                         "The map's edges, each with its unit, as in -2pc,2pc,1pc,5pc. A profile " \
                         "has two. Without them, the map holds all tracers."),                     \
        ITR_TEXT_SETTING("map.centre", "0,0,0", "X,Y,Z",                                           \
                         "The place that axes and radii are measured from."),                      \
        ITR_TEXT_SETTING("map.distance", "", "LENGTH",                                             \
                         "Number the axes in angles, as seen from this far, such as 8kpc."),       \
        ITR_TEXT_SETTING("map.sky", "", "RA,DEC",                                                  \
                         "Where the centre is on the sky, in degrees, for FITS files."),           \
        {"map.smooth", ITR_NUMBER,  "1",                                                           \
         .least = 0.1, .most = 100, .help = "A factor that smooths a projection more, or less."},  \
        ITR_FLAG_SETTING("map.half", "Do not mirror an axisymmetric run's own plane."),            \
        {"map.pixels",                                                                             \
         ITR_INTEGER,                                                                              \
         "1000",                                                                                   \
         .least = ITR_MAP_FEWEST_PIXELS,                                                           \
         .most = ITR_MAP_MOST_PIXELS,                                                              \
         .help = "Pixels along the map's longer side."},                                           \
        ITR_COMMON_OPTIONS("map")

/** map.quantity, and those. */
extern const itr_setting itr_map_options[];

/** Messages put `prefix` before an option's name. The request borrows from `options`. */
itr_status itr_map_request_read(const itr_settings *options, const char *prefix,
                                itr_map_request *request, itr_error *err);

/** The same for any section, which may have only some of a map's options. */
itr_status itr_sight_read(itr_option_reader from, itr_map_request *request, itr_error *err);

#endif
