/** Level models for ions that have none, from another ion with as many electrons. */
#ifndef ITR_ATOMIC_CHIANTI_SCALING_H
#define ITR_ATOMIC_CHIANTI_SCALING_H

#include "atomic/chianti/levels.h"

/** Fill a zeroed model for element z, which has this ionization energy, and K-shell lines at
 *  `k_ratio` times the donor's energies. Only excitations flow into its levels. */
void itr_level_model_scale(const itr_level_model *donor, int z, double ionization, double k_ratio,
                           itr_level_model *model);

#endif
