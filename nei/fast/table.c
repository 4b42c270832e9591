#include "nei/fast/table.h"

#include <stdatomic.h>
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
    itr_element_set elements;
    const itr_layout *layout;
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

/* Of a link's ionization or recombination rate among a node's. */
static int place_of(const itr_layout *layout, int slot, bool ionization)
{
    bool against = ionization == (layout->direction[slot] < 0);
    return slot + (slot / layout->lanes + against) * layout->lanes;
}

static void sample_node(const sampling *s, double x, float *sample)
{
    ITR_FOR_ELEMENTS (z, s->elements) {
        double log_up[ITR_MAX_Z], log_down[ITR_MAX_Z];
        itr_rates_log_at(s->rates, z, x + log10f(ITR_X_ZERO_K), log_up, log_down);
        for (int q = 0; q < z; q++) {
            int slot = s->layout->slot[z][q];
            sample[place_of(s->layout, slot, true)] = rate_of(log_up[q]);
            sample[place_of(s->layout, slot, false)] = rate_of(log_down[q]);
        }
    }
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
        sample_node(s, x_of_node(table, node), samples_at(s, table, node));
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

static void copy_without_neutrals(const sampling *s, itr_table *table)
{
    size_t floats = table->nodes * table->node_floats;
    float *copy = memcpy(table->coefficients + floats, table->coefficients, floats * sizeof *copy);
    ITR_FOR_ELEMENTS (z, s->elements) {
        size_t place = place_of(s->layout, s->layout->slot[z][0], false);
        for (; place < floats; place += table->node_floats)
            copy[place] = 0;
    }
}

/* A rate at its peak has no slope, but still bends. */
static const float LEAST_SLOPE = 0.5f;

static void find_slopes(const sampling *s, itr_table *table)
{
    float *slope = table->slopes;
    for (int first = 0; first <= table->nodes; first += ITR_NODES_PER_SLOPE) {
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
    int lanes = s->layout->lanes;
    ptrdiff_t step = (ptrdiff_t)table->node_floats;
    float roughness = 0, max_rate = SLOWEST_LINK;
    table->steepness = USUAL_STEEPNESS;
    for (int node = 0; node < s->cells; node++) {
        float change = 0;
        for (int row = 0; row < s->layout->rows; row++) {
            const float *a = samples_at(s, table, node) + 2 * row * lanes, *b = a + lanes;
#pragma omp simd reduction(max : roughness, change, max_rate)
            for (int i = 0; i < lanes; i++) {
                float sum = (a[i] + b[i] + a[i + step] + b[i + step]) / 2 + SLOWEST_LINK;
                float first = fabsf(a[i + step] - a[i]) + fabsf(b[i + step] - b[i]);
                float third = fabsf(a[i + 2 * step] - a[i - step] - 3 * (a[i + step] - a[i])) +
                              fabsf(b[i + 2 * step] - b[i - step] - 3 * (b[i + step] - b[i]));
                roughness = larger(roughness, third / sum);
                change = larger(change, first / sum);
                max_rate = larger(max_rate, sum);
            }
        }
        /* The step control has margin for rates half again as steep as it assumes. */
        float x = x_of_node(table, node), slope = change / (x_of_node(table, node + 1) - x);
        table->steepness *= larger(1, slope * itr_table_reach(table, x) / 1.5f);
    }
    table->rate_unit = max_rate / 10;
    table->negligible_age = 1e-14f / max_rate;
    return 0.008f * roughness; /* the peak of t (t^2 - 1/4) / 6 */
}

static void release(itr_table *table)
{
    free(table->coefficients);
    free(table->slopes);
    table->coefficients = table->slopes = NULL;
}

static bool build(sampling *s, itr_table *table, float *error)
{
    release(table);
    table->nodes = s->cells + 1 + 2 * SPARE;
    table->node_scale = s->cells / (s->last - s->first);
    table->node_offset = SPARE - s->first * table->node_scale;
    size_t node_bytes = table->node_floats * sizeof(float);
    table->coefficients = aligned_alloc(64, 2 * table->nodes * node_bytes);
    table->slopes = aligned_alloc(64, (itr_table_slope_floats(table) + 15) / 16 * 64);
    s->samples = calloc(s->cells + 1 + 2 * MARGIN, node_bytes);
    bool allocated = table->coefficients && table->slopes && s->samples;
    if (allocated) {
        sample_all(s, table);
        *error = survey(s, table);
        fit_spline(s, table);
        copy_without_neutrals(s, table);
        find_slopes(s, table);
    }
    free(s->samples);
    return allocated;
}

/* The table of the built-in rates that was freed last. A program that solves a few tracers at a
 * time would otherwise spend most of its time on building it again. */
static itr_table *_Atomic spare;

static void replace_spare(itr_table *table)
{
    itr_table *replaced = atomic_exchange(&spare, table);
    if (replaced)
        release(replaced);
    free(replaced);
}

static bool take_spare(itr_element_set elements, int lanes, double tolerance, itr_table *table)
{
    itr_table *taken = atomic_exchange(&spare, NULL);
    if (!taken || taken->purpose.elements != elements || taken->purpose.lanes != lanes ||
        taken->purpose.tolerance != tolerance) {
        replace_spare(taken);
        return false;
    }
    *table = *taken;
    free(taken);
    return true;
}

itr_status itr_table_build(const itr_rates *rates, itr_element_set elements,
                           const itr_layout *layout, double tolerance, itr_table *table,
                           itr_error *err)
{
    bool builtin = itr_rates_are_builtin(rates);
    if (builtin && take_spare(elements, layout->lanes, tolerance, table))
        return ITR_OK;
    itr_rate_grid grid = itr_rates_grid(rates);
    *table = (itr_table){.node_floats = 2 * (size_t)layout->rows * layout->lanes,
                         .first_x = grid.first_log_t - log10f(ITR_X_ZERO_K),
                         .last_x = grid.last_log_t - log10f(ITR_X_ZERO_K)};
    sampling s = {.rates = rates,
                  .elements = elements,
                  .layout = layout,
                  .first = warp(table->first_x),
                  .last = warp(table->last_x)};
    s.cells = 8 + (int)(20 * (s.last - s.first) / cbrt(tolerance)); /* enough for real atoms */
    float error = 0;
    for (int refinements = 0; refinements <= MAX_REFINEMENTS; refinements++, s.cells *= 2) {
        if (!build(&s, table, &error))
            return itr_fail(err, "no memory for the solver's rate table");
        if (!(error <= 0.4 * tolerance))
            continue;
        if (builtin)
            table->purpose = (itr_table_purpose){elements, layout->lanes, tolerance};
        return ITR_OK;
    }
    return itr_fail(err,
                    "the rates change too abruptly with temperature for the fast solver, which "
                    "follows them only to %.1e; use --solver cvode",
                    error);
}

void itr_table_free(itr_table *table)
{
    itr_table *kept = table->purpose.lanes ? malloc(sizeof *kept) : NULL;
    if (kept) {
        *kept = *table;
        replace_spare(kept);
    } else {
        release(table);
    }
    *table = (itr_table){0};
}
