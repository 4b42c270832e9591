/** A k-d tree, for finding the tracers nearest to a place. */
#ifndef ITR_CORE_TREE_H
#define ITR_CORE_TREE_H

#include <glib.h>
#include <stdint.h>

typedef struct {
    float at[3];
    uint32_t tracer;
} itr_point;

typedef struct {
    float distance_squared;
    uint32_t tracer;
} itr_neighbour;

typedef struct itr_tree itr_tree;

/** Reorders `points`, and borrows them. There is at least one. */
itr_tree *itr_tree_create(itr_point *points, size_t count);
void itr_tree_free(itr_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_tree, itr_tree_free)

/** The longest side of the box around the points. */
float itr_tree_extent(const itr_tree *tree);

/** Find the `wanted` nearest points, nearest first. Any that it lacks are infinitely far. */
void itr_tree_nearest(const itr_tree *tree, const float at[3], int wanted, itr_neighbour *nearest);

/** The same points in the same order, but found sooner if they are many and a squared distance is
 *  known within which they are likely to lie. */
void itr_tree_nearest_within(const itr_tree *tree, const float at[3], int wanted,
                             float likely_squared, itr_neighbour *nearest);

enum { ITR_MOST_NEIGHBOURS = 24 };

/** For each point, in the order that the tree has given them, the squared distance to its
 *  `neighbour`th nearest other point. It is much faster than a search for each. */
void itr_tree_spacings(const itr_tree *tree, int neighbour, float *distances_squared);

#endif
