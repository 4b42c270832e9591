/** The physics of electrons that shocks leave colder than the ions, and that collisions then heat.
 *  docs/equations.md has the equations. Counts are relative, as in gas.h, and the "ratio" is that
 *  of the electrons' temperature to the gas's. */
#ifndef ITR_NEI_FAST_HEATING_H
#define ITR_NEI_FAST_HEATING_H

#include "nei/coulomb.h"

/** What the interval that ends at a sample does to the gas. */
typedef struct {
    float entropy; /* at its end: ln(T / n^(2/3)), with n the electrons/cm^3 if fully ionized */
    float heat;    /* the rise of ln(T / density^(2/3)) that is due to a shock */

    /* T_i / T_e behind that shock, were it to end before the interval or after it, and the value at
     * zero heat of the line through those two. */
    float lag_before, lag_after, lag_intercept;
} itr_heating;

/** The electrons' rise in temperature for each degree that a shock gives the gas in an interval.
 *  The rises add up to (nuclei + degree) / (nuclei lag_after + degree) of the shock's heat so far.
 *  For scalars and vectors alike. */
#define itr_heat_share(nuclei, degree, lag_before, lag_after, lag_intercept)                       \
    (((nuclei) + (degree)) * ((nuclei) * (lag_intercept) + (degree)) /                             \
     (((nuclei) * (lag_before) + (degree)) * ((nuclei) * (lag_after) + (degree))))

/** The ratio after heating that takes no time. */
static inline double itr_ratio_after_jump(double ratio, double share, double heat)
{
    return share + (ratio - share) * exp(-heat);
}

/** ln(n) as in itr_heating. */
static inline double itr_density_from_entropy(double log_temperature, double entropy)
{
    return 1.5 * (log_temperature - entropy);
}

/** d T_e / d exposure, over T - T_e (Spitzer 1962). */
static inline double itr_collision_pace(double nuclei, double degree, double coupling,
                                        double coulomb_log, double electron_temperature)
{
    return (nuclei + degree) * coupling * coulomb_log /
           (nuclei * 252.7 * electron_temperature * sqrt(electron_temperature));
}

#endif
