/** Sums of Gaussians of any widths along the line-of-sight speed, in many channels at once. Speeds
 *  are over that of light. */
#ifndef ITR_ANALYSIS_SPECTRUM_PROFILE_H
#define ITR_ANALYSIS_SPECTRUM_PROFILE_H

#include "analysis/emission/bins.h"
#include "analysis/spectrum/ring.h"

/** Adjacent channels, and a number for each. */
typedef struct {
    int first, count;
    const double *value;
} itr_channel_values;

/** Channels are added fastest in whole groups of this many. A profile's last group is filled up
 *  with empty ones. */
enum { ITR_PROFILE_LANES = 8 };

typedef struct itr_profile itr_profile;

/** For centres within `fastest` of zero, and sigmas in the given range. The narrowest may be
 *  widened, up to 1/4000 of the profile's whole extent. */
itr_profile *itr_profile_create(int channels, double fastest, double least_sigma,
                                double most_sigma);
void itr_profile_free(itr_profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_profile, itr_profile_free)

/** The sigma that a Gaussian is given. */
double itr_profile_sigma(const itr_profile *profile, double sigma);

/** Share the areas evenly among Gaussians at these centres. */
void itr_profile_add(itr_profile *profile, const double *centres, int count, double sigma,
                     itr_channel_values areas);

/** Give the areas the profile of a ring, whose sigma is one from itr_profile_sigma. */
void itr_profile_add_ring(itr_profile *profile, itr_ring ring, itr_channel_values areas);

/** Call this between the last addition and the first shape. */
void itr_profile_finish(itr_profile *profile);

/** Choose the channels that the next shapes are made of. */
void itr_profile_select(itr_profile *profile, int first, int count);

/** Give the next lines the shape of a mixture of the chosen channels. */
void itr_profile_mix(itr_profile *profile, const double *mixture);

/** Add to the bins a line that has this rest energy. */
void itr_profile_draw(const itr_profile *profile, double energy, double photons, itr_bins bins,
                      double *sums);

#endif
