#include "analysis/map/psf.h"

#include <math.h>

#define TAIL 4.5 /* sigmas */
/* Cells of this size widen the Gaussian by under 1%. */
#define CELLS_PER_SIGMA 8

itr_deposit_grid itr_psf_source(itr_deposit_grid image, double sigma)
{
    double cell = fmax(image.cell, sigma / CELLS_PER_SIGMA), zoom = image.cell / cell;
    int margin = (int)(TAIL * sigma / cell) + 1;
    int columns = (int)ceil(image.columns * zoom) + 2 * margin;
    int rows = (int)ceil(image.rows * zoom) + 2 * margin;
    return (itr_deposit_grid){columns,
                              rows,
                              image.left + (image.columns * image.cell - columns * cell) / 2,
                              image.bottom + (image.rows * image.cell - rows * cell) / 2,
                              cell,
                              false};
}

typedef struct {
    int count;
    double start, cell;
} axis;

/* Blur [from][lines] along its first axis, and give it as [lines][to]. */
static itr_sums *blur_and_turn(const itr_sums *sums, axis from, int lines, axis to, double sigma)
{
    itr_sums *turned = g_new(itr_sums, (size_t)lines * (size_t)to.count);
#pragma omp parallel for schedule(static, 8)
    for (int pixel = 0; pixel < to.count; pixel++) {
        /* In cells, from the centre of the first. */
        double lower = (to.start + pixel * to.cell - from.start) / from.cell - 0.5;
        double upper = lower + to.cell / from.cell, width = sigma / from.cell;
        g_autofree itr_sums *line = g_new0(itr_sums, lines);
        int last = (int)fmin(upper + TAIL * width, from.count - 1);
        for (int cell = (int)fmax(ceil(lower - TAIL * width), 0); cell <= last; cell++) {
            double share = (erf((upper - cell) / (M_SQRT2 * width)) -
                            erf((lower - cell) / (M_SQRT2 * width))) /
                           2;
            for (int l = 0; l < lines; l++)
                line[l] += share * sums[(size_t)cell * (size_t)lines + (size_t)l];
        }
        for (int l = 0; l < lines; l++)
            turned[(size_t)l * (size_t)to.count + (size_t)pixel] = line[l];
    }
    return turned;
}

itr_sums *itr_psf_blur(itr_deposit_grid source, const itr_sums *sums, itr_deposit_grid image,
                       double sigma)
{
    g_autofree itr_sums *upright =
        blur_and_turn(sums, (axis){source.rows, source.bottom, source.cell}, source.columns,
                      (axis){image.rows, image.bottom, image.cell}, sigma);
    return blur_and_turn(upright, (axis){source.columns, source.left, source.cell}, image.rows,
                         (axis){image.columns, image.left, image.cell}, sigma);
}
