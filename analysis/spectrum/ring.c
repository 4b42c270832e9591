/* Lengths here are in sigmas. Without heat, a ring of swing w has the profile
 * 1 / (pi sqrt(u (2w - u))) at a depth u inside either of its two peaks. Far from the peaks, the
 * Gaussian only adds half of the second derivative. Near one, the Gaussian mean of u^-1/2 is taken
 * from a table, and the other factor, which is smooth there, is expanded about the mean depth. */
#include "analysis/spectrum/ring.h"

#include "cpu.h"

#include <glib.h>
#include <math.h>

/* The table runs from OUTSIDE a peak to INSIDE it. */
enum { OUTSIDE = 6, INSIDE = (int)ITR_RING_LEAST_SWING, PER_SIGMA = 64 };
enum { NODES = (OUTSIDE + INSIDE) * PER_SIGMA + 2 };

typedef struct {
    float height;         /* the Gaussian mean of u^-1/2 */
    float mean, variance; /* of u, weighted so */
} peak_node;

/* The trapezoid rule in sqrt(u), in which the integrand is smooth and even. */
static peak_node integrate_peak(double depth)
{
    const double step = 0.05, last = sqrt(INSIDE + 8);
    double moment[3] = {0};
    for (int i = 0; i * step < last; i++) {
        double u = i * step * i * step, weight = (i ? 2 : 1) * exp(-(depth - u) * (depth - u) / 2);
        moment[0] += weight;
        moment[1] += weight * u;
        moment[2] += weight * u * u;
    }
    double mean = moment[1] / moment[0];
    return (peak_node){moment[0] * step / sqrt(2 * G_PI), mean,
                       moment[2] / moment[0] - mean * mean};
}

static const peak_node *peak_table(void)
{
    static peak_node nodes[NODES];
    static gsize known;
    if (g_once_init_enter(&known)) {
        for (int n = 0; n < NODES; n++)
            nodes[n] = integrate_peak((double)n / PER_SIGMA - OUTSIDE);
        g_once_init_leave(&known, 1);
    }
    return nodes;
}

/* These two give pi times the profile. Single precision makes their roots and ratios quicker. */

static inline float near_peak(const peak_node *table, float swing, float depth)
{
    float at = (depth + OUTSIDE) * PER_SIGMA, along = at - (float)(int)at;
    const peak_node *node = table + (int)at;
    float per_rest = 1 / (2 * swing - node->mean - along * (node[1].mean - node->mean));
    return (node->height + along * (node[1].height - node->height)) * sqrtf(per_rest) *
           (1 + 0.375F * node->variance * per_rest * per_rest);
}

static inline float between_peaks(float swing, float x)
{
    float inverse = 1 / MAX((swing - x) * (swing + x), 1);
    return sqrtf(inverse) * (1 + (swing * swing / 2 + x * x) * inverse * inverse);
}

ITR_FOR_EACH_CPU static void fill(const itr_ring *ring, int first, int count, double *values)
{
    const peak_node *table = peak_table();
    float per_sigma = 1 / (float)ring->sigma, scale = per_sigma * (float)M_1_PI;
    float swing = (float)ring->swing * per_sigma, centre = (float)(ring->centre - first);
#pragma omp simd
    for (int i = 0; i < ITR_RING_VALUES; i++)
        values[i] = scale * between_peaks(swing, ((float)i - centre) * per_sigma);
    float smooth = (float)MAX(ring->swing - INSIDE * ring->sigma, 0);
    for (int i = 0; i < count && (float)i < centre - smooth; i++)
        values[i] = scale * near_peak(table, swing, swing + ((float)i - centre) * per_sigma);
    for (int i = count - 1; i >= 0 && (float)i >= centre + smooth; i--)
        values[i] = scale * near_peak(table, swing, swing - ((float)i - centre) * per_sigma);
}

void itr_ring_profile(const itr_ring *ring, int first, int count, double values[ITR_RING_VALUES])
{
    fill(ring, first, count, values);
}
