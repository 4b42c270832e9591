/** From what flows into an ion's levels to the photons that come out. */
#ifndef ITR_ATOMIC_CHIANTI_CASCADE_H
#define ITR_ATOMIC_CHIANTI_CASCADE_H

#include "atomic/chianti/levels.h"

/** Let the levels' flows cascade, and append the lines as itr_yield, with the weak ones merged.
 *  `kinds` has a bit for each kind of level whose lines are wanted. */
void itr_cascade(itr_level_model *model, unsigned kinds, GArray *yields);

#endif
