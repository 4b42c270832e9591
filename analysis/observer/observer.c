#include "analysis/observer/observer.h"

#include "analysis/observer/absorption.h"

#include <iontrace/constants.h>
#include <math.h>

double itr_angular_distance(const itr_observer *observer)
{
    return observer->distance / pow(1 + observer->redshift, 2);
}

/* The luminosity distance is defined by the flux of energy, and each photon carries 1 + z times
 * less of that than it left with. */
double itr_observer_gain(const itr_observer *observer, double kev)
{
    double gain = itr_transmission(kev, observer->column);
    if (observer->distance > 0)
        gain *= (1 + observer->redshift) / (4 * G_PI * observer->distance * observer->distance);
    return observer->in_energy ? gain * kev * ITR_ERG_PER_KEV : gain;
}

static const char *const *units_of(const itr_observer *observer)
{
    static const char *const counts[] = {"count/s", "count/s/arcsec^2"};
    static const char *const light[2][2][2] = {
        {{"photon/s", "photon/s/cm^2"}, {"photon/s/cm^2", "photon/s/cm^2/arcsec^2"}},
        {{"erg/s", "erg/s/cm^2"}, {"erg/s/cm^2", "erg/s/cm^2/arcsec^2"}}};
    return itr_observer_has_telescope(observer)
               ? counts
               : light[observer->in_energy][observer->distance > 0];
}

const char *itr_observer_units(const itr_observer *observer)
{
    return units_of(observer)[0];
}

const char *itr_observer_surface_units(const itr_observer *observer)
{
    return units_of(observer)[1];
}

void itr_observer_describe(const itr_observer *observer, GPtrArray *notes)
{
    const struct {
        const char *name, *after;
        double value;
    } numbers[] = {
        {"Distance", " kpc", observer->distance / (1e3 * ITR_PARSEC_CM)},
        {"Redshift", "", observer->redshift},
        {"Absorption", " H atoms/cm^2, as tbabs with the abundances of Wilms et al. 2000",
         observer->column},
        {"Resolution", " eV, the FWHM of a Gaussian", 1e3 * observer->resolution},
        {"Exposure", " s", observer->exposure},
    };
    for (size_t n = 0; n < G_N_ELEMENTS(numbers); n++)
        if (numbers[n].value != 0)
            g_ptr_array_add(notes, g_strdup_printf("%s: %g%s", numbers[n].name, numbers[n].value,
                                                   numbers[n].after));
    if (observer->arf)
        g_ptr_array_add(notes, g_strconcat("ARF: ", observer->arf, NULL));
    if (observer->rmf)
        g_ptr_array_add(notes, g_strconcat("RMF: ", observer->rmf, NULL));
    if (observer->noisy)
        g_ptr_array_add(notes, g_strdup_printf("Noise: Poisson, from seed %u", observer->seed));
}

/* Knuth's product of uniform numbers, whose cost grows with the mean. */
static double draw_few(GRand *random, double mean)
{
    int count = 0;
    for (double product = g_rand_double(random); product > exp(-mean); count++)
        product *= g_rand_double(random);
    return count;
}

/* Transformed rejection, for means from 10 up: algorithm PTRS of Hormann 1993, Insurance:
 * Mathematics and Economics 12, 39. */
static double draw_many(GRand *random, double mean)
{
    double b = 0.931 + 2.53 * sqrt(mean), a = -0.059 + 0.02483 * b;
    double inverse_alpha = 1.1239 + 1.1328 / (b - 3.4), sure = 0.9277 - 3.6224 / (b - 2);
    for (;;) {
        double u = g_rand_double(random) - 0.5, v = g_rand_double(random), edge = 0.5 - fabs(u);
        double count = floor((2 * a / edge + b) * u + mean + 0.43);
        if (edge >= 0.07 && v <= sure)
            return count;
        if (count >= 0 && (edge >= 0.013 || v <= edge) &&
            log(v * inverse_alpha / (a / (edge * edge) + b)) <=
                count * log(mean) - mean - lgamma(count + 1))
            return count;
    }
}

void itr_observer_add_noise(const itr_observer *observer, double *counts, size_t size)
{
    if (!observer->noisy)
        return;
    g_autoptr(GRand) random = g_rand_new_with_seed(observer->seed);
    for (size_t i = 0; i < size; i++)
        if (isfinite(counts[i]) && counts[i] > 0)
            counts[i] = (counts[i] < 10 ? draw_few : draw_many)(random, counts[i]);
}
