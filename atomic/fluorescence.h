/** K alpha and K beta after an electron has knocked a 1s electron out of an ion that has five or
 *  more. Ions with fewer have level models. */
#ifndef ITR_ATOMIC_FLUORESCENCE_H
#define ITR_ATOMIC_FLUORESCENCE_H

#include "atomic/chianti/database.h"

/** Append the lines as itr_yield. `folder` holds the three files that data/README.md names. If it
 *  is NULL, the lines are those of the built-in table. */
itr_status itr_fluorescence_add(const itr_chianti *database, const char *folder, GArray *yields,
                                itr_error *err);

#endif
