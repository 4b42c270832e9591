/** What the closing summary says of the ionization: choices made, limits met, and whether the
 *  snapshots were frequent enough. */
#ifndef ITR_REDUCERS_IONIZATION_SUMMARY_H
#define ITR_REDUCERS_IONIZATION_SUMMARY_H

#include <iontrace/reducer.h>
#include <iontrace/solver.h>

enum { ITR_IONIZATION_TALLIES = 9 };

/** A tracer is unresolved if its mean charge may be this wrong. */
#define ITR_UNRESOLVED_CHARGES 0.5

/** How far the mean charge of iron, or else of the heaviest element, would move in the age that the
 *  tracer's jumps misplace. It cannot pass equilibrium, from which element z is di[z] away. */
double itr_cadence_error(const itr_solver_options *options, const itr_ionization *tracer,
                         const double *di);

void itr_ionization_tally(const itr_solver_options *options, const itr_ionization *tracer,
                          double cadence_error, itr_tally *tallies);

void itr_ionization_summarize(const itr_solver_options *options, const itr_settings *settings,
                              const char *backend, const itr_tally *tallies, itr_report *report);

/** Count the work done since `before`. */
void itr_ionization_tally_work(itr_solver_work before, itr_solver_work now, itr_tally *tallies);

/** Say who did it, unless `gpu_name` is NULL. */
void itr_ionization_summarize_work(const char *gpu_name, const itr_tally *tallies,
                                   itr_report *report);

#endif
