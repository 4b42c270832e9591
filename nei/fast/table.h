/** The rates as the kernel reads them: a quadratic B-spline of the rates themselves, so that no
 *  exponential is needed. Temperatures are x = log10(T / 1e4 K). */
#ifndef ITR_NEI_FAST_TABLE_H
#define ITR_NEI_FAST_TABLE_H

#include "nei/bounds.h"
#include "nei/fast/layout.h"

#include <iontrace/rates.h>
#include <math.h>
#include <stddef.h>

static const float ITR_X_ZERO_K = 1e4f;
static const float ITR_LEAST_TABLE_AGE = 1e-11f;

typedef struct {
    itr_element_set elements;
    int lanes;
    double tolerance;
} itr_table_purpose;

typedef struct {
    float *coefficients; /* [node][row][along the lane, against it][lane] */
    size_t node_floats;
    float node_scale, node_offset, last_place;
    float first_x, last_x; /* the edges of the rates */
    float steepness;       /* scales itr_table_reach */
    float rate_unit;       /* cm^3/s, of the coefficients: a tenth of the fastest link's rate */
    float negligible_age;  /* s/cm^3 in which no fraction changes by more than 1e-14 */

    /* [node]: cm^3/s of the slowest neutral atom; 0 if any stays neutral */
    float *first_ionization;

    itr_table_purpose purpose; /* zeros unless it is whole, and of the built-in rates */
} itr_table;

/** Rates are steepest near 1e4 K, so nodes are uniform in this function of x. */
static inline float itr_table_warp(float x)
{
    return x / sqrtf(6 + x * x);
}

/** The place of x among the nodes, at least 1 from either end. */
static inline float itr_table_place(const itr_table *table, float x)
{
    float place = itr_table_warp(x) * table->node_scale + table->node_offset;
    return within(place, 1, table->last_place);
}

static inline int itr_table_nearest(float place)
{
    return (int)(place + 0.5f); /* NOLINT(bugprone-incorrect-roundings): it is positive */
}

/** An age in the table's units, kept where determinants, which go as its cube, fit in a float. The
 *  slowest links are in equilibrium long before the upper limit. */
static inline float itr_table_age(const itr_table *table, float age)
{
    return within(age * table->rate_unit, ITR_LEAST_TABLE_AGE, 1e11f);
}

/** The change of x over which no rate that matters changes by more than a factor of e. The shape
 *  follows the steepest link of the 30 elements, which is near 6000 K. For scalars and vectors
 *  alike. */
#define itr_table_reach(table, x) ((1.25f + (x) * (0.5f + (x))) * (1 / (table)->steepness))

/** Fails if the rates are too rough for the tolerance. Free the table even then. */
itr_status itr_table_build(const itr_rates *rates, itr_element_set elements,
                           const itr_layout *layout, double tolerance, itr_table *table,
                           itr_error *err);
void itr_table_free(itr_table *table);

#endif
