#include "pipeline/setup/lattice.h"

#include "core/order.h"

#include <math.h>
#include <stdlib.h>

/* As shares of the extent, of a step, and of the nodes. */
static const double ROUNDING = 1e-6, UNEVENNESS = 0.01, LEAST_FILLING = 0.02;

typedef struct {
    float *node;
    size_t count;
    double step; /* or 0 if uneven */
} axis_nodes;

struct itr_lattice {
    const itr_seeding *sample;
    axis_nodes axis[3];
    double nodes;
};

static int compare_floats(const void *one, const void *other)
{
    float a = *(const float *)one, b = *(const float *)other;
    return (a > b) - (a < b);
}

/* The sample may miss nodes, as at the tips of a sphere, so gaps may be several steps. */
static double even_step(const float *node, size_t count)
{
    double step = INFINITY, extent = (double)node[count - 1] - node[0];
    for (size_t i = 1; i < count; i++)
        step = MIN(step, (double)node[i] - node[i - 1]);
    step = extent / rint(extent / step);
    for (size_t i = 1; i < count; i++)
        if (fabs(remainder((double)node[i] - node[0], step)) > UNEVENNESS * step)
            return 0;
    return step;
}

static axis_nodes find_nodes(const itr_seeding *sample, int axis)
{
    axis_nodes found = {.node = g_new(float, sample->count), .count = 1};
    float *node = found.node;
    for (size_t i = 0; i < sample->count; i++)
        node[i] = sample->seeds[i].at[axis];
    qsort(node, sample->count, sizeof *node, compare_floats);
    double same = sample->axes > 1 ? ROUNDING * ((double)node[sample->count - 1] - node[0]) : 0;
    for (size_t i = 1; i < sample->count; i++)
        if (node[i] - node[found.count - 1] > same)
            node[found.count++] = node[i];
    found.step = found.count > 1 ? even_step(node, found.count) : 0;
    return found;
}

itr_lattice *itr_lattice_find(const itr_seeding *sample)
{
    if (sample->count == 0)
        return NULL;
    g_autoptr(itr_lattice) lattice = g_new(itr_lattice, 1);
    *lattice = (itr_lattice){.sample = sample, .nodes = 1};
    for (int axis = 0; axis < sample->axes; axis++) {
        lattice->axis[axis] = find_nodes(sample, axis);
        lattice->nodes *= (double)lattice->axis[axis].count;
        if (lattice->axis[axis].count < 2)
            return NULL;
    }
    return g_steal_pointer(&lattice);
}

void itr_lattice_free(itr_lattice *lattice)
{
    for (int axis = 0; lattice && axis < 3; axis++)
        g_free(lattice->axis[axis].node);
    g_free(lattice);
}

bool itr_lattice_is_full(const itr_lattice *lattice)
{
    return lattice->nodes == (double)lattice->sample->total;
}

double itr_lattice_cell(const itr_lattice *lattice)
{
    double cell = (double)lattice->sample->total > LEAST_FILLING * lattice->nodes;
    for (int axis = 0; axis < lattice->sample->axes; axis++)
        cell *= lattice->axis[axis].step;
    return cell;
}

static guint64 key_of(const itr_lattice *lattice, const itr_seed *seed, int shifted_axis)
{
    guint64 key = 0;
    for (int axis = 0; axis < lattice->sample->axes; axis++) {
        const axis_nodes *nodes = &lattice->axis[axis];
        key = key * 0x200003 + (axis == shifted_axis) +
              (guint64)llrint(((double)seed->at[axis] - nodes->node[0]) / nodes->step);
    }
    return key;
}

bool itr_lattice_is_contiguous(const itr_lattice *lattice)
{
    enum { FEWEST_TO_TELL = 10, NO_AXIS = -1 };
    const double least_share = 0.3; /* a shell one cell thick has some 0.4 */
    const itr_seeding *sample = lattice->sample;
    const double drawn = sample->share * (double)sample->count / (double)sample->total;
    const double possible = drawn * (double)sample->count;
    if (drawn < 1 && possible < FEWEST_TO_TELL)
        return true;
    g_autofree guint64 *keys = g_new(guint64, sample->count);
    for (size_t i = 0; i < sample->count; i++)
        keys[i] = key_of(lattice, &sample->seeds[i], NO_AXIS);
    qsort(keys, sample->count, sizeof *keys, itr_int64_compare);
    for (int axis = 0; axis < sample->axes; axis++) {
        double pairs = 0;
        for (size_t i = 0; i < sample->count; i++) {
            const guint64 next = key_of(lattice, &sample->seeds[i], axis);
            pairs += bsearch(&next, keys, sample->count, sizeof next, itr_int64_compare) != NULL;
        }
        if (pairs < least_share * possible)
            return false;
    }
    return true;
}

/* The end cells reach as far outward as inward. */
static void find_halfways(const axis_nodes *nodes, float at, double *lower, double *upper)
{
    const float *node = nodes->node;
    size_t i = 0, last = nodes->count - 1;
    for (size_t end = last; i < end;) {
        size_t middle = (i + end) / 2;
        if (at > ((double)node[middle] + node[middle + 1]) / 2)
            i = middle + 1;
        else
            end = middle;
    }
    size_t below = MAX(i, 1), above = MIN(i + 1, last);
    *lower = node[i] - ((double)node[below] - node[below - 1]) / 2;
    *upper = node[i] + ((double)node[above] - node[above - 1]) / 2;
}

double itr_lattice_volume(const itr_lattice *lattice, bool by_step, const itr_seed *seed)
{
    const itr_coordinates *coordinates = lattice->sample->coordinates;
    const itr_geometry *geometry = coordinates->geometry;
    double lower[3] = {0}, upper[3] = {0}, sides = 1;
    for (int axis = 0; axis < lattice->sample->axes; axis++) {
        const axis_nodes *nodes = &lattice->axis[axis];
        double at = seed->at[axis];
        lower[axis] = at - nodes->step / 2;
        upper[axis] = at + nodes->step / 2;
        if (!by_step)
            find_halfways(nodes, seed->at[axis], &lower[axis], &upper[axis]);
        double slack = UNEVENNESS * (upper[axis] - lower[axis]);
        if (geometry->has_domain && at > geometry->lower[axis] - slack &&
            at < geometry->upper[axis] + slack) {
            lower[axis] = MAX(lower[axis], geometry->lower[axis]);
            upper[axis] = MIN(upper[axis], geometry->upper[axis]);
        }
        if (axis == 0 && at >= 0 && coordinates->curved)
            lower[0] = MAX(lower[0], 0);
        sides *= upper[axis] - lower[axis];
    }
    return sides * itr_cell_weight(coordinates, lower, upper) /
           (by_step ? lattice->sample->share : 1);
}

/* From node i - 1 to node i. */
static double step_to(const axis_nodes *nodes, size_t i)
{
    return (double)nodes->node[i] - nodes->node[i - 1];
}

/* Wider than the steps near it. Along a lone axis any seeds make a lattice, so there those steps
 * must also change smoothly. */
static bool parts_lattices(const axis_nodes *nodes, size_t i, bool must_be_smooth)
{
    enum { COMPARED = 3 };
    const double wider = 1.5, smoothness = 0.2;
    if (i < 2 || i + 1 >= nodes->count)
        return false;
    for (size_t j = MAX(i, COMPARED + 1) - COMPARED; j <= i + COMPARED && j < nodes->count; j++) {
        const size_t inward = j < i ? j + 1 : j - 1;
        if (j != i && (step_to(nodes, i) < wider * step_to(nodes, j) ||
                       (must_be_smooth && inward != i &&
                        fabs(step_to(nodes, j) / step_to(nodes, inward) - 1) > smoothness)))
            return false;
    }
    return true;
}

/* Random seeds leave a gap of 25 times their mean step about once in a million. */
static bool parts_clouds(const axis_nodes *nodes, size_t i)
{
    enum { STEPS = 16 };
    const double wider = 25;
    const float *node = nodes->node;
    return i > STEPS && i + STEPS < nodes->count &&
           step_to(nodes, i) * STEPS > wider * MAX((double)node[i - 1] - node[i - 1 - STEPS],
                                                   (double)node[i + STEPS] - node[i]);
}

void itr_lattice_find_gaps(const itr_lattice *lattice, int axis, GArray *middles)
{
    enum { SEEDS_TO_MISS_NO_NODE = 16 };
    const itr_seeding *sample = lattice->sample;
    const axis_nodes *nodes = &lattice->axis[axis];
    const bool is_whole = (int64_t)sample->count == sample->total && sample->share == 1;
    const bool has_all_nodes =
        sample->count >= SEEDS_TO_MISS_NO_NODE * nodes->count ||
        (is_whole && (sample->axes == 1 || sample->count >= 2 * nodes->count));
    for (size_t i = 1; i < nodes->count; i++)
        if ((has_all_nodes && parts_lattices(nodes, i, sample->axes == 1)) ||
            parts_clouds(nodes, i)) {
            const double middle = nodes->node[i] - step_to(nodes, i) / 2;
            g_array_append_val(middles, middle);
        }
}
