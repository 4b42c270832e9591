/** What a rate table holds. Private to the files that implement rates.h. */
#ifndef ITR_NEI_RATES_TABLE_H
#define ITR_NEI_RATES_TABLE_H

#include <iontrace/rates.h>

/** The charges that an equilibrium holds more than a trace of, both ends included. */
typedef struct {
    uint8_t lowest, highest;
} itr_charge_band;

struct itr_rates {
    itr_rate_grid grid;
    /* Natural logarithms, [z][node][z ionization rates, z recombination rates]; NULL if absent. */
    double *logs[ITR_MAX_Z + 1];
    itr_charge_band *bands[ITR_MAX_Z + 1]; /* [z][node] */
    bool builtin;
    char source[];
};

/** Make room for an element's logarithms, unless it has some. */
itr_status itr_rates_reserve(itr_rates *rates, int z, itr_error *err);

/** To be called once an element's logarithms are in place. */
void itr_rates_find_bands(itr_rates *rates, int z);

/** The built-in table that was freed last, or NULL. Unpacking it anew would take longer than
 *  solving one tracer. */
itr_rates *itr_rates_take_spare(void);

#endif
