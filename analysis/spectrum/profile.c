/* A grid's cell stands for a Gaussian whose sigma is the cell's width. A wider Gaussian is a sum of
 * those, with weights that sample the Gaussian of the remaining variance. Each grid is twice as
 * coarse as the one before, so that no Gaussian takes more than 30 cells. */
#include "analysis/spectrum/profile.h"

#include "cpu.h"

#include <math.h>

/* Gaussians end at TAIL sigmas. A grid takes those of 1 to 2 times NARROWEST cells. */
#define TAIL 5.5
#define NARROWEST M_SQRT2
enum { MOST_GRIDS = 16, MOST_CELLS = 6000, MARGIN = 64 };

typedef struct {
    double width;
    int zero;            /* the cell at rest */
    itr_channels *cells; /* [2 zero + 1] */
} grid;

struct itr_profile {
    int count;
    grid grids[MOST_GRIDS];
};

itr_profile *itr_profile_create(double fastest, double least_sigma, double most_sigma)
{
    itr_profile *self = g_new0(itr_profile, 1);
    /* Tails grow from grid to grid, by less than their first length in all. */
    double reach = fastest + 2 * TAIL * most_sigma;
    double width = fmax(least_sigma / NARROWEST, 2 * reach / MOST_CELLS);
    do {
        int zero = (int)(reach / width) + MARGIN;
        self->grids[self->count++] = (grid){width, zero, g_new0(itr_channels, 2 * zero + 1)};
        width *= 2;
    } while (NARROWEST * width <= most_sigma);
    return self;
}

void itr_profile_free(itr_profile *profile)
{
    for (int g = 0; profile && g < profile->count; g++)
        g_free(profile->grids[g].cells);
    g_free(profile);
}

double itr_profile_sigma(const itr_profile *profile, double sigma)
{
    return MAX(sigma, NARROWEST * profile->grids[0].width);
}

ITR_FOR_EACH_CPU static void spread(const grid *onto, double centre, double sigma,
                                    const itr_channels *areas)
{
    double at = centre / onto->width + onto->zero, ratio = sigma / onto->width;
    double variance = ratio * ratio - 1, deviation = sqrt(variance);
    int first = MAX((int)(at - TAIL * deviation) + 1, 0);
    int last = MIN((int)(at + TAIL * deviation), 2 * onto->zero);
    /* From cell to cell the weight changes by a factor, which itself changes by a constant. */
    double x = first - at, weight = exp(-x * x / (2 * variance)) / (sqrt(2 * G_PI) * deviation);
    double factor = exp(-(x + 0.5) / variance), change = exp(-1 / variance);
    const itr_channels own = *areas;
    for (itr_channels *cell = onto->cells + first; cell <= onto->cells + last; cell++) {
#pragma omp simd
        for (int c = 0; c < ITR_CHANNELS; c++)
            cell->in[c] += weight * own.in[c];
        weight *= factor;
        factor *= change;
    }
}

void itr_profile_add(itr_profile *profile, double centre, double sigma, const itr_channels *areas)
{
    sigma = itr_profile_sigma(profile, sigma);
    const grid *onto = profile->grids + profile->count - 1;
    while (NARROWEST * onto->width > sigma)
        onto--;
    spread(onto, centre, sigma, areas);
}

void itr_profile_merge(itr_profile *profile, const itr_profile *other)
{
    for (int g = 0; g < profile->count; g++)
        for (int i = 0; i <= 2 * profile->grids[g].zero; i++)
            for (int c = 0; c < ITR_CHANNELS; c++)
                profile->grids[g].cells[i].in[c] += other->grids[g].cells[i].in[c];
}

void itr_profile_finish(itr_profile *profile)
{
    for (grid *coarse = profile->grids + profile->count - 1; coarse > profile->grids; coarse--)
        for (int i = 0; i <= 2 * coarse->zero; i++)
            spread(coarse - 1, (i - coarse->zero) * coarse->width, coarse->width,
                   &coarse->cells[i]);
}

/* What lies below a place, in cells. `below` has the sums of the cells before each. */
static double area_below(const double *area, const double *below, int count, double at)
{
    int first = (int)CLAMP(at - TAIL, 0, count), end = (int)CLAMP(at + TAIL + 1, 0, count);
    double sum = below[first];
    for (int i = first; i < end; i++)
        sum += area[i] * erfc((i - at) / M_SQRT2) / 2;
    return sum;
}

void itr_profile_draw(const itr_profile *profile, const itr_channels *mixture, double energy,
                      double photons, itr_bins bins, double *sums)
{
    const grid *fine = profile->grids;
    int count = 2 * fine->zero + 1, first = count, last = 0;
    g_autofree double *area = g_new(double, count), *below = g_new(double, count + 1);
    below[0] = 0;
    for (int i = 0; i < count; i++) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int c = 0; c < ITR_CHANNELS; c++)
            sum += mixture->in[c] * fine->cells[i].in[c];
        area[i] = MAX(sum, 0);
        below[i + 1] = below[i] + area[i];
        first = sum > 0 ? MIN(first, i) : first;
        last = sum > 0 ? i : last;
    }
    if (first > last)
        return;
    /* The Doppler shift is that of first order: an energy is multiplied by 1 + v / c. */
    double cell_kev = energy * fine->width, zero_kev = energy - fine->zero * cell_kev;
    int bin = itr_bins_find(bins, zero_kev + (first - TAIL) * cell_kev);
    double before = area_below(area, below, count, (bins.edge[bin] - zero_kev) / cell_kev);
    for (; bin < bins.count && bins.edge[bin] < zero_kev + (last + TAIL) * cell_kev; bin++) {
        double after = area_below(area, below, count, (bins.edge[bin + 1] - zero_kev) / cell_kev);
        sums[bin] += photons * (MAX(after - before, 0) / below[count]);
        before = after;
    }
}
