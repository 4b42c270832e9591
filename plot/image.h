/** An image of a physical quantity, with all that is needed to label it. */
#ifndef ITR_PLOT_IMAGE_H
#define ITR_PLOT_IMAGE_H

#include "plot/colours.h"
#include "plot/units.h"

#include <glib.h>
#include <iontrace/error.h>

typedef struct {
    const char *name; /* a literal or an interned string: "R" */
    int pixels;
    double lower, upper; /* cm, at the outer edges of the pixels */
} itr_image_axis;

static inline double itr_axis_step(itr_image_axis axis)
{
    return (axis.upper - axis.lower) / axis.pixels;
}

static inline double itr_axis_centre(itr_image_axis axis, size_t pixel)
{
    return axis.lower + itr_axis_step(axis) * ((double)pixel + 0.5);
}

/** Owns its arrays, and the strings that are not literals. Text is plain UTF-8, without markup.
 *  `g_auto(itr_image) image = {0};` */
typedef struct {
    int axes;               /* 2, or 1 for a profile, whose second axis has one pixel */
    itr_image_axis axis[2]; /* rightward and upward; pixels are square */
    double *value;          /* [row][column], lowest row first; NaN where blank */
    bool *grey;             /* [row][column]: pixels to draw grey whatever their value; or NULL */
    bool abstract;          /* the axes are no lengths, and their names say what they are */
    bool in_series;         /* the layout must not depend on the pixels */
    bool binned;            /* a profile is drawn in steps */
    itr_colour_scale scale;

    char *name, *label, *units;             /* "ions/Fe/24", and the same in words */
    const char *low_meaning, *high_meaning; /* literals for the ends of the scale, or NULL */
    char *grey_meaning;
    char *title, *weight; /* or NULL; the weight of a mean, in words */
    const char *holds;    /* a literal: the processes whose light it shows, in brief; or NULL */
    char **notes;         /* the same in full, as lines that end with NULL; or NULL */
    double time;          /* s */

    const char *normal; /* a literal: the axis out of a slice or projection, or NULL */
    bool projected, oblique;
    double inclination, azimuth; /* degrees, of an oblique normal */
    double slice_at;             /* cm */
    double distance;             /* cm; 0 for an image that is not on the sky */
    double psf;                  /* cm: the FWHM of the Gaussian that blurs it, or 0 */
    double sky[2];               /* degrees: right ascension and declination of the axes' origin */
} itr_image;

void itr_image_clear(itr_image *image);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_image, itr_image_clear)

static inline size_t itr_image_size(const itr_image *image)
{
    return (size_t)image->axis[0].pixels * (size_t)image->axis[1].pixels;
}

/** The unit in which the image's lengths read best. */
itr_unit itr_image_length_unit(const itr_image *image);

/** The unit in which its axes are numbered: an angle, if the image is on the sky. */
itr_unit itr_image_axis_unit(const itr_image *image);

/** Fail unless `path` ends in .png, .pdf, .fits or .csv. */
itr_status itr_image_check_path(const char *path, itr_error *err);

/** Write the format that `path` ends in, replacing any old file. One thread at a time. */
itr_status itr_image_write(const itr_image *image, const char *path, itr_error *err);

#endif
