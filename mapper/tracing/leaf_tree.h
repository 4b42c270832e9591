/** Finds the leaf block that holds a place: a k-d tree whose planes are the blocks' own faces. */
#ifndef ITR_MAPPER_TRACING_LEAF_TREE_H
#define ITR_MAPPER_TRACING_LEAF_TREE_H

#include "io/mesh/dump.h"

typedef struct {
    double plane;
    int axis;
    int side[2]; /* below the plane and from it on: a node, or ~ of a leaf's index */
} itr_leaf_node;

typedef struct {
    itr_leaf_node *nodes; /* free them with g_free, also after a failure */
    int root;
} itr_leaf_tree;

/** Fails unless the dump's leaves fill its domain. Their edges, which files round, are moved onto
 *  the planes, so a place is within a leaf's edges exactly if the tree leads to that leaf. */
itr_status itr_leaf_tree_build(itr_mesh_dump *dump, itr_leaf_tree *tree, itr_error *err);

/** Outside the domain, it gives the nearest leaf. */
static inline int itr_leaf_tree_find(const itr_leaf_tree *tree, const double at[3])
{
    int next = tree->root;
    while (next >= 0) {
        const itr_leaf_node *node = &tree->nodes[next];
        next = node->side[at[node->axis] >= node->plane];
    }
    return ~next;
}

#endif
