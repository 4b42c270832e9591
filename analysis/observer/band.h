/** What an observer records of the photons in a band, as a function of their energy at rest. */
#ifndef ITR_ANALYSIS_OBSERVER_BAND_H
#define ITR_ANALYSIS_OBSERVER_BAND_H

#include "analysis/observer/response.h"

/** `g_auto(itr_observed_band) band = {0};` */
typedef struct {
    const itr_observer *observer;
    double rest[2]; /* keV: the photons that may count */
    itr_response *response;
    double *area; /* [bin of the response], cm^2, for counts in the band's channels */
} itr_observed_band;

/** `band` holds observed energies, or those of a telescope's channels. */
itr_status itr_observed_band_open(const itr_observer *observer, const double band[2],
                                  itr_observed_band *out, itr_error *err);
void itr_observed_band_clear(itr_observed_band *band);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_observed_band, itr_observed_band_clear)

/** What one emitted photon/s adds to the observer's sum. */
double itr_observed_band_gain(const itr_observed_band *band, double rest_kev);

#endif
