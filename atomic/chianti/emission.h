/** Computing the emission table from a CHIANTI database. */
#ifndef ITR_ATOMIC_CHIANTI_EMISSION_H
#define ITR_ATOMIC_CHIANTI_EMISSION_H

#include "atomic/chianti/database.h"
#include "atomic/emission_table.h"

#define ITR_KEV_PER_WAVENUMBER 1.239841984e-7

/** Append an itr_emission_table to `bytes`. */
itr_status itr_chianti_emission(const char *folder, GByteArray *bytes, itr_error *err);

/** Append the yields of an ion that has a level model. `table` gives cross sections, and
 *  `ionization` is the ion's ionization energy in keV. */
itr_status itr_chianti_add_yields(itr_chianti_ion ion, const itr_emission_table *table,
                                  double ionization, GArray *yields, itr_error *err);

#endif
