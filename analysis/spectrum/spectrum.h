/** The X-ray spectrum of a result. */
#ifndef ITR_ANALYSIS_SPECTRUM_SPECTRUM_H
#define ITR_ANALYSIS_SPECTRUM_SPECTRUM_H

#include "analysis/emission/bins.h"
#include "analysis/emission/components.h"
#include "analysis/view/request.h"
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
    itr_map_request sight;    /* its selection, region, direction and title */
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
    double *total, *part[ITR_COMPONENTS]; /* photons/s in each bin; a part is NULL if unwanted */
    double photons, erg;                  /* a second, in all bins */
    char *title;                          /* or NULL */
    GPtrArray *notes; /* lines of text: what it was made from, what it holds, and what it lacks */
    char *lacks;      /* the last of those in brief */
} itr_spectrum;

/** Fills a zeroed spectrum, which the caller clears even on failure. */
itr_status itr_spectrum_make(const itr_result *result, const itr_spectrum_request *request,
                             itr_spectrum *spectrum, itr_error *err);
void itr_spectrum_clear(itr_spectrum *spectrum);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_spectrum, itr_spectrum_clear)

/** The plot of a spectrum that has photons. */
itr_chart *itr_spectrum_chart(const itr_spectrum *spectrum);

/** Fail unless the name's ending is that of a plot, a table model or text. */
itr_status itr_spectrum_check_path(const char *path, itr_error *err);

/** Write the format that `path` ends in, replacing any old file. */
itr_status itr_spectrum_write(const itr_spectrum *spectrum, const char *path, itr_error *err);

/** Write an additive table model for XSPEC. */
itr_status itr_table_model_write(const itr_spectrum *spectrum, const char *path, itr_error *err);

#endif
