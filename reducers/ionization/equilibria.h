/** The mean charges of equilibrium, tabulated over temperature, to compare tracers with. */
#ifndef ITR_REDUCERS_IONIZATION_EQUILIBRIA_H
#define ITR_REDUCERS_IONIZATION_EQUILIBRIA_H

#include <iontrace/solver.h>

typedef struct itr_equilibria itr_equilibria;

itr_equilibria *itr_equilibria_create(const itr_rates *rates, itr_element_set elements);
void itr_equilibria_free(itr_equilibria *equilibria);

/** di[z]: the mean charge minus that of equilibrium at the tracer's electron temperature. With the
 *  built-in rates, the table is good to about 1e-5 charges. */
void itr_equilibria_distances(const itr_equilibria *equilibria, const itr_ionization *tracer,
                              double *di);

/** temperature[z], in K and within the rate table: where equilibrium has the tracer's mean charge.
 */
void itr_equilibria_temperatures(const itr_equilibria *equilibria, const itr_ionization *tracer,
                                 float *temperature);

#endif
