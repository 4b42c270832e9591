/** Sums of Gaussians of any widths along the line-of-sight speed, in several channels at once. */
#ifndef ITR_ANALYSIS_SPECTRUM_PROFILE_H
#define ITR_ANALYSIS_SPECTRUM_PROFILE_H

#include "analysis/emission/bins.h"

enum { ITR_CHANNELS = 32 };

typedef struct {
    double in[ITR_CHANNELS];
} itr_channels;

typedef struct itr_profile itr_profile;

/** For centres within `fastest` of zero, and sigmas in the given range. Speeds are over that of
 *  light. The narrowest may be widened, up to 1/4000 of the profile's whole extent. */
itr_profile *itr_profile_create(double fastest, double least_sigma, double most_sigma);
void itr_profile_free(itr_profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_profile, itr_profile_free)

/** The sigma that a Gaussian is given. */
double itr_profile_sigma(const itr_profile *profile, double sigma);

void itr_profile_add(itr_profile *profile, double centre, double sigma, const itr_channels *areas);

/** Add another that was created alike. */
void itr_profile_merge(itr_profile *profile, const itr_profile *other);

/** Call this between the last addition and the first line. */
void itr_profile_finish(itr_profile *profile);

/** Add to the bins a line that has this rest energy, and the shape of a mixture of the channels. */
void itr_profile_draw(const itr_profile *profile, const itr_channels *mixture, double energy,
                      double photons, itr_bins bins, double *sums);

#endif
