/** Tables of ionization and recombination rate coefficients. Link q of an element joins its
 *  charges q and q + 1. A table is read-only once made, so threads may share it. */
#ifndef IONTRACE_RATES_H
#define IONTRACE_RATES_H

#include <iontrace/elements.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct itr_rates itr_rates;

/** Nodes uniform in log10(T / K), both ends included. */
typedef struct {
    double first_log_t, last_log_t;
    int nodes;
} itr_rate_grid;

enum { ITR_MAX_RATE_NODES = 100000 };

double itr_rate_grid_log_t(itr_rate_grid grid, int node);

/** The table that the program carries: every element, from 10 K to 1e9 K. */
itr_status itr_rates_builtin(itr_rates **out, itr_error *err);

/** A table of every element in the form of the built-in one. The caller frees *bytes. */
itr_status itr_rates_pack(const itr_rates *rates, void **bytes, size_t *size, itr_error *err);

/** An empty table, to be filled by itr_rates_set. `source` is its credit, and is copied. */
itr_status itr_rates_create(itr_rate_grid grid, const char *source, itr_rates **out,
                            itr_error *err);

/** Copy one element's rates, [z][nodes] in cm^3/s. Zeros are allowed. */
itr_status itr_rates_set(itr_rates *rates, int z, const double *ionization,
                         const double *recombination, itr_error *err);

/** The reverse of itr_rates_set. */
void itr_rates_get(const itr_rates *rates, int z, double *ionization, double *recombination);

void itr_rates_free(itr_rates *rates);

itr_rate_grid itr_rates_grid(const itr_rates *rates);
itr_element_set itr_rates_elements(const itr_rates *rates);
const char *itr_rates_source(const itr_rates *rates);

/** Whether the table came from itr_rates_builtin, and has not been changed. */
bool itr_rates_are_builtin(const itr_rates *rates);

/** A hash of the grid and of some elements' rates, which the table must have. */
uint64_t itr_rates_digest(const itr_rates *rates, itr_element_set elements);

/** Natural logarithms of an element's z ionization and z recombination rates in cm^3/s, by
 *  four-point Lagrange interpolation. They are finite: a zero counts as 1e-300, and where one is
 *  among the four nodes the interpolation is linear. A temperature outside the table counts as its
 *  nearest edge. */
void itr_rates_log_at(const itr_rates *rates, int z, double log_t, double *log_ionization,
                      double *log_recombination);

/** An element's z + 1 ion fractions in equilibrium, neutral first. One below 1e-10 may be 0. */
void itr_rates_equilibrium(const itr_rates *rates, int z, double log_t, double *fractions);

#ifdef __cplusplus
}
#endif
#endif
