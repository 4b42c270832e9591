/** The ionization reducer's settings, and what they ask of the solver. */
#ifndef ITR_REDUCERS_IONIZATION_SETTINGS_H
#define ITR_REDUCERS_IONIZATION_SETTINGS_H

#include <iontrace/reducer.h>
#include <iontrace/solver.h>

#define ITR_USUAL_ELEMENTS "H,He,C,N,O,Ne,Mg,Si,S,Ar,Ca,Fe,Ni"
#define ITR_WITH_FLOORS "equilibrium-with-floors"

extern const itr_setting itr_ionization_settings[];

/** The settings whose `auto` depends on the input, and then NULL. */
extern const char *const itr_ionization_automatic[];

/** Replace each such `auto` by what it means for the setup's input. */
void itr_ionization_resolve(const itr_reducer_setup *setup, itr_settings *settings);

/** The caller frees *rates, which the options borrow. */
itr_status itr_ionization_options(const itr_reducer_setup *setup, itr_solver_options *options,
                                  itr_rates **rates, itr_error *err);

#endif
