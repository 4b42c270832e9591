/** Units as people write them. A kind of quantity is known by its unit in result files: "s", "K",
 *  "g/cm^3", "cm^-3", "g", "cm", "cm/s", "cm^-2", "rad", or "" for a pure number. */
#ifndef ITR_CORE_UNITS_H
#define ITR_CORE_UNITS_H

#include <iontrace/constants.h>
#include <iontrace/error.h>
#include <stdbool.h>

/** The size of `unit` in the unit `cgs`, or 0 if it is unknown. An empty one is cgs. */
double itr_unit_size(const char *cgs, const char *unit);

/** Whether `unit` is that of any quantity in an input. */
bool itr_unit_is_known(const char *unit);

/** Parse a finite number, perhaps with a unit: "1.4 Msun", "2kyr", "1%". */
itr_status itr_amount_parse(const char *text, const char *cgs, double *value, itr_error *err);

/** The same, but only 0 may lack its unit. */
bool itr_measure_parse(const char *text, const char *cgs, double *value);
itr_status itr_length_parse(const char *text, double *length_cm, itr_error *err);

#endif
