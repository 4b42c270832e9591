/** The X-ray spectrum of a result. */
#ifndef ITR_ANALYSIS_SPECTRUM_SPECTRUM_H
#define ITR_ANALYSIS_SPECTRUM_SPECTRUM_H

#include "analysis/emission/bins.h"
#include "analysis/emission/components.h"
#include "analysis/observer/pha.h"
#include "analysis/spectrum/aperture.h"
#include "io/result_reader.h"
#include "plot/chart.h"

#include <iontrace/elements.h>

/** Borrows its text. */
typedef struct {
    double band[2]; /* keV */
    int bins;
    bool log_bins;
    const double *edges; /* [bins + 1], rising across the band; or NULL for even ones */
    bool wanted[ITR_COMPONENTS];
    itr_element_set elements; /* 0 for all */
    itr_map_request sight;    /* its selection, region, direction, observer and title */
    itr_aperture aperture;
    const char *observed; /* a PHA file, or NULL */
} itr_spectrum_request;

/** Such a band is plotted on a logarithmic axis. */
static inline bool itr_band_is_wide(double low, double high)
{
    return high > 5 * low;
}

extern const itr_setting itr_spectrum_options[];

/** Messages put `prefix` before an option's name. The request borrows from `options`. */
itr_status itr_spectrum_request_read(const itr_settings *options, const char *prefix,
                                     itr_spectrum_request *request, itr_error *err);

/** `g_auto(itr_spectrum) spectrum = {0};` */
typedef struct {
    itr_bins bins;
    double *total, *part[ITR_COMPONENTS]; /* in each bin; a part is NULL if unwanted */
    const char *units;                    /* of those: a literal, such as "photon/s" */
    double photons, erg;                  /* in all bins, a second, and per cm^2 at a distance */
    char *title;                          /* or NULL */
    GPtrArray *notes; /* lines of text: what it was made from, what it holds, and what it lacks */
    char *lacks;      /* the last of those in brief, or NULL */
    itr_observer observer;

    /* With a telescope, bins are the band's channels, `photons` are counts and `erg` is 0. Only the
     * total has any noise. Without one, these are zero. */
    itr_response *response;
    int *channel;   /* [bin], from 0 */
    double *counts; /* [channel of the response], in the exposure, or else in 1 s */
    itr_pha observed;
} itr_spectrum;

/** Fills a zeroed spectrum, which the caller clears even on failure. */
itr_status itr_spectrum_make(const itr_result *result, const itr_spectrum_request *request,
                             itr_spectrum *spectrum, itr_error *err);

/** Its first step: the photons/s that the gas emits, whatever the observer. */
itr_status itr_spectrum_emit(const itr_result *result, const itr_spectrum_request *request,
                             itr_spectrum *spectrum, itr_error *err);

/** The bins that a request asks for. The caller frees their edges with g_free. */
itr_status itr_spectrum_bins(const itr_spectrum_request *request, itr_bins *bins, itr_error *err);

void itr_spectrum_clear(itr_spectrum *spectrum);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_spectrum, itr_spectrum_clear)

/** The plot of a spectrum that has photons. */
itr_chart *itr_spectrum_chart(const itr_spectrum *spectrum);

/** Fail unless the name's ending is that of a format that suits the request. */
itr_status itr_spectrum_check_path(const itr_spectrum_request *request, const char *path,
                                   itr_error *err);

/** The units of a spectrum's values in words, such as "photons/s". Free them with g_free. */
char *itr_spectrum_units(const char *units);

/** Write the format that `path` ends in, replacing any old file. */
itr_status itr_spectrum_write(const itr_spectrum *spectrum, const char *path, itr_error *err);

/** Write an additive table model for XSPEC. */
itr_status itr_table_model_write(const itr_spectrum *spectrum, const char *path, itr_error *err);

#endif
