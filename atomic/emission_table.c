#include "atomic/emission_table.h"

#include <glib.h>
#include <math.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "data/emission.bin is little-endian");

/* The path is from the top of the source tree, where make runs. */
__asm__(".pushsection .rodata\n"
        ".balign 4\n"
        "itr_packed_emission: .incbin \"data/emission.bin\"\n"
        ".popsection");
extern const itr_emission_table itr_packed_emission __attribute__((visibility("hidden")));

const itr_emission_table *itr_emission_builtin(void)
{
    g_assert(itr_packed_emission.version == ITR_EMISSION_VERSION);
    return &itr_packed_emission;
}

const itr_yield *itr_yields_of(int z, int *count)
{
    const itr_emission_table *table = itr_emission_builtin();
    const itr_yield *first = itr_emission_yields(table), *end = first + table->yield_count;
    while (first < end && first->z < z)
        first++;
    for (*count = 0; first + *count < end && first[*count].z == z;)
        ++*count;
    return first;
}

double itr_yield_at(const itr_yield *yield, double kt)
{
    enum { LAST = ITR_YIELD_NODES - 1 };
    const float *y = yield->log_rate;
    double at = (log10(kt / ITR_KEV_PER_K) - ITR_YIELD_FIRST_LOG_T) / ITR_YIELD_DEX, log_rate = 0;
    if (at < 0) {
        log_rate = y[0] + at * (y[1] - y[0]);
    } else if (at > LAST) {
        log_rate = y[LAST] + (at - LAST) * (y[LAST] - y[LAST - 1]);
    } else {
        int second = CLAMP((int)at, 1, LAST - 2);
        double weight[4];
        itr_cubic_weights(at - second, weight);
        for (int i = 0; i < 4; i++)
            log_rate += weight[i] * y[second - 1 + i];
    }
    return exp(log_rate - yield->threshold / kt);
}

/* Kramers' value, times the Gaunt factor of Karzas & Latter 1961 (ApJS 6, 167). */
itr_power_law itr_cross_section_law(const itr_emission_table *table, const itr_capture_level *level,
                                    double x)
{
    const itr_table_curve *gaunt = &table->bound_free[level->n - 1][level->l];
    int i = 0, last = gaunt->nodes - 2;
    while (i < last && x >= gaunt->x[i + 1])
        i++;
    double slope =
        ((double)gaunt->y[i + 1] - gaunt->y[i]) / ((double)gaunt->x[i + 1] - gaunt->x[i]);
    return (itr_power_law){7.91e-18 * ITR_RYDBERG_KEV / level->n / level->binding,
                           gaunt->y[i] - slope * gaunt->x[i], slope - 3,
                           i < last ? gaunt->x[i + 1] : INFINITY};
}

double itr_cross_section(const itr_emission_table *table, const itr_capture_level *level,
                         double energy)
{
    if (level->n == 0) {
        const itr_ground_fit *fit = &table->ground[level->z - 1][level->charge - 1];
        double y = energy / fit->energy, p = fit->p, yw = fit->yw;
        return fit->cm2 * ((y - 1) * (y - 1) + yw * yw) *
               exp((p / 2 - 5.5 - fit->l) * log(y) - p * log(1 + sqrt(y / fit->ya)));
    }
    double x = log(energy / level->binding);
    itr_power_law law = itr_cross_section_law(table, level, x);
    return law.cm2 * exp(law.log + law.slope * x);
}
