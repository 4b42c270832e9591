/** An element's ions, summed over the gas by temperature and by speed toward the observer. */
#ifndef ITR_ANALYSIS_SPECTRUM_CENSUS_H
#define ITR_ANALYSIS_SPECTRUM_CENSUS_H

#include "analysis/emission/continuum.h"
#include "analysis/spectrum/motion.h"

/** There are this many speeds on each side of rest, which reach beyond that of light. */
enum { ITR_SPEEDS = 560 };

/** `g_auto(itr_census) census = {0};` */
typedef struct {
    itr_population ions;
    double heat_k[2]; /* the least and the most of the ions' temperatures */
    bool moves;
    double *by_speed[2 * ITR_SPEEDS + 1]; /* measures like that of `ions`, or NULL */
} itr_census;

/** Speeds are told apart only if `motions` is given, and heat is read only if it is wanted. */
itr_status itr_census_take(const itr_plasma *gas, int z, const itr_motions *motions, bool heat,
                           itr_census *census, itr_error *err);
void itr_census_clear(itr_census *census);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_census, itr_census_clear)

/** Add the recombination continuum of each speed, with its Doppler shift. This uses them up. */
void itr_census_recombine(itr_census *census, itr_passband band);

#endif
