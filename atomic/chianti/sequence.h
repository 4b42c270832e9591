/** The lines of all ions, one isoelectronic sequence at a time. */
#ifndef ITR_ATOMIC_CHIANTI_SEQUENCE_H
#define ITR_ATOMIC_CHIANTI_SEQUENCE_H

#include "atomic/chianti/database.h"
#include "atomic/emission_table.h"

/** In keV, by atomic number and number of electrons. */
typedef double itr_ionization_energies[ITR_MAX_Z + 1][ITR_MAX_Z + 2];

/** Append to `yields`, which already holds the fluorescence. `table` gives cross sections, and gets
 *  the origin of each ion's lines. */
itr_status itr_chianti_add_lines(const itr_chianti *database, itr_ionization_energies ionization,
                                 itr_emission_table *table, GArray *yields, itr_error *err);

#endif
