#include "nei/shocks.h"

#include "nei/coulomb.h"

#include <iontrace/solver.h>

static const double EQUILIBRATING_SPEED = 4e7; /* cm/s (Ghavamian, Laming & Rakowski 2007) */
static const double IONIZING_SPEED = 1.5e7;    /* cm/s */
static const double LARGEST_LAG = 1e9;         /* stands for a shock_ratio of 0 */

/* Hotter gas has no neutral atoms, and is where `shock_time` begins. */
static const float HOT = 1e5f; /* K */

float itr_rest_after_floor(float log_rest, float rise)
{
    double heat = -expm1((double)log_rest) * exp(-(double)rise);
    return heat < ITR_LEAST_RISE ? 0 : larger((float)log1p(-heat), log_rest);
}

/* The speed of sound for the weakest shock, and exact for a strong one. */
static double speed_squared(const itr_shock *shock, const itr_gas *gas, double growth)
{
    const double strong = 13.43915786; /* 16/3 4^(2/3) */
    double particles_per_gram = gas->electrons_per_gram * (1. + gas->all_nuclei);
    return ITR_BOLTZMANN_ERG_K * particles_per_gram * shock->ahead * (5. / 3 + strong * growth);
}

static double within_lags(double lag)
{
    return lag > 1 ? fmin(lag, LARGEST_LAG) : 1;
}

static double ghavamian_lag(double speed_squared)
{
    return within_lags(speed_squared / (EQUILIBRATING_SPEED * EQUILIBRATING_SPEED));
}

float itr_after_heat_lag(double shock_ratio)
{
    return (float)(shock_ratio == ITR_GHAVAMIAN ? LARGEST_LAG : within_lags(1 / shock_ratio));
}

itr_shock_effect itr_shock_take(itr_shock *shock, float *growth, const itr_gas *gas,
                                itr_shock_interval interval)
{
    double earlier = interval.anew ? 0 : *growth;
    if (earlier == 0)
        shock->ahead = interval.before;
    double later = fmin(earlier + (1 + earlier) * expm1((double)interval.rise), 1e30);
    double was = speed_squared(shock, gas, earlier), is = speed_squared(shock, gas, later);
    *growth = (float)later;
    shock->heat += interval.rise;

    const double ionizing = IONIZING_SPEED * IONIZING_SPEED;
    itr_shock_effect effect = {.ionizes = shock->ahead < HOT && was <= ionizing && is > ionizing,
                               .strong = interval.after > HOT && shock->heat > M_LN2};
    if (interval.shock_ratio != ITR_GHAVAMIAN) {
        effect.lag = (float)within_lags(1 / interval.shock_ratio);
    } else if (earlier == 0 || later == earlier) {
        effect.lag = (float)ghavamian_lag(is);
    } else {
        /* The law holds for the whole shock so far, so this interval gives the electrons what they
         * still lack. That depends a little on their number, which is not known yet. */
        double nuclei = gas->all_nuclei;
        double degree = interval.counted && shock->ahead < HOT ? nuclei : 1;
        double share = (later * itr_shock_share(nuclei, degree, ghavamian_lag(is)) -
                        earlier * itr_shock_share(nuclei, degree, ghavamian_lag(was))) /
                       (later - earlier);
        effect.lag = (float)within_lags(degree / nuclei * (1 / fmax(share, 1e-30) - 1));
    }
    return effect;
}
