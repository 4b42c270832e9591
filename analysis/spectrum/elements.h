/** The light of all elements of a gas, in bins. */
#ifndef ITR_ANALYSIS_SPECTRUM_ELEMENTS_H
#define ITR_ANALYSIS_SPECTRUM_ELEMENTS_H

#include "analysis/emission/bins.h"
#include "analysis/emission/components.h"
#include "analysis/spectrum/motion.h"

/** Add photons/s to each component's bins, unless those are NULL. */
itr_status itr_add_elements(const itr_plasma *gas, const itr_motions *motions, itr_bins bins,
                            double *const part[ITR_COMPONENTS], itr_error *err);

#endif
