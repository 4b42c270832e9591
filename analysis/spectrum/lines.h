/** An element's lines, broadened by the motions of the tracers that emit each. */
#ifndef ITR_ANALYSIS_SPECTRUM_LINES_H
#define ITR_ANALYSIS_SPECTRUM_LINES_H

#include "analysis/emission/continuum.h"
#include "analysis/spectrum/motion.h"

/** Only ions with fewer electrons than this lead to lines. */
enum { ITR_DRIVERS = 4 };

/** An emitter's ions in a gram of gas, by their number of electrons. */
typedef struct {
    double per_gram[ITR_DRIVERS];
} itr_drivers;

/** Add photons/s to the bins. `drivers` are by emitter, and `ions` are their sums. */
void itr_add_lines(itr_population ions, const itr_plasma *gas, const itr_drivers *drivers,
                   const itr_motions *motions, itr_bins bins, double *sums);

#endif
