#include "analysis/map/smoothing.h"

#include "core/tree.h"

#include <math.h>

/* A radius is a multiple of the distance to one of the neighbours, in 1D, 2D and 3D. These leave
 * ripples of under 1% on a lattice. */
static const struct {
    int neighbour;
    double multiple;
} rules[] = {{4, 1}, {ITR_MOST_NEIGHBOURS, 1}, {10, 1.7}};

void itr_smoothing_find(const itr_map_tracers *tracers, double factor, itr_smoothing *smoothing)
{
    /* Squares of cm would overflow single precision. */
    double unit = 1;
    for (int a = 0; a < tracers->axes; a++)
        for (size_t t = 0; t < tracers->count; t++)
            unit = MAX(unit, fabs(tracers->position[a][t]));
    g_autofree itr_point *points = g_new0(itr_point, tracers->count);
    for (size_t t = 0; t < tracers->count; t++) {
        points[t].tracer = (uint32_t)t;
        for (int a = 0; a < tracers->axes; a++)
            points[t].at[a] = (float)(tracers->position[a][t] / unit);
    }
    g_autoptr(itr_tree) tree = itr_tree_create(points, tracers->count);

    int neighbour = (int)MIN((size_t)rules[tracers->axes - 1].neighbour, tracers->count - 1);
    double multiple = factor * rules[tracers->axes - 1].multiple * unit;
    smoothing->radii = g_new(float, tracers->count);
    smoothing->order = g_new(uint32_t, tracers->count);
    g_autofree float *squares = g_new(float, tracers->count);
    itr_tree_spacings(tree, neighbour, squares);
    for (size_t p = 0; p < tracers->count; p++) {
        double radius = multiple * sqrtf(squares[p]);
        smoothing->radii[points[p].tracer] = (float)MIN(radius, G_MAXFLOAT);
        smoothing->order[p] = points[p].tracer;
    }
}
