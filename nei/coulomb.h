/** The energy balance of electrons and ions; docs/equations.md derives it. Of the gas temperature
 *  T, the part f is shared by all particles alike. The rest is shock heat, of which the electrons
 *  hold the share phi. Counts are relative, as in gas.h, so `degree / nuclei` is x_e.
 *
 *      d phi / d exposure = rate [degree (1 - phi) / nuclei - phi]
 *                           + (share - phi) / (1 - f) max(0, -d ln f / d exposure)
 *
 *  The macros serve scalars and vectors alike. */
#ifndef ITR_NEI_COULOMB_H
#define ITR_NEI_COULOMB_H

#include <math.h>

/** T_e / T and T_i / T, where `rest` is f and `heat` is 1 - f. */
#define itr_electron_ratio(nuclei, degree, rest, heat, phi)                                        \
    ((rest) + (heat) * (phi) * (1 + (nuclei)) / (degree))
#define itr_ion_ratio(nuclei, rest, heat, phi)                                                     \
    ((rest) + (heat) * (1 - (phi)) * (1 + (nuclei)) / (nuclei))

/** The electrons' share of heat that raises T_i by `lag` times as much as T_e. */
#define itr_shock_share(nuclei, degree, lag) ((degree) / ((degree) + (nuclei) * (lag)))

/** phi after heating that takes no time. */
static inline double itr_share_after_jump(double phi, double share, double log_rest_before,
                                          double log_rest)
{
    if (!(log_rest < log_rest_before))
        return phi;
    double old_heat = exp(log_rest - log_rest_before) * expm1(log_rest_before) / expm1(log_rest);
    return share + (phi - share) * old_heat;
}

/* Electrons reach the ions' temperature in the time ITR_SPITZER T_e^1.5 / (n ln L), with n the sum
 * of n q^2 / A over the ions (Spitzer 1962). In s cm^-3 K^-1.5. */
#define ITR_SPITZER 252.7
#define ITR_LOG_KELVIN_PER_EV 9.35914980

/** The Coulomb logarithm (NRL Plasma Formulary), from natural logarithms of cgs values. */
static inline double itr_coulomb_log(double log_electron_density, double log_electron_temperature)
{
    double value = 24 - log_electron_density / 2 + log_electron_temperature - ITR_LOG_KELVIN_PER_EV;
    return value > 1 ? value : 1;
}

/** The `rate` above: d T_e / d exposure, over T_i - T_e. */
static inline double itr_collision_rate(double coupling, double coulomb_log,
                                        double electron_temperature)
{
    return coupling * coulomb_log /
           (ITR_SPITZER * electron_temperature * sqrt(electron_temperature));
}

#endif
