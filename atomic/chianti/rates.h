/** Rate coefficients from CHIANTI's fits: ground states, low density and Maxwellian electrons. */
#ifndef ITR_ATOMIC_CHIANTI_RATES_H
#define ITR_ATOMIC_CHIANTI_RATES_H

#include "atomic/chianti/database.h"

#include <iontrace/rates.h>

/** A table of `elements` on `grid`, from the database in `folder`. On failure *out is NULL. */
itr_status itr_chianti_rates(const char *folder, itr_element_set elements, itr_rate_grid grid,
                             itr_rates **out, itr_error *err);

/** One rate coefficient at rising temperatures. */
typedef struct {
    int nodes;
    const double *t_k;
    double *cm3_s;
} itr_rate_curve;

/** Add to the curve the rate at which `ion` loses an electron, or gains one. */
itr_status itr_chianti_add_ionization(itr_chianti_ion ion, itr_rate_curve curve, itr_error *err);
itr_status itr_chianti_add_recombination(itr_chianti_ion ion, itr_rate_curve curve, itr_error *err);

/** Add the rate at which an ion loses an electron of the deepest shell in its fit, without the
 *  factor exp(-threshold / kT). The threshold is 0 if the fit has only one shell. */
itr_status itr_chianti_add_inner_ionization(itr_chianti_ion ion, itr_rate_curve curve,
                                            double *threshold_ev, itr_error *err);

enum { ITR_MOST_RESONANCES = 32 };

/** Dielectronic recombination is the sum of weight T^-1.5 exp(-energy_k / T), in cm^3/s. Some
 *  weights are negative. */
typedef struct {
    int count;
    double energy_k[ITR_MOST_RESONANCES], weight[ITR_MOST_RESONANCES];
} itr_resonances;

itr_status itr_chianti_read_resonances(itr_chianti_ion ion, itr_resonances *fit, itr_error *err);

#endif
