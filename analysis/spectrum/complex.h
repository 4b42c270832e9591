/** A line complex, such as iron K: the lines in a band, measured as papers on remnants do. */
#ifndef ITR_ANALYSIS_SPECTRUM_COMPLEX_H
#define ITR_ANALYSIS_SPECTRUM_COMPLEX_H

#include "analysis/spectrum/spectrum.h"

/** The strength is in the observer's units. The others are in eV: the mean of the photons'
 *  energies, their standard deviation, and the strength over the band's mean continuum. */
enum { ITR_STRENGTH, ITR_CENTROID, ITR_WIDTH, ITR_EQUIVALENT_WIDTH, ITR_COMPLEX_MEASURES };

typedef struct {
    double time;                        /* s */
    double value[ITR_COMPLEX_MEASURES]; /* NaN where the light that it needs is absent */
    const char *caveat;                 /* a literal, or NULL */
} itr_complex;

extern const itr_setting itr_complex_options[];

/** As itr_spectrum_request_read, from those options. */
itr_status itr_complex_request_read(const itr_settings *options, const char *prefix,
                                    itr_spectrum_request *request, itr_error *err);

/** The lines are those of the request's elements, and the continuum is that of all. */
itr_status itr_complex_measure(const itr_result *result, const itr_spectrum_request *request,
                               itr_complex *found, itr_error *err);

/** A measure's name and units, which are literals. */
const char *itr_complex_name(const itr_observer *observer, int measure);
const char *itr_complex_units(const itr_observer *observer, int measure);

/** Fail unless `path` ends in .csv, .png or .pdf. */
itr_status itr_complex_check_path(const char *path, itr_error *err);

/** Write a table or a plot of measurements in order of time, replacing any old file. */
itr_status itr_complex_write(const itr_complex *series, size_t count,
                             const itr_spectrum_request *request, const char *path, itr_error *err);

#endif
