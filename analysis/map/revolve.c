/* The tracers first become densities on a half-plane beside the axis. Each column of the picture
 * is a plane parallel to the axis, made of lines along z at known radii, and in projection those
 * lines are merely shifted against each other. So time follows the pixels, not tracers times
 * angles. Lengths are in cells of the half-plane. */
#include "analysis/map/revolve.h"

#include "cpu.h"

#include <math.h>

enum { MOST_CELLS = 2048, MARGIN = 6, LEAST_SHELL_WIDTH = 2 };

static itr_deposit_grid half_plane_of(const itr_map_tracers *tracers, const float *radii,
                                      double pixel)
{
    double right = 0, bottom = INFINITY, top = -INFINITY;
    for (size_t t = 0; t < tracers->count; t++) {
        double reach = 1.5 * radii[t]; /* the pyramid widens a disc */
        double radius = fabs(tracers->position[0][t]) + reach;
        right = MAX(right, radius);
        bottom = MIN(bottom, tracers->axes == 1 ? -radius : tracers->position[1][t] - reach);
        top = MAX(top, tracers->axes == 1 ? radius : tracers->position[1][t] + reach);
    }
    double cell = fmax(pixel, fmax(2 * right, top - bottom) / MOST_CELLS);
    return (itr_deposit_grid){.columns = (int)(right / cell) + MARGIN,
                              .rows = (int)((top - bottom) / cell) + 2 * MARGIN,
                              .bottom = bottom - MARGIN * cell,
                              .cell = cell,
                              .rings = true};
}

/* Of a triangle with its peak at zero; two spacings wide on each side, such triangles add up to a
 * constant. */
static double area_below(double x)
{
    x = CLAMP(x, -1, 1);
    return 0.5 + x - x * fabs(x) / 2;
}

static itr_sums *spread_shells(itr_deposit_grid plane, const itr_map_tracers *tracers,
                               const float *radii)
{
    int count = plane.columns;
    g_autofree itr_sums *density = g_new0(itr_sums, count + 1);
    g_autofree double *shares = g_new(double, count);
    for (size_t t = 0; t < tracers->count; t++) {
        double at = fabs(tracers->position[0][t]) / plane.cell;
        double width = fmax(radii[t] / plane.cell, LEAST_SHELL_WIDTH), volume = 0;
        int first = (int)fmax(at - width, 0), end = (int)fmin(at + width + 1, count);
        for (int r = first; r < end; r++) {
            shares[r] = area_below((r + 1 - at) / width) - area_below((r - at) / width) +
                        area_below((r + 1 + at) / width) - area_below((r + at) / width);
            volume += shares[r] * 4 * G_PI * (r * (r + 1.0) + 1.0 / 3);
        }
        itr_sums load = {0};
        itr_sums_add(&load, tracers, t, volume / width * plane.cell * plane.cell);
        for (int r = first; r < end; r++)
            density[r] += load * (shares[r] / volume);
    }
    itr_sums *cells = g_new0(itr_sums, (size_t)plane.rows * (size_t)count);
    for (int row = 0; row < plane.rows; row++)
        for (int c = 0; c < count; c++) {
            double z = plane.bottom / plane.cell + row + 0.5;
            double at = fmax(sqrt((c + 0.5) * (c + 0.5) + z * z) - 0.5, 0), beyond = at - floor(at);
            if (at < count)
                cells[row * count + c] =
                    density[(int)at] * (1 - beyond) + density[(int)at + 1] * beyond;
        }
    return cells;
}

/* The lines along z as the observer sees them, [radius][height], within a border of zeros. */
typedef struct {
    int radii, length;
    double bottom; /* of the first cell */
    double slant;  /* how far up a unit step toward the observer, at constant z, leads */
    itr_sums *cells;
} lines;

static lines foreshorten(itr_deposit_grid plane, const itr_sums *density, double rise)
{
    double width = fmax(rise, 1e-6);
    lines seen = {.radii = plane.columns,
                  .length = (int)(plane.rows * width) + 4,
                  .bottom = plane.bottom / plane.cell * rise - 1.5,
                  .slant = sqrt(fmax(1 - rise * rise, 0))};
    seen.cells = g_new0(itr_sums, (size_t)(seen.radii + 1) * (size_t)seen.length);
    for (int row = 0; row < plane.rows; row++) {
        double lower = 1.5 + row * width, inside = fmin((floor(lower) + 1 - lower) / width, 1);
        for (int r = 0; r < seen.radii; r++) {
            itr_sums *cell = seen.cells + r * seen.length + (int)lower;
            cell[0] += density[row * plane.columns + r] * inside;
            cell[1] += density[row * plane.columns + r] * (1 - inside);
        }
    }
    return seen;
}

/* Add the line at a radius, from the height `start` in it on. */
ITR_FOR_EACH_CPU static void add_line(const lines *seen, double radius, double start, int count,
                                      itr_sums *restrict column)
{
    double across = fmax(radius - 0.5, 0), out = across - floor(across), up = start - floor(start);
    const itr_sums *inner = seen->cells + (int)across * seen->length, *outer = inner + seen->length;
    int shift = (int)floor(start), first = MAX(-shift, 0),
        end = MIN(count, seen->length - 1 - shift);
    if (first >= end)
        return;
    itr_sums below = inner[shift + first] * (1 - out) + outer[shift + first] * out;
    for (int i = first; i < end; i++) {
        itr_sums above = inner[shift + i + 1] * (1 - out) + outer[shift + i + 1] * out;
        column[i] += below * (1 - up) + above * up;
        below = above;
    }
}

static void project_column(const lines *seen, double cell, itr_deposit_grid grid, int c,
                           itr_sums *pixels)
{
    double pixel = grid.cell / cell, x = grid.left / cell + (c + 0.5) * pixel;
    double start = grid.bottom / cell + pixel / 2 - seen->bottom - 0.5;
    int count = (int)(grid.rows * pixel) + 2;
    g_autofree itr_sums *column = g_new0(itr_sums, count);
    bool edge_on = seen->slant < 1e-6; /* when the near and far halves coincide */
    for (int step = 0; fabs(start) < G_MAXINT / 2; step++) {
        double y = step + 0.5, radius = sqrt(x * x + y * y);
        if (radius >= seen->radii)
            break;
        add_line(seen, radius, start + y * seen->slant, count, column);
        if (!edge_on)
            add_line(seen, radius, start - y * seen->slant, count, column);
    }
    for (int row = 0; row < grid.rows; row++) {
        double at = row * pixel, beyond = at - floor(at);
        pixels[(size_t)row * (size_t)grid.columns + (size_t)c] =
            (column[(int)at] * (1 - beyond) + column[(int)at + 1] * beyond) *
            (pixel * pixel * (edge_on ? 2 : 1));
    }
}

itr_sums *itr_revolve(itr_deposit_grid grid, const itr_map_tracers *tracers,
                      const itr_smoothing *smoothing, double rise)
{
    itr_deposit_grid plane = half_plane_of(tracers, smoothing->radii, grid.cell);
    itr_sums *density =
        tracers->axes == 1
            ? spread_shells(plane, tracers, smoothing->radii)
            : itr_deposit_grid_spread(plane, tracers, smoothing->radii, smoothing->order);
    lines seen = foreshorten(plane, density, tracers->axes == 1 ? 1 : rise);
    g_free(density);

    size_t columns = (size_t)grid.columns, size = columns * (size_t)grid.rows;
    itr_sums *pixels = g_new(itr_sums, size);
    bool symmetric = fabs(2 * grid.left / grid.cell + grid.columns) < 1e-6;
    int computed = symmetric ? (grid.columns + 1) / 2 : grid.columns;
#pragma omp parallel for schedule(dynamic, 4)
    for (int c = 0; c < computed; c++)
        project_column(&seen, plane.cell, grid, c, pixels);
    for (size_t first = 0; first < size; first += columns)
        for (size_t c = (size_t)computed; c < columns; c++)
            pixels[first + c] = pixels[first + columns - 1 - c];
    g_free(seen.cells);
    return pixels;
}
