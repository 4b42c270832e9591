/** The ways into an ion's levels that its own files do not list. */
#ifndef ITR_ATOMIC_CHIANTI_CAPTURE_H
#define ITR_ATOMIC_CHIANTI_CAPTURE_H

#include "atomic/chianti/levels.h"

/** Complete the radiative captures. `table` gives cross sections. */
void itr_add_radiative_capture(const itr_emission_table *table, itr_level_model *model);

/** Add dielectronic captures, after the radiative ones. `unlisted` gets the share of the next ion's
 *  dielectronic recombination that passes through no level of this model. */
itr_status itr_add_dielectronic_capture(const itr_chianti *database, itr_level_model *model,
                                        double unlisted[ITR_YIELD_NODES], itr_error *err);

/** Add the satellites of that share of this ion's own dielectronic recombination. */
itr_status itr_add_unresolved_satellites(const itr_chianti *database, itr_level_model *model,
                                         const double unlisted[ITR_YIELD_NODES], itr_error *err);

/** Add the levels in which Li-, Be- and Na-like ions are left when they lose an inner electron. */
itr_status itr_add_inner_ionization(const itr_chianti *database, itr_level_model *model,
                                    double parent_ionization, itr_error *err);

#endif
