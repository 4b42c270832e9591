/** An element's lines, broadened by the heat and the motions of the ions that emit each. */
#ifndef ITR_ANALYSIS_SPECTRUM_LINES_H
#define ITR_ANALYSIS_SPECTRUM_LINES_H

#include "analysis/emission/continuum.h"
#include "analysis/spectrum/motion.h"

/** Add photons/s to the bins. `ions` are the sums over the gas, and `heat_k` holds the least and
 *  the most of their temperatures. */
itr_status itr_add_lines(const itr_plasma *gas, const itr_motions *motions, itr_population ions,
                         const double heat_k[2], itr_bins bins, double *sums, itr_error *err);

#endif
