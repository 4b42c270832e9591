/** Ionization temperatures: where an element's mean charge would be that of equilibrium. */
#ifndef ITR_REDUCERS_IONIZATION_IONIZATION_TEMPERATURE_H
#define ITR_REDUCERS_IONIZATION_IONIZATION_TEMPERATURE_H

#include <iontrace/rates.h>

typedef struct itr_ionization_temperature itr_ionization_temperature;

/** Free it with g_free. */
itr_ionization_temperature *itr_ionization_temperature_new(const itr_rates *rates, int z);

/** In K, and within the rate table. */
float itr_ionization_temperature_read(const itr_ionization_temperature *inverse,
                                      double mean_charge);

#endif
