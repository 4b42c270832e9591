/** What tracers are made of when they are first seen. */
#ifndef ITR_REDUCERS_BURN_FUEL_H
#define ITR_REDUCERS_BURN_FUEL_H

#include "reducers/burn/history.h"

#include <iontrace/reducer.h>

typedef struct {
    const char *setting; /* that gives all tracers the same, or NULL if they have their own */
    double isotope[ITR_ISOTOPES];  /* that setting's mass fractions */
    double element[ITR_MAX_Z + 1]; /* and those outside the chain */
    itr_element_set inert;         /* the elements that may have a part outside the chain */
} itr_fuel;

itr_status itr_fuel_choose(const itr_reducer_setup *setup, itr_fuel *fuel, itr_error *err);

/** Fill in the state of a new tracer. */
void itr_fuel_load(const itr_fuel *fuel, const itr_block *block, size_t tracer,
                   itr_burn_state *state);

itr_composition_use itr_fuel_composition_use(const itr_settings *settings);

#endif
