/** Refuses an input whose numbers cannot be what they are taken for: a column that is never
 *  positive, or one without a stated unit whose values are impossible in cgs. */
#ifndef ITR_IO_PLAUSIBLE_H
#define ITR_IO_PLAUSIBLE_H

#include "io/input.h"

/** What the input is wanted for, which decides what is impossible. */
typedef enum {
    ITR_FOR_ANY_GAS, /* so only a column that is never positive is */
    ITR_FOR_A_STORE, /* which states its units, for thin gas or for gas that burns */
    ITR_FOR_THIN_GAS
} itr_input_use;

/** Collective; ranks agree on the outcome. It reads a few thousand samples of the first
 *  snapshot, and more only if those raise a doubt. Call it before the run reads, or after. */
itr_status itr_input_check_values(itr_input *input, itr_input_use use, itr_error *err);

/** Whether masses without a unit cannot be grams. Ones, and masses that mass.total scales, are mere
 *  weights. */
bool itr_masses_are_implausible(const itr_settings *settings, double largest_g);

#endif
