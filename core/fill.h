/** Fill values: what an array of fixed size holds where a tracer has no sample. They are told by
 *  the number as it is stored, before any unit is applied. */
#ifndef ITR_CORE_FILL_H
#define ITR_CORE_FILL_H

#include <math.h>
#include <stdbool.h>

/** True for nearly all data and for no fill value, without a branch. */
static inline bool itr_is_ordinary(double stored)
{
    return (stored > 0) & (stored < 1e20) & (stored != 9999) & (stored != 99999) &
           (stored != 999999);
}

/** NaN, a row of nines, a size of 1e20 and more, or a short whole number up to 0, which is not what
 *  interpolation leaves. A tracer is absent where all its temperatures and densities are such. */
static inline bool itr_is_fill(double stored)
{
    return !itr_is_ordinary(fabs(stored)) ||
           (stored < 0 && stored > -1e5 && stored == rint(stored));
}

/** The fill values that cannot be data even if a tracer's other fields are: -999, -9999, -99999
 *  and netCDF's 9.97e36. */
static inline bool itr_is_never_data(double stored)
{
    return (stored == -999) | (stored == -9999) | (stored == -99999) |
           ((stored > 9.9e36) & (stored < 1e37));
}

#endif
