/* The bins, in fours, are the leaves of a binary tree. A piece is left at the few branches that it
 * covers whole, and the branches' sums are handed down once, at the end. Nothing is ever
 * subtracted, so a faint bin beside a bright one keeps its digits. */
#include "analysis/emission/bins.h"

#include "cpu.h"

#include <string.h>

enum { NODES = ITR_PIECE_NODES, MOST_DEPTH = 32, LEAF_BINS = 4 };
typedef double nodal[NODES];

static const nodal GAUSS_X = {-0.9602898564975363, -0.7966664774136267, -0.5255324099163290,
                              -0.1834346424956498, 0.1834346424956498,  0.5255324099163290,
                              0.7966664774136267,  0.9602898564975363};
static const nodal GAUSS_WEIGHT = {0.1012285362903763, 0.2223810344533745, 0.3137066458778873,
                                   0.3626837833783620, 0.3626837833783620, 0.3137066458778873,
                                   0.2223810344533745, 0.1012285362903763};

struct itr_integrator {
    itr_bins bins;
    double *sums;
    int capacity;          /* a power of two that is not below the number of bins */
    int recent;            /* the bin in which the last piece ended */
    nodal *branches;       /* their values at their nodes, level by level from the root */
    nodal cardinal[NODES]; /* the coefficients of the polynomial that is 1 at one node alone */
};

int itr_bins_find(itr_bins bins, double energy)
{
    const double *end = bins.edge + 1;
    for (int left = bins.count; left > 1; left -= left / 2)
        end += end[left / 2 - 1] <= energy ? left / 2 : 0;
    return (int)(end - bins.edge) - (*end > energy);
}

itr_piece itr_piece_between(double lower, double upper)
{
    itr_piece piece = {.lower = lower, .upper = upper};
    for (int i = 0; i < NODES; i++)
        piece.energy[i] = lower + (upper - lower) * (1 + GAUSS_X[i]) / 2;
    return piece;
}

itr_integrator *itr_integrator_create(itr_bins bins, double *sums)
{
    itr_integrator *self = g_new0(itr_integrator, 1);
    self->bins = bins;
    self->sums = sums;
    self->capacity = 1 << g_bit_storage(bins.count);
    self->branches = g_new0(nodal, self->capacity / (LEAF_BINS / 2));
    for (int i = 0; i < NODES; i++) {
        double *product = self->cardinal[i];
        product[0] = 1;
        for (int j = 0; j < NODES; j++)
            for (int k = NODES - 1; k >= 0 && j != i; k--)
                product[k] = ((k ? product[k - 1] : 0) - GAUSS_X[j] * product[k]) /
                             (GAUSS_X[i] - GAUSS_X[j]);
    }
    return self;
}

/* In powers of x, which runs from -1 to 1 over its interval. */
typedef struct {
    double lower, upper, scale;
    nodal coefficient;
} polynomial;

static inline void fit(const itr_integrator *self, const itr_piece *piece, polynomial *p)
{
    p->lower = piece->lower;
    p->upper = piece->upper;
    p->scale = 1 / (piece->upper - piece->lower);
#pragma omp simd
    for (int k = 0; k < NODES; k++) {
        double sum = 0;
#pragma GCC unroll 8
        for (int i = 0; i < NODES; i++)
            sum += piece->value[i] * self->cardinal[i][k];
        p->coefficient[k] = sum;
    }
}

/* Add the values at the nodes of part of the interval. */
static inline void add_values(const polynomial *p, double lower, double upper, double *restrict sum)
{
    const double *c = p->coefficient, middle = ((lower - p->lower) + (upper - p->upper)) * p->scale;
    const double half = (upper - lower) * p->scale;
#pragma omp simd
    for (int i = 0; i < NODES; i++) {
        double x = middle + half * GAUSS_X[i], square = x * x;
        sum[i] += ((c[0] + c[1] * x) + (c[2] + c[3] * x) * square) +
                  ((c[4] + c[5] * x) + (c[6] + c[7] * x) * square) * (square * square);
    }
}

static inline void add_to_bin(itr_integrator *self, const polynomial *p, int bin)
{
    double lower = MAX(self->bins.edge[bin], p->lower);
    double upper = MIN(self->bins.edge[bin + 1], p->upper), sum = 0;
    nodal value = {0};
    add_values(p, lower, upper, value);
    for (int i = 0; i < NODES; i++)
        sum += GAUSS_WEIGHT[i] * value[i];
    self->sums[bin] += sum * (upper - lower) / 2;
}

/* A branch is named by the edge in its middle. This is half the number of its bins. */
static inline int half_of(int branch)
{
    return branch & -branch;
}

static inline double *values_of(const itr_integrator *self, int branch)
{
    return self->branches[(self->capacity + branch) >> (__builtin_ctz(branch) + 1)];
}

/* Pieces mostly follow one another, and bins are mostly even. */
static inline int find_near(itr_integrator *self, double energy)
{
    const double *edge = self->bins.edge, *recent = edge + self->recent;
    double guess = self->recent + (energy - recent[0]) / (recent[1] - recent[0]);
    int last = self->bins.count - 1, bin = (int)CLAMP(guess, 0, last);
    if (energy < edge[bin] || energy >= edge[bin + 1])
        bin = itr_bins_find(self->bins, energy);
    return self->recent = MIN(bin, last);
}

static inline void add_to_branch(itr_integrator *self, const polynomial *p, int branch)
{
    const double *edge = self->bins.edge + branch;
    add_values(p, edge[-half_of(branch)], edge[half_of(branch)], values_of(self, branch));
}

double itr_integrator_round(itr_integrator *integrator, double lower, double upper)
{
    int first = find_near(integrator, lower), last = find_near(integrator, upper);
    int grain = (1 << g_bit_storage(last - first)) / 8;
    integrator->recent = first;
    return grain < LEAF_BINS ? upper : integrator->bins.edge[last & -grain];
}

ITR_FOR_EACH_CPU static void deposit(itr_integrator *integrator, const itr_piece *piece)
{
    polynomial p;
    fit(integrator, piece, &p);
    int first = find_near(integrator, piece->lower), last = find_near(integrator, piece->upper);
    const double *edge = integrator->bins.edge;
    int start = first + (piece->lower > edge[first]), end = last;
    if (start > first)
        add_to_bin(integrator, &p, first);
    if (last >= start && piece->upper > edge[last])
        add_to_bin(integrator, &p, last);
    /* The bins between those lie in whole branches, once the ends are taken off. The branches are
     * listed first, since which of them count is beyond the processor's guessing. */
    int branches[2 * MOST_DEPTH], count = 0;
    for (; start < end && start % LEAF_BINS; start++)
        add_to_bin(integrator, &p, start);
    while (start < end && end % LEAF_BINS)
        add_to_bin(integrator, &p, --end);
    for (int size = LEAF_BINS; start < end; size *= 2) {
        branches[count] = start + size / 2;
        count += (start & size) != 0;
        start += start & size;
        branches[count] = end - size / 2;
        count += (end & size) != 0;
        end -= end & size;
    }
    for (int b = 0; b < count; b++)
        add_to_branch(integrator, &p, branches[b]);
}

void itr_integrator_add(itr_integrator *integrator, const itr_piece *piece)
{
    deposit(integrator, piece);
}

ITR_FOR_EACH_CPU static void hand_down(itr_integrator *integrator)
{
    const double *edge = integrator->bins.edge;
    for (int half = integrator->capacity / 2; half >= LEAF_BINS / 2; half /= 2)
        for (int branch = half; branch + half <= integrator->bins.count; branch += 2 * half) {
            itr_piece piece = {.lower = edge[branch - half], .upper = edge[branch + half]};
            memcpy(piece.value, values_of(integrator, branch), sizeof piece.value);
            if (piece.value[0] == 0 && piece.value[NODES - 1] == 0)
                continue;
            polynomial p;
            fit(integrator, &piece, &p);
            if (half >= LEAF_BINS) {
                add_to_branch(integrator, &p, branch - half / 2);
                add_to_branch(integrator, &p, branch + half / 2);
            } else {
                for (int bin = branch - half; bin < branch + half; bin++)
                    add_to_bin(integrator, &p, bin);
            }
        }
}

void itr_integrator_finish(itr_integrator *integrator)
{
    hand_down(integrator);
    g_free(integrator->branches);
    g_free(integrator);
}
