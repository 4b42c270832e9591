/* A grid's cell stands for a Gaussian whose sigma is the cell's width. A wider Gaussian is a sum of
 * those, with weights that sample the Gaussian of the remaining variance. Each grid is twice as
 * coarse as the one before, so that no Gaussian takes more than 30 cells.
 *
 * In gas at rest, Gaussians differ only in width. They are first summed by width, at even steps in
 * ln sigma, and only those sums are spread over cells. */
#include "analysis/spectrum/profile.h"

#include "analysis/emission/series.h"
#include "atomic/emission_table.h"
#include "cpu.h"

#include <math.h>
#include <string.h>

/* Gaussians end at TAIL sigmas. A grid takes those of 1 to 2 times NARROWEST cells. */
#define TAIL 5.0
#define NARROWEST M_SQRT2
#define WIDTH_STEP 0.03
enum { MOST_GRIDS = 16, MOST_CELLS = 6000, MARGIN = 32, LANES = ITR_PROFILE_LANES };

/* A cell's Gaussian is integrated over REACH cells on each side, from a table of PHASES places in a
 * cell. */
enum { REACH = 6, TAPS = 2 * REACH, PHASES = 256 };

/* A ring spans hundreds of cells. Rings wait until so many can be added together, a few rows at a
 * time, which then stay in the processor's nearest cache. */
enum { WAITING_RINGS = 64, ROWS_AT_ONCE = ITR_RING_VALUES };

typedef struct {
    itr_ring shape; /* in cells */
    int first, end; /* of its cells */
    itr_channel_values areas;
} waiting_ring;

typedef struct {
    double width;
    int zero;           /* the cell at rest */
    double *cells;      /* [2 zero + 1][channel], aligned for vectors */
    double *ring_areas; /* [WAITING_RINGS][channel], likewise */
    double *memory;     /* of those two */
    int waiting;
    waiting_ring rings[WAITING_RINGS];
} grid;

struct itr_profile {
    int channels, count;
    grid grids[MOST_GRIDS], *finest; /* the last is the finest in use */
    double *weights;                 /* [cell], zero between additions */
    double least_sigma;
    int widths;
    double *by_width; /* [width][channel], or NULL if the gas moves */
    /* The chosen channels, over the cells that they fill. */
    int chosen, first_cell, cell_count;
    double *shapes; /* [chosen][cell_count] */
    double *area,
        *below; /* the mixture with TAPS empty cells at each end, and its sums before each */
};

static grid grid_of(double width, double reach, int channels)
{
    int zero = (int)(reach / width) + MARGIN;
    size_t rows = 2 * zero + 1;
    double *memory = g_new0(double, (rows + WAITING_RINGS) * channels + LANES);
    double *cells = memory + -((uintptr_t)memory / sizeof *memory) % LANES;
    return (grid){width, zero, cells, cells + rows * channels, .memory = memory};
}

itr_profile *itr_profile_create(int channels, double fastest, double least_sigma, double most_sigma)
{
    itr_profile *self = g_new0(itr_profile, 1);
    self->channels = channels = (channels + LANES - 1) / LANES * LANES;
    /* Tails grow from grid to grid, by less than their first length in all. */
    double reach = fastest + 2 * TAIL * most_sigma;
    double width = fmax(least_sigma / NARROWEST, 2 * reach / MOST_CELLS);
    do {
        self->grids[self->count++] = grid_of(width, reach, channels);
        width *= 2;
    } while (NARROWEST * width <= most_sigma);
    self->finest = self->grids + self->count - 1;
    int cells = 2 * self->grids->zero + 1;
    self->weights = g_new0(double, cells + LANES);
    self->area = g_new0(double, cells + 2 * TAPS);
    self->below = g_new0(double, cells + 2 * TAPS);
    self->least_sigma = NARROWEST * self->grids->width;
    if (fastest == 0) {
        self->widths =
            (int)(log(itr_profile_sigma(self, most_sigma) / self->least_sigma) / WIDTH_STEP) + 4;
        self->by_width = g_new0(double, (size_t)self->widths *channels);
    }
    return self;
}

void itr_profile_free(itr_profile *profile)
{
    if (!profile)
        return;
    for (int g = 0; g < profile->count; g++)
        g_free(profile->grids[g].memory);
    g_free(profile->weights);
    g_free(profile->by_width);
    g_free(profile->shapes);
    g_free(profile->area);
    g_free(profile->below);
    g_free(profile);
}

double itr_profile_sigma(const itr_profile *profile, double sigma)
{
    return MAX(sigma, profile->least_sigma);
}

/* Add the areas, times a weight for each, to some adjacent rows of channels. */
ITR_FOR_EACH_CPU static void add_to_rows(double *rows, int channels, const double *weights,
                                         int count, itr_channel_values areas)
{
    const double *restrict area = areas.value;
    for (int i = 0; i < count; i++) {
        double *restrict row = rows + (size_t)i * channels + areas.first, weight = weights[i];
        int c = 0;
        for (; c + LANES <= areas.count; c += LANES)
#pragma omp simd
            for (int lane = 0; lane < LANES; lane++)
                row[c + lane] += weight * area[c + lane];
        for (; c < areas.count; c++)
            row[c] += weight * area[c];
    }
}

static void empty_weights(itr_profile *self, const grid *onto, int first, int end,
                          itr_channel_values areas)
{
    add_to_rows(onto->cells + (size_t)first * self->channels, self->channels, self->weights + first,
                end - first, areas);
    memset(self->weights + first, 0, sizeof(double) * (end - first));
}

/* Gaussians that overlap have their weights summed before the channels are touched. */
ITR_FOR_EACH_CPU static void spread(itr_profile *self, const grid *onto, const double *centres,
                                    int count, double sigma, itr_channel_values areas)
{
    double per_width = 1 / onto->width, variance = sigma * per_width * sigma * per_width - 1;
    double deviation = sqrt(variance), bend = -1 / (2 * variance);
    double height = 1 / (sqrt(2 * G_PI) * deviation * count);
    int held_first = 0, held_end = 0;
    for (int p = 0; p < count; p++) {
        double at = centres[p] * per_width + onto->zero;
        int first = MAX((int)(at - TAIL * deviation) + 1, 0),
            end = MIN((int)(at + TAIL * deviation), 2 * onto->zero) + 1;
        if (first >= end)
            continue;
        if (first >= held_end || end <= held_first) {
            empty_weights(self, onto, held_first, held_end, areas);
            held_first = held_end = first;
        }
        held_first = MIN(held_first, first);
        held_end = MAX(held_end, end);
        for (int i = first; i < end; i += LANES) {
            double *weight = self->weights + i, start = i - at, left = end - i;
#pragma omp simd
            for (int lane = 0; lane < LANES; lane++) {
                double x = start + lane, part = height * itr_series_exp(bend * x * x);
                weight[lane] += lane < left ? part : 0;
            }
        }
    }
    empty_weights(self, onto, held_first, held_end, areas);
}

static grid *grid_for(itr_profile *self, double sigma)
{
    grid *onto = self->grids + self->count - 1;
    while (NARROWEST * onto->width > sigma)
        onto--;
    self->finest = MIN(self->finest, onto);
    return onto;
}

static void add_waiting_rings(const itr_profile *self, grid *onto)
{
    for (int row = 0; onto->waiting && row <= 2 * onto->zero; row += ROWS_AT_ONCE)
        for (const waiting_ring *ring = onto->rings; ring < onto->rings + onto->waiting; ring++) {
            int first = MAX(ring->first, row), count = MIN(ring->end, row + ROWS_AT_ONCE) - first;
            if (count <= 0)
                continue;
            double weights[ROWS_AT_ONCE];
            itr_ring_profile(&ring->shape, first, count, weights);
            add_to_rows(onto->cells + (size_t)first * self->channels, self->channels, weights,
                        count, ring->areas);
        }
    onto->waiting = 0;
}

void itr_profile_add_ring(itr_profile *profile, itr_ring ring, itr_channel_values areas)
{
    grid *onto = grid_for(profile, ring.sigma);
    double ratio = ring.sigma / onto->width;
    itr_ring shape = {ring.centre / onto->width + onto->zero, ring.swing / onto->width,
                      sqrt(ratio * ratio - 1)};
    double reach = shape.swing + TAIL * shape.sigma;
    areas.value = memcpy(onto->ring_areas + (size_t)onto->waiting * profile->channels, areas.value,
                         sizeof(double) * areas.count);
    onto->rings[onto->waiting++] = (waiting_ring){shape, (int)(shape.centre - reach) + 1,
                                                  (int)(shape.centre + reach) + 1, areas};
    if (onto->waiting == WAITING_RINGS)
        add_waiting_rings(profile, onto);
}

void itr_profile_add(itr_profile *profile, const double *centres, int count, double sigma,
                     itr_channel_values areas)
{
    sigma = itr_profile_sigma(profile, sigma);
    if (!profile->by_width) {
        spread(profile, grid_for(profile, sigma), centres, count, sigma, areas);
        return;
    }
    double at = log(sigma / profile->least_sigma) / WIDTH_STEP, weights[4];
    int first = MAX((int)at - 1, 0);
    itr_cubic_weights(at - first - 1, weights);
    add_to_rows(profile->by_width + (size_t)first * profile->channels, profile->channels, weights,
                4, areas);
}

/* Without the empty channels at its ends. */
static itr_channel_values filled_part(const double *row, int channels)
{
    int first = 0, end = channels;
    while (first < end && row[first] == 0)
        first++;
    while (first < end && row[end - 1] == 0)
        end--;
    return (itr_channel_values){first, end - first, row + first};
}

void itr_profile_finish(itr_profile *profile)
{
    size_t channels = profile->channels;
    for (int g = 0; g < profile->count; g++)
        add_waiting_rings(profile, &profile->grids[g]);
    for (int w = 0; w < profile->widths; w++) {
        itr_channel_values areas = filled_part(profile->by_width + w * channels, profile->channels);
        double sigma = profile->least_sigma * exp(w * WIDTH_STEP);
        if (areas.count)
            spread(profile, grid_for(profile, sigma), &(double){0}, 1, sigma, areas);
    }
    for (grid *coarse = profile->grids + profile->count - 1; coarse > profile->finest; coarse--)
        for (int i = 0; i <= 2 * coarse->zero; i++) {
            itr_channel_values areas = filled_part(coarse->cells + i * channels, profile->channels);
            if (areas.count)
                spread(profile, coarse - 1, &(double){(i - coarse->zero) * coarse->width}, 1,
                       coarse->width, areas);
        }
}

void itr_profile_select(itr_profile *profile, int first, int count)
{
    const double *cells = profile->finest->cells + first;
    size_t channels = profile->channels;
    int start = 0, end = 2 * profile->finest->zero + 1;
    while (start < end && !filled_part(cells + start * channels, count).count)
        start++;
    while (start < end && !filled_part(cells + (end - 1) * channels, count).count)
        end--;
    profile->chosen = count;
    profile->first_cell = start;
    profile->cell_count = end - start;
    profile->shapes = g_renew(double, profile->shapes, (size_t)count *(end - start) + 1);
    for (int i = start; i < end; i++)
        for (int c = 0; c < count; c++)
            profile->shapes[c * (end - start) + i - start] = cells[i * channels + c];
}

void itr_profile_mix(itr_profile *profile, const double *mixture)
{
    int count = profile->cell_count;
    double *area = profile->area + TAPS, *below = profile->below + TAPS, sum = 0;
    memset(area, 0, sizeof(double) * (count + TAPS));
    for (int c = 0; c < profile->chosen; c++)
        add_to_rows(area, 0, mixture + c, 1,
                    (itr_channel_values){0, count, profile->shapes + (size_t)c * count});
    for (int i = 0; i < count + TAPS; i++) {
        below[i] = sum;
        sum += area[i] = MAX(area[i], 0);
    }
}

typedef double tap_table[PHASES + 1][TAPS];

/* The share of each nearby cell's Gaussian that lies below a place. */
static const tap_table *shares_below(void)
{
    static tap_table share;
    static gsize known;
    if (g_once_init_enter(&known)) {
        for (int phase = 0; phase <= PHASES; phase++)
            for (int tap = 0; tap < TAPS; tap++)
                share[phase][tap] = erfc((tap + 1 - REACH - (double)phase / PHASES) / M_SQRT2) / 2;
        g_once_init_leave(&known, 1);
    }
    return (const tap_table *)&share;
}

/* What lies below a place, which is counted in cells from the first that is filled. */
static double area_below(const itr_profile *profile, const tap_table *share, double at)
{
    if (at <= -REACH || at >= profile->cell_count + REACH - 1)
        return at < 0 ? 0 : profile->below[TAPS + profile->cell_count];
    double place = (at + REACH) * PHASES, rest = place - (int)place;
    int first = (int)place / PHASES + 1, phase = (int)place % PHASES;
    const double *area = profile->area + first, *low = (*share)[phase], *high = (*share)[phase + 1];
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int tap = 0; tap < TAPS; tap++)
        sum += area[tap] * (low[tap] + rest * (high[tap] - low[tap]));
    return profile->below[first] + sum;
}

/* The Doppler shift is that of first order: an energy is multiplied by 1 + v / c. */
void itr_profile_draw(const itr_profile *profile, double energy, double photons, itr_bins bins,
                      double *sums)
{
    const tap_table *share = shares_below();
    double whole = profile->below[TAPS + profile->cell_count],
           cell_kev = energy * profile->finest->width;
    double first_kev = energy + (profile->first_cell - profile->finest->zero) * cell_kev;
    double last_kev = first_kev + (profile->cell_count + REACH) * cell_kev;
    if (!(whole > 0))
        return;
    int bin = itr_bins_find(bins, first_kev - REACH * cell_kev);
    double before = area_below(profile, share, (bins.edge[bin] - first_kev) / cell_kev);
    for (; bin < bins.count && bins.edge[bin] < last_kev; bin++) {
        double after = area_below(profile, share, (bins.edge[bin + 1] - first_kev) / cell_kev);
        sums[bin] += photons * (MAX(after - before, 0) / whole);
        before = after;
    }
}
