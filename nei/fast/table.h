/** The rates as the kernel reads them: a quadratic B-spline of the rates themselves, so that no
 *  exponential is needed. Temperatures are x = log10(T / 1e4 K). */
#ifndef ITR_NEI_FAST_TABLE_H
#define ITR_NEI_FAST_TABLE_H

#include "nei/bounds.h"

#include <iontrace/elements.h>
#include <iontrace/rates.h>
#include <math.h>
#include <stddef.h>

static const float ITR_X_ZERO_K = 1e4f;

enum { ITR_NODES_PER_SLOPE = 4, ITR_MAX_LINKS = ITR_MAX_Z * (ITR_MAX_Z + 1) / 2 };

typedef struct {
    itr_element_set elements;
    int links;                    /* which are numbered by element and then by charge */
    int8_t charge[ITR_MAX_LINKS]; /* of a link's lower ion */

    float *coefficients; /* [node][ionization, recombination][link] */
    float *slopes;       /* |d ln rate / dx| in the same order, once for each ITR_NODES_PER_SLOPE */
    int nodes;           /* a multiple of that */
    size_t node_floats;
    float node_scale, node_offset;
    float first_x, last_x; /* the edges of the rates */
    float steepness;       /* scales itr_table_reach */
    float rate_unit;       /* cm^3/s, of the coefficients: a tenth of the fastest link's rate */
    float negligible_age;  /* s/cm^3 in which no fraction changes by more than 1e-14 */
} itr_table;

/* Rates are steepest near 1e4 K, so nodes are uniform in x / sqrt(ITR_WARP + x^2). */
#define ITR_WARP 6

/* Ages in the table's units are kept where determinants, which go as their cube, fit in a float.
 * The slowest links are in equilibrium long before the upper limit. */
static const float ITR_LEAST_TABLE_AGE = 1e-11f, ITR_MOST_TABLE_AGE = 1e11f;

/** The change of x over which no rate that matters changes by more than a factor of e. The shape
 *  follows the steepest link of the 30 elements, which is near 6000 K. For scalars and vectors
 *  alike. */
#define itr_table_reach(table, x) ((1.25f + (x) * (0.5f + (x))) * (1 / (table)->steepness))

/** Below 4000 K nothing ionizes any more, and recombination changes slowly. So the reach is longer
 *  where x stays below `hottest`. `within` clamps a scalar or a vector. */
#define itr_cold_reach(table, hottest, within)                                                     \
    (within(-7 - 20 * (hottest), 0, 5) * (1 / (table)->steepness))

#ifdef __cplusplus
#define itr_no_room_for_table(err) ITR_FAILED
#else
#define itr_no_room_for_table(err) itr_fail(err, "no memory for the solver's rate table")
#endif

/** Fails if the rates are too rough for the tolerance. Free the table even then. */
itr_status itr_table_build(const itr_rates *rates, itr_element_set elements, double tolerance,
                           itr_table *table, itr_error *err);
void itr_table_free(itr_table *table);

#endif
