/** Quantities that are computed from a result's datasets. A new one is a function and a line in
 *  the table of derived.c; maps, profiles, weights and selections then all take it. */
#ifndef ITR_ANALYSIS_QUANTITY_DERIVED_H
#define ITR_ANALYSIS_QUANTITY_DERIVED_H

#include "analysis/quantity/quantity.h"

#include <iontrace/elements.h>

bool itr_derived_knows(const char *name);

/** As itr_quantity_read, for a name that is known. */
itr_status itr_derived_read(const itr_result *result, const char *name, itr_quantity *quantity,
                            itr_error *err);

/** Append the names, for a message. */
void itr_derived_list(GString *text);

/** An element's share of each tracer's mass, as a new array: the tracer's own, or the run's. */
itr_status itr_mass_fraction_read(const itr_result *result, int z, double **values, itr_error *err);

/** Fill a zeroed array by atomic number with the run's mass fractions, unless tracers have their
 *  own. */
itr_status itr_common_composition_read(const itr_result *result, double *mass_fraction,
                                       itr_error *err);

#endif
