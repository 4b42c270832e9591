/** How an amount, such as the emission measure, is distributed over one quantity or two. */
#ifndef ITR_ANALYSIS_MAP_DISTRIBUTION_H
#define ITR_ANALYSIS_MAP_DISTRIBUTION_H

#include "io/result_reader.h"
#include "plot/image.h"

typedef struct {
    const char *amount; /* NULL for the emission measure */
    const char *over;   /* "A" or "A,B"; NULL for the electron temperature and the ionization age */
    const char *where;  /* a selection, or NULL */
    double dex;         /* the width of a bin */
} itr_distribution_request;

/** Fills a zeroed image with the amount in each bin, and gives the share of it that has no place
 *  on logarithmic axes. The caller clears the image even on failure. */
itr_status itr_distribution_make(const itr_result *result, const itr_distribution_request *request,
                                 itr_image *image, double *left_out, itr_error *err);

extern const itr_setting itr_distribution_options[];

/** The same from those options. If anything is left out, *remark says so; free it with g_free. */
itr_status itr_distribution_of_options(const itr_result *result, const itr_settings *options,
                                       itr_image *image, char **remark, itr_error *err);

#endif
