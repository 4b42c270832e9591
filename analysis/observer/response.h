/** A telescope's response: its area at each energy, and the channels that a photon may be counted
 *  in. The files are those of OGIP memo CAL/GEN/92-002. */
#ifndef ITR_ANALYSIS_OBSERVER_RESPONSE_H
#define ITR_ANALYSIS_OBSERVER_RESPONSE_H

#include "analysis/observer/observer.h"

#include <iontrace/error.h>

/** Consecutive channels that the photons of one energy bin reach. */
typedef struct {
    int bin, channel, count; /* the channel counts from 0 */
} itr_response_group;

/** Header keywords that a spectrum copies from its response. */
enum { ITR_TELESCOPE, ITR_INSTRUMENT, ITR_FILTER, ITR_CHANNEL_TYPE, ITR_RESPONSE_KEYS };
extern const char *const itr_response_keys[ITR_RESPONSE_KEYS];

typedef struct {
    int bins;
    double *edge; /* [bins + 1], keV, rising from above zero */
    double *area; /* [bin], cm^2; or 1 if the matrix holds the area */
    int channels;
    int first_channel;     /* the number that files give it */
    double *lower, *upper; /* [channel], keV; they rise, or for gratings fall */
    GArray *groups;        /* in order of bin */
    GArray *chances;       /* floats, for each channel of each group in turn */
    char *keyword[ITR_RESPONSE_KEYS];
} itr_response;

/** Without an RMF, the ARF's bins are the channels. *out is NULL if the observer has no telescope.
 *  The caller frees it, even on failure. */
itr_status itr_response_read(const itr_observer *observer, itr_response **out, itr_error *err);
void itr_response_free(itr_response *response);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_response, itr_response_free)

/** From photons/cm^2 in each bin to a new array of counts in each channel. */
double *itr_response_fold(const itr_response *response, const double *photons);

/** A band holds the channels whose centres are in it. */
bool itr_response_band_holds(const itr_response *response, const double band[2], int channel);

/** A new array of each bin's effective area, in cm^2, for counts in the band's channels. */
double *itr_response_band_area(const itr_response *response, const double band[2]);

/** Fail unless the band holds a channel. */
itr_status itr_response_check_band(const itr_response *response, const double band[2],
                                   itr_error *err);

#endif
