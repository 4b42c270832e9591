/** An element's ions, summed over the gas by temperature and by speed toward the observer. */
#ifndef ITR_ANALYSIS_SPECTRUM_ION_SUMS_H
#define ITR_ANALYSIS_SPECTRUM_ION_SUMS_H

#include "analysis/emission/continuum.h"
#include "analysis/spectrum/motion.h"

/** There are this many speeds on each side of rest, which reach beyond that of light. */
enum { ITR_SPEEDS = 560 };

/** `g_auto(itr_ion_sums) sums = {0};` */
typedef struct {
    itr_population ions;
    double heat_k[2]; /* the least and the most of the ions' temperatures */
    bool moves;
    double *by_speed[2 * ITR_SPEEDS + 1]; /* measures like that of `ions`, or NULL */
} itr_ion_sums;

/** Speeds are told apart only if `motions` is given, and heat is read only if it is wanted. */
itr_status itr_ion_sums_read(const itr_plasma *gas, int z, const itr_motions *motions, bool heat,
                             itr_ion_sums *sums, itr_error *err);
void itr_ion_sums_clear(itr_ion_sums *sums);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_ion_sums, itr_ion_sums_clear)

/** Add the recombination continuum of each speed, with its Doppler shift. This uses them up. */
void itr_ion_sums_recombine(itr_ion_sums *sums, itr_passband band);

#endif
