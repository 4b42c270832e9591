#include "nei/fast/table.h"

#include <stdlib.h>
#include <string.h>

/* Beyond each edge of the rates the table has SPARE nodes, since a parabola through temperatures at
 * the edge may pass it, and samples have two more for their differences. */
enum { SPARE = 4, MARGIN = SPARE + 2, MAX_REFINEMENTS = 4 };

static const float USUAL_STEEPNESS = 62;
static const float NEGLIGIBLE_RATE = 1e-26f; /* cm^3/s */
static const float SLOWEST_LINK = 1e-17f;    /* cm^3/s; slower ones need only absolute accuracy */

typedef struct {
    const itr_rates *rates;
    float first, last; /* the warp of the rates' edges */
    int cells;
    float *samples; /* ordered like the coefficients, from node -MARGIN to cells + MARGIN */
} sampling;

static float *samples_at(const sampling *s, const itr_table *table, int node)
{
    return s->samples + (node + MARGIN) * table->node_floats;
}

static float warp(float x)
{
    return x / sqrtf(ITR_WARP + x * x);
}

static double x_of_node(const itr_table *table, int node)
{
    double warped = ((double)node + SPARE - table->node_offset) / table->node_scale;
    return warped * sqrt(ITR_WARP / (1 - warped * warped));
}

static float rate_of(double log_rate)
{
    return log_rate > -70 ? expf((float)(log_rate + 25)) * 1.38879439e-11f : 0; /* e^-25 */
}

static void sample_node(const sampling *s, const itr_table *table, int node)
{
    double log_t = x_of_node(table, node) + log10f(ITR_X_ZERO_K), logs[2 * ITR_MAX_LINKS];
    int link = 0;
    ITR_FOR_ELEMENTS (z, table->elements) {
        itr_rates_log_at(s->rates, z, log_t, logs + link, logs + table->links + link);
        link += z;
    }
    float *sample = samples_at(s, table, node);
    for (int i = 0; i < 2 * link; i++)
        sample[i] = rate_of(logs[i]);
}

/* Continue the cubic through the last four nodes, in the direction of `step` floats. */
static void extrapolate(float *edge, ptrdiff_t step, size_t count)
{
    for (int beyond = 1; beyond <= MARGIN; beyond++)
        for (float *f = edge + beyond * step, *end = f + count; f < end; f++)
            *f = 4 * (f[-step] + f[-3 * step]) - 6 * f[-2 * step] - f[-4 * step];
}

static void sample_all(const sampling *s, itr_table *table)
{
    for (int node = 0; node <= s->cells; node++)
        sample_node(s, table, node);
    ptrdiff_t step = (ptrdiff_t)table->node_floats;
    extrapolate(samples_at(s, table, 0), -step, table->node_floats);
    extrapolate(samples_at(s, table, s->cells), step, table->node_floats);
}

/* The coefficients f - d2 f / 8 + 3 d4 f / 128 leave an error that averages to zero over a cell. */
static void fit_spline(const sampling *s, itr_table *table)
{
    const float *f = samples_at(s, table, -SPARE);
    float per_unit = 1 / table->rate_unit;
    ptrdiff_t step = (ptrdiff_t)table->node_floats;
#pragma omp simd
    for (ptrdiff_t i = 0; i < (s->cells + 1 + 2 * SPARE) * step; i++) {
        float second = f[i - step] + f[i + step] - 2 * f[i];
        float fourth = f[i - 2 * step] + f[i + 2 * step] - 2 * f[i] - 4 * second;
        float coefficient = f[i] - second / 8 + fourth * (3.f / 128);
        table->coefficients[i] = coefficient > NEGLIGIBLE_RATE ? coefficient * per_unit : 0;
    }
}

/* A rate at its peak has no slope, but still bends. */
static const float LEAST_SLOPE = 0.5f;

static void find_slopes(const sampling *s, itr_table *table)
{
    float *slope = table->slopes;
    for (int first = 0; first < table->nodes; first += ITR_NODES_PER_SLOPE) {
        int middle = first + ITR_NODES_PER_SLOPE / 2;
        int node = (int)within(middle - SPARE, 1, s->cells);
        const float *a = samples_at(s, table, node - 1), *b = samples_at(s, table, node);
        float per_x = 2 / (x_of_node(table, node) - x_of_node(table, node - 1));
#pragma omp simd
        for (size_t i = 0; i < table->node_floats; i++)
            slope[i] = LEAST_SLOPE + per_x * fabsf(b[i] - a[i]) / (b[i] + a[i] + NEGLIGIBLE_RATE);
        slope += table->node_floats;
    }
}

/* Set the table's steepness and largest rate, and return the spline's largest error, relative to
 * the sum of a link's two rates. */
static float survey(const sampling *s, itr_table *table)
{
    ptrdiff_t step = (ptrdiff_t)table->node_floats;
    float roughness = 0, max_rate = SLOWEST_LINK;
    table->steepness = USUAL_STEEPNESS;
    for (int node = 0; node < s->cells; node++) {
        float change = 0;
        const float *a = samples_at(s, table, node), *b = a + table->links;
#pragma omp simd reduction(max : roughness, change, max_rate)
        for (int i = 0; i < table->links; i++) {
            float sum = (a[i] + b[i] + a[i + step] + b[i + step]) / 2 + SLOWEST_LINK;
            float first = fabsf(a[i + step] - a[i]) + fabsf(b[i + step] - b[i]);
            float third = fabsf(a[i + 2 * step] - a[i - step] - 3 * (a[i + step] - a[i])) +
                          fabsf(b[i + 2 * step] - b[i - step] - 3 * (b[i + step] - b[i]));
            roughness = larger(roughness, third / sum);
            change = larger(change, first / sum);
            max_rate = larger(max_rate, sum);
        }
        /* The step control has margin for rates half again as steep as it assumes. */
        float x = x_of_node(table, node), slope = change / (x_of_node(table, node + 1) - x);
        float reach = larger(itr_table_reach(table, x), itr_cold_reach(table, x, within));
        table->steepness *= larger(1, slope * reach / 1.5f);
    }
    table->rate_unit = max_rate / 10;
    table->negligible_age = 1e-14f / max_rate;
    return 0.008f * roughness; /* the peak of t (t^2 - 1/4) / 6 */
}

void itr_table_free(itr_table *table)
{
    free(table->coefficients);
    free(table->slopes);
    table->coefficients = table->slopes = NULL;
}

static bool build(sampling *s, itr_table *table, float *error)
{
    itr_table_free(table);
    table->nodes =
        (s->cells + 2 * SPARE) / ITR_NODES_PER_SLOPE * ITR_NODES_PER_SLOPE + ITR_NODES_PER_SLOPE;
    s->cells = table->nodes - 1 - 2 * SPARE;
    table->node_scale = s->cells / (s->last - s->first);
    table->node_offset = SPARE - s->first * table->node_scale;
    size_t node_bytes = table->node_floats * sizeof(float);
    table->coefficients = malloc(table->nodes * node_bytes);
    table->slopes = malloc(table->nodes / ITR_NODES_PER_SLOPE * node_bytes);
    s->samples = calloc(s->cells + 1 + 2 * MARGIN, node_bytes);
    bool allocated = table->coefficients && table->slopes && s->samples;
    if (allocated) {
        sample_all(s, table);
        *error = survey(s, table);
        fit_spline(s, table);
        find_slopes(s, table);
    }
    free(s->samples);
    return allocated;
}

itr_status itr_table_build(const itr_rates *rates, itr_element_set elements, double tolerance,
                           itr_table *table, itr_error *err)
{
    itr_rate_grid grid = itr_rates_grid(rates);
    *table = (itr_table){.elements = elements,
                         .first_x = grid.first_log_t - log10f(ITR_X_ZERO_K),
                         .last_x = grid.last_log_t - log10f(ITR_X_ZERO_K)};
    ITR_FOR_ELEMENTS (z, elements)
        for (int q = 0; q < z; q++)
            table->charge[table->links++] = (int8_t)q;
    table->node_floats = 2 * (size_t)table->links;
    sampling s = {.rates = rates, .first = warp(table->first_x), .last = warp(table->last_x)};
    s.cells = 8 + (int)(20 * (s.last - s.first) / cbrt(tolerance)); /* enough for real atoms */
    float error = 0;
    for (int refinements = 0; refinements <= MAX_REFINEMENTS; refinements++, s.cells *= 2) {
        if (!build(&s, table, &error))
            return itr_no_room_for_table(err);
        if (error <= 0.4 * tolerance)
            return ITR_OK;
    }
    return itr_fail(err,
                    "the rates change too abruptly with temperature for the fast solver, which "
                    "follows them only to %.1e; use --solver cvode",
                    error);
}
