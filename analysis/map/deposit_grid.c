/* A disc is drawn on the level of a pyramid where it is a few cells wide, and its weights there
 * are scaled to sum to one. Each level is then interpolated onto the next finer one, which keeps
 * sums too. */
#include "analysis/map/deposit_grid.h"

#include "cpu.h"

#include <math.h>

enum { LEVELS = 40, RIM = 2, WIDEST = 16, LOOK_AHEAD = 16 };

/* In cells. A ring needs more, for the sum around its circle to come out right near the axis. */
#define MOST_RADIUS 7.0
#define LEAST_RADIUS 1.0
#define LEAST_RING_RADIUS 3.0

/* Values are per cell of the finest level. */
typedef struct {
    int columns, rows; /* with a rim on each side */
    itr_sums *cells;
} level;

static level *level_of(level *pyramid, const itr_deposit_grid *grid, int l)
{
    level *found = &pyramid[l];
    if (!found->cells) {
        found->columns = (int)ceil(ldexp(grid->columns, -l)) + 2 * RIM;
        found->rows = (int)ceil(ldexp(grid->rows, -l)) + 2 * RIM;
        found->cells = g_new0(itr_sums, (size_t)found->columns * (size_t)found->rows);
    }
    return found;
}

/* exp(-x) I0(x) within 1%, after Olivares et al. 2018, J. Phys. Conf. Ser. 1043, 012003. */
static float scaled_bessel(float x)
{
    float square = x * x, tail = x < 5 ? expf(-2 * x) : 0;
    return (1 + tail) / 2 / sqrtf(sqrtf(1 + square / 4)) * (1 + 0.24273F * square) /
           (1 + 0.43023F * square);
}

/* A ball smeared around the axis has the section of a disc times this, if both are Gaussian. */
static float ring_factor(double at, double ring_radius, double kernel_radius)
{
    double variance = kernel_radius * kernel_radius / 11; /* of the kernel as a ball */
    return at < 0 ? 0 : scaled_bessel((float)(at * ring_radius / variance));
}

/* The kernel is (1 - r^2)^3. Lengths are in cells of the level, from the corner of its rim. */
ITR_FOR_EACH_CPU static void stamp(const level *on, double x, double y, double radius, bool ring,
                                   const itr_sums *load)
{
    if (x + radius < 0 || y + radius < 0 || x - radius > on->columns || y - radius > on->rows)
        return;
    int left = (int)ceil(x - radius - 0.5), bottom = (int)ceil(y - radius - 0.5);
    int columns = (int)ceil(x + radius - 0.5) - left, rows = (int)ceil(y + radius - 0.5) - bottom;
    float across[WIDEST], weight[WIDEST][WIDEST], in_column[WIDEST] = {0};
    float scale = (float)(1 / radius), start = (float)(left + 0.5 - x);
    for (int c = 0; c < WIDEST; c++)
        across[c] = 1 - (start + (float)c) * scale * (start + (float)c) * scale;
    for (int r = 0; r < rows; r++) {
        float rise = (float)(bottom + r + 0.5 - y) * scale;
#pragma omp simd
        for (int c = 0; c < WIDEST; c++) {
            float depth = MAX(across[c] - rise * rise, 0);
            in_column[c] += weight[r][c] = depth * depth * depth;
        }
    }
    double total = 0;
    for (int c = 0; c < columns && !ring; c++)
        total += in_column[c];
    for (int c = 0; c < columns && ring; c++) {
        float factor = ring_factor(left + c + 0.5 - RIM, x - RIM, radius);
        for (int r = 0; r < rows; r++)
            weight[r][c] *= factor;
        total += in_column[c] * factor * itr_ring_volume(left + c - RIM);
    }
    itr_sums share = *load * (1 / total);
    int end = MIN(columns, on->columns - left);
    for (int r = MAX(-bottom, 0); r < MIN(rows, on->rows - bottom); r++) {
        itr_sums *line = on->cells + (size_t)(bottom + r) * (size_t)on->columns;
        for (int c = MAX(-left, 0); c < end; c++)
            line[left + c] += share * (double)weight[r][c];
    }
}

static void spread(level *pyramid, const itr_deposit_grid *grid, const itr_map_tracers *tracers,
                   size_t t, double radius_cm)
{
    double radius = MAX(radius_cm / grid->cell, grid->rings ? LEAST_RING_RADIUS : LEAST_RADIUS);
    double shrink = 1;
    int l = 0;
    for (; radius * shrink > MOST_RADIUS && l < LEVELS - 1; l++)
        shrink /= 2;
    radius = MIN(radius * shrink, MOST_RADIUS);
    double x = (tracers->position[0][t] - grid->left) / grid->cell * shrink;
    x = grid->rings ? fabs(x) : x;
    double y = (tracers->position[1][t] - grid->bottom) / grid->cell * shrink;
    itr_sums load = {0};
    double length = grid->rings ? 2 * G_PI * (x + radius / 3) : radius; /* of a ring, or a disc */
    double cell = grid->cell / shrink;
    itr_sums_add(&load, tracers, t, G_PI / 4 * radius * length * cell * cell);
    load *= shrink * shrink * (grid->rings ? shrink : 1);
    const level *on = level_of(pyramid, grid, l);
    stamp(on, RIM + x, RIM + y, radius, grid->rings, &load);
}

/* The coarse cell that holds a fine one, and the next nearest. */
static void find_parents(int fine, size_t parent[2])
{
    parent[0] = (size_t)(fine + RIM) / 2;
    parent[1] = fine % 2 ? parent[0] + 1 : parent[0] - 1;
}

static void mirror_into_rim(const level *on)
{
    for (int r = 0; r < on->rows; r++) {
        itr_sums *axis = on->cells + (size_t)r * (size_t)on->columns + RIM;
        for (int c = 0; c < RIM; c++)
            axis[-1 - c] = axis[c];
    }
}

static void refine(const level *coarse, const level *fine)
{
    for (int r = 0; r < fine->rows; r++) {
        size_t row[2], column[2];
        find_parents(r, row);
        const itr_sums *near = coarse->cells + row[0] * (size_t)coarse->columns;
        const itr_sums *far = coarse->cells + row[1] * (size_t)coarse->columns;
        itr_sums *line = fine->cells + (size_t)r * (size_t)fine->columns;
        for (int c = 0; c < fine->columns; c++) {
            find_parents(c, column);
            line[c] +=
                (9 * near[column[0]] + 3 * (near[column[1]] + far[column[0]]) + far[column[1]]) /
                16;
        }
    }
}

/* Neighbours in space lie far apart in the tracers' arrays. */
static inline __attribute__((always_inline)) void prefetch(const itr_map_tracers *tracers,
                                                           const float *radii, size_t t)
{
    __builtin_prefetch(radii + t);
    __builtin_prefetch(tracers->position[0] + t);
    __builtin_prefetch(tracers->position[1] + t);
    __builtin_prefetch(tracers->value + t);
    if (tracers->divisor)
        __builtin_prefetch(tracers->divisor + t);
}

itr_sums *itr_deposit_grid_spread(itr_deposit_grid grid, const itr_map_tracers *tracers,
                                  const float *radii, const uint32_t *order)
{
    level pyramid[LEVELS] = {{0}};
    for (size_t i = 0; i < tracers->count; i++) {
        prefetch(tracers, radii, order[MIN(i + LOOK_AHEAD, tracers->count - 1)]);
        spread(pyramid, &grid, tracers, order[i], radii[order[i]]);
    }
    for (int l = LEVELS - 1; l > 0; l--)
        if (pyramid[l].cells) {
            if (grid.rings)
                mirror_into_rim(&pyramid[l]);
            refine(&pyramid[l], level_of(pyramid, &grid, l - 1));
            g_free(pyramid[l].cells);
        }
    const level *finest = level_of(pyramid, &grid, 0);
    size_t columns = (size_t)grid.columns;
    for (size_t r = 0; r < (size_t)grid.rows; r++)
        memmove(finest->cells + r * columns,
                finest->cells + (r + RIM) * (size_t)finest->columns + RIM,
                columns * sizeof(itr_sums));
    return finest->cells;
}
