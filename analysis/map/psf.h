/** Blurring a projection by a Gaussian point-spread function. Lengths are in cm. */
#ifndef ITR_ANALYSIS_MAP_PSF_H
#define ITR_ANALYSIS_MAP_PSF_H

#include "analysis/map/deposit_grid.h"

/** The grid to project onto: it holds all gas whose light reaches `image`, and is no finer than the
 *  blur needs. So time does not grow with the width of the Gaussian. */
itr_deposit_grid itr_psf_source(itr_deposit_grid image, double sigma);

/** From sums on that grid to a new array of sums on the image's. */
itr_sums *itr_psf_blur(itr_deposit_grid source, const itr_sums *sums, itr_deposit_grid image,
                       double sigma);

#endif
