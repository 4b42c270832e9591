/** Computing the emission table from a CHIANTI database. */
#ifndef ITR_ATOMIC_CHIANTI_EMISSION_H
#define ITR_ATOMIC_CHIANTI_EMISSION_H

#include "atomic/chianti/database.h"
#include "atomic/emission_table.h"

/** Put an itr_emission_table in the empty `bytes`. `inner_shell` is as for itr_fluorescence_add. */
itr_status itr_chianti_emission(const char *folder, const char *inner_shell, GByteArray *bytes,
                                itr_error *err);

#endif
