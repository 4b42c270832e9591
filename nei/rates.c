#include "nei/rates_table.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Stands for ln 0. Just below ln 1e-300, and exact in single precision. */
static const double LOG_ZERO = -690.78125;

/* Ions below 1e-10 of the commonest are left out of equilibria, which saves most of their cost. */
static const double LOG_NEGLIGIBLE = -10 * M_LN10;

itr_status itr_rates_create(itr_rate_grid grid, const char *source, itr_rates **out, itr_error *err)
{
    *out = NULL;
    if (grid.nodes < 4 || grid.nodes > ITR_MAX_RATE_NODES)
        return itr_fail(err, "a rate table needs 4 to %d temperatures, not %d", ITR_MAX_RATE_NODES,
                        grid.nodes);
    if (!(grid.first_log_t >= -2 && grid.first_log_t < grid.last_log_t && grid.last_log_t <= 14))
        return itr_fail(err, "log10(T / K) must rise, between -2 and 14, but goes from %g to %g",
                        grid.first_log_t, grid.last_log_t);
    size_t source_size = strlen(source) + 1;
    *out = calloc(1, sizeof **out + source_size);
    if (!*out)
        return itr_fail(err, "no memory for a rate table");
    (*out)->grid = grid;
    memcpy((*out)->source, source, source_size);
    return ITR_OK;
}

itr_status itr_rates_reserve(itr_rates *rates, int z, itr_error *err)
{
    if (!rates->logs[z])
        rates->logs[z] = calloc((size_t)rates->grid.nodes * 2 * z, sizeof(double));
    if (!rates->bands[z])
        rates->bands[z] = calloc(rates->grid.nodes, sizeof(itr_charge_band));
    return rates->logs[z] && rates->bands[z] ? ITR_OK : itr_fail(err, "no memory for a rate table");
}

double itr_rate_grid_log_t(itr_rate_grid grid, int node)
{
    return grid.first_log_t + (grid.last_log_t - grid.first_log_t) * node / (grid.nodes - 1);
}

/* A step of FNV-1a. Single precision hides differences in the last bit between libraries' logs. */
static uint64_t mix(uint64_t hash, double value)
{
    union {
        float value;
        uint32_t bits;
    } single = {(float)value};
    return (hash ^ single.bits) * 0x100000001b3U;
}

static uint64_t digest_of(const itr_rates *rates, itr_element_set elements)
{
    uint64_t hash = mix(mix(0xcbf29ce484222325U, rates->grid.first_log_t), rates->grid.last_log_t);
    ITR_FOR_ELEMENTS (z, elements)
        for (int i = 0; i < rates->grid.nodes * 2 * z; i++)
            hash = mix(hash, rates->logs[z][i]);
    return hash;
}

/* The last one of the built-in table is kept, since every run asks for it. */
uint64_t itr_rates_digest(const itr_rates *rates, itr_element_set elements)
{
    static itr_element_set last_elements;
    static uint64_t last_digest;
    if (!rates->builtin || !elements)
        return digest_of(rates, elements);
    uint64_t digest;
#pragma omp critical(itr_rates_digest)
    {
        if (elements != last_elements)
            last_digest = digest_of(rates, elements);
        last_elements = elements;
        digest = last_digest;
    }
    return digest;
}

static itr_status check_rates(itr_rate_grid grid, int z, const char *kind, const double *values,
                              itr_error *err)
{
    for (int i = 0; i < z * grid.nodes; i++)
        if (!isfinite(values[i]) || values[i] < 0)
            return itr_fail(err,
                            "the %s rate of %s between charges %d and %d is %g at log T = %g; "
                            "rates must be finite and not negative",
                            kind, itr_element_symbol(z), i / grid.nodes, i / grid.nodes + 1,
                            values[i], itr_rate_grid_log_t(grid, i % grid.nodes));
    return ITR_OK;
}

static double log_of(double rate)
{
    return rate > 1e-300 ? log(rate) : LOG_ZERO;
}

static double rate_of(double log_rate)
{
    return log_rate > LOG_ZERO ? exp(log_rate) : 0;
}

itr_status itr_rates_set(itr_rates *rates, int z, const double *ionization,
                         const double *recombination, itr_error *err)
{
    ITR_TRY(check_rates(rates->grid, z, "ionization", ionization, err));
    ITR_TRY(check_rates(rates->grid, z, "recombination", recombination, err));
    ITR_TRY(itr_rates_reserve(rates, z, err));
    rates->builtin = false;
    int nodes = rates->grid.nodes;
    for (int node = 0; node < nodes; node++)
        for (int q = 0; q < z; q++) {
            rates->logs[z][node * 2 * z + q] = log_of(ionization[q * nodes + node]);
            rates->logs[z][node * 2 * z + z + q] = log_of(recombination[q * nodes + node]);
        }
    itr_rates_find_bands(rates, z);
    return ITR_OK;
}

void itr_rates_get(const itr_rates *rates, int z, double *ionization, double *recombination)
{
    int nodes = rates->grid.nodes;
    for (int node = 0; node < nodes; node++)
        for (int q = 0; q < z; q++) {
            ionization[q * nodes + node] = rate_of(rates->logs[z][node * 2 * z + q]);
            recombination[q * nodes + node] = rate_of(rates->logs[z][node * 2 * z + z + q]);
        }
}

static itr_rates *_Atomic spare;

itr_rates *itr_rates_take_spare(void)
{
    return atomic_exchange(&spare, NULL);
}

bool itr_rates_are_builtin(const itr_rates *rates)
{
    return rates->builtin;
}

void itr_rates_free(itr_rates *rates)
{
    if (rates && rates->builtin)
        rates = atomic_exchange(&spare, rates);
    for (int z = 1; rates && z <= ITR_MAX_Z; z++) {
        free(rates->logs[z]);
        free(rates->bands[z]);
    }
    free(rates);
}

itr_rate_grid itr_rates_grid(const itr_rates *rates)
{
    return rates->grid;
}

itr_element_set itr_rates_elements(const itr_rates *rates)
{
    itr_element_set set = 0;
    for (int z = 1; z <= ITR_MAX_Z; z++)
        set |= rates->logs[z] ? ITR_ELEMENT(z) : 0;
    return set;
}

const char *itr_rates_source(const itr_rates *rates)
{
    return rates->source;
}

/* The four nodes around a temperature, and its distance from the first of them, in nodes. */
typedef struct {
    int first;
    double u, weight[4];
} stencil;

static inline stencil stencil_at(itr_rate_grid grid, double log_t)
{
    double u = (log_t - grid.first_log_t) / (grid.last_log_t - grid.first_log_t) * (grid.nodes - 1);
    u = u > 0 ? (u < grid.nodes - 1 ? u : grid.nodes - 1) : 0;
    int first = u < 1 ? 0 : (u < grid.nodes - 2 ? (int)u - 1 : grid.nodes - 4);
    u -= first;
    return (stencil){first,
                     u,
                     {-(u - 1) * (u - 2) * (u - 3) / 6, u * (u - 2) * (u - 3) / 2,
                      -u * (u - 1) * (u - 3) / 2, u * (u - 1) * (u - 2) / 6}};
}

static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

/* A cubic through the cliff beside a zero would overshoot by many orders of magnitude. */
static inline double interpolate(const stencil *at, const double *logs, size_t stride)
{
    double a = logs[0], b = logs[stride], c = logs[2 * stride], d = logs[3 * stride];
    if (lesser(lesser(a, b), lesser(c, d)) > LOG_ZERO)
        return at->weight[0] * a + at->weight[1] * b + at->weight[2] * c + at->weight[3] * d;
    int below = at->u < 2 ? (int)at->u : 2;
    return (below + 1 - at->u) * logs[below * stride] +
           (at->u - below) * logs[(below + 1) * stride];
}

void itr_rates_log_at(const itr_rates *rates, int z, double log_t, double *log_ionization,
                      double *log_recombination)
{
    stencil at = stencil_at(rates->grid, log_t);
    size_t stride = 2 * (size_t)z;
    const double *logs = rates->logs[z] + at.first * stride;
    for (int q = 0; q < z; q++) {
        log_ionization[q] = interpolate(&at, logs + q, stride);
        log_recombination[q] = interpolate(&at, logs + z + q, stride);
    }
}

/* In equilibrium each link balances on its own, y_(q+1) / y_q = S_q / a_q. The ratios span
 * thousands of decades, so they are chained as logarithms. */
static itr_charge_band band_at_node(const double *logs, int z)
{
    double log_y[ITR_MAX_Z + 1], largest = log_y[0] = 0;
    for (int q = 0; q < z; q++) {
        log_y[q + 1] = log_y[q] + (logs[q] - logs[z + q]);
        largest = log_y[q + 1] > largest ? log_y[q + 1] : largest;
    }
    itr_charge_band band = {0, z};
    while (band.lowest < z && log_y[band.lowest] < largest + LOG_NEGLIGIBLE)
        band.lowest++;
    while (band.highest > 0 && log_y[band.highest] < largest + LOG_NEGLIGIBLE)
        band.highest--;
    return band;
}

void itr_rates_find_bands(itr_rates *rates, int z)
{
    for (int node = 0; node < rates->grid.nodes; node++)
        rates->bands[z][node] = band_at_node(rates->logs[z] + (size_t)node * 2 * z, z);
}

void itr_rates_equilibrium(const itr_rates *rates, int z, double log_t, double *fractions)
{
    stencil at = stencil_at(rates->grid, log_t);
    size_t stride = 2 * (size_t)z;
    const double *logs = rates->logs[z] + at.first * stride;
    int lowest = z, highest = 0;
    for (int node = at.first; node < at.first + 4; node++) {
        itr_charge_band band = rates->bands[z][node];
        lowest = band.lowest < lowest ? band.lowest : lowest;
        highest = band.highest > highest ? band.highest : highest;
    }
    memset(fractions, 0, (z + 1) * sizeof *fractions);
    double log_y = 0, largest = 0, sum = 0;
    for (int q = lowest; q < highest; q++) {
        log_y += interpolate(&at, logs + q, stride) - interpolate(&at, logs + z + q, stride);
        fractions[q + 1] = log_y;
        largest = log_y > largest ? log_y : largest;
    }
    for (int q = lowest; q <= highest; q++)
        sum += fractions[q] = rate_of(fractions[q] - largest);
    double scale = 1 / sum;
    for (int q = lowest; q <= highest; q++)
        fractions[q] *= scale;
}
