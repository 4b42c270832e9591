/** What lies between the gas and an observer's data: distance, redshift, absorption, telescope. */
#ifndef ITR_ANALYSIS_OBSERVER_OBSERVER_H
#define ITR_ANALYSIS_OBSERVER_OBSERVER_H

#include <glib.h>
#include <stdbool.h>

#define ITR_ARCSEC (G_PI / 648e3) /* radians */
#define ITR_FWHM_PER_SIGMA 2.3548200450309493

/** One that is zeroed counts the photons that the gas emits. */
typedef struct {
    double distance; /* cm, the luminosity distance; or 0 */
    double redshift;
    double column;         /* cm^-2, of absorbing hydrogen near the observer */
    bool in_energy;        /* sums erg, not photons */
    const char *arf, *rmf; /* files, as interned strings; or NULL */
    double resolution;     /* keV: the FWHM of a Gaussian that stands in for an RMF; or 0 */
    double exposure;       /* s, or 0 */
    bool noisy;
    guint32 seed;
} itr_observer;

static inline bool itr_observer_has_telescope(const itr_observer *observer)
{
    return observer->arf || observer->rmf;
}

/** The length at the source that spans one radian, in cm; or 0 without a distance. */
double itr_angular_distance(const itr_observer *observer);

/** What one emitted photon/s adds to the observer's sum, if it arrives with this energy. A
 *  telescope's area is not included. */
double itr_observer_gain(const itr_observer *observer, double kev);

/** Those of the sum, such as "photon/s/cm^2" or "count/s"; and of the sum for each unit of area at
 *  the source, or on the sky if there is a distance. They are literals. */
const char *itr_observer_units(const itr_observer *observer);
const char *itr_observer_surface_units(const itr_observer *observer);

/** Append lines of text that say what was applied. */
void itr_observer_describe(const itr_observer *observer, GPtrArray *notes);

/** Replace expected counts by a draw from Poisson's distribution, if the observer asks for noise.
 */
void itr_observer_add_noise(const itr_observer *observer, double *counts, size_t size);

#endif
