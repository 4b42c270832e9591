#include "mapper/tracing/leaf_tree.h"

#include <float.h>
#include <math.h>

enum { DEEPEST = 1000 };

typedef struct {
    const itr_mesh_layout *layout;
    itr_mesh_leaf *leaves;
    itr_leaf_node *nodes;
    int node_count;
} builder;

typedef struct {
    double lower[3], upper[3];
} box;

static double middle_of(const itr_mesh_leaf *leaf, int axis)
{
    return (leaf->lower[axis] + leaf->upper[axis]) / 2;
}

static bool fit(const builder *job, itr_mesh_leaf *leaf, const box *room)
{
    for (int axis = 0; axis < job->layout->dimensions; axis++) {
        const double lower = leaf->lower[axis], upper = leaf->upper[axis];
        const double slack = 0.1 * (upper - lower) / job->layout->cells[axis] +
                             4 * FLT_EPSILON * fmax(fabs(lower), fabs(upper));
        if (fabs(room->lower[axis] - lower) > slack || fabs(room->upper[axis] - upper) > slack)
            return false;
        leaf->lower[axis] = room->lower[axis];
        leaf->upper[axis] = room->upper[axis];
    }
    return true;
}

/* No block reaches across the plane of a face of the coarsest ones. Of those planes, this takes the
 * one that is nearest to the mean of the blocks' places, along the axis that has the most blocks.
 */
static bool choose_plane(const builder *job, const int *members, int count, const box *room,
                         itr_leaf_node *node)
{
    int coarsest = G_MAXINT;
    for (int i = 0; i < count; i++)
        coarsest = MIN(coarsest, job->leaves[members[i]].level);
    double most_blocks = 0;
    for (int axis = 0; axis < job->layout->dimensions; axis++) {
        double least = INFINITY, most = -INFINITY, mean = 0, width = 0;
        for (int i = 0; i < count; i++) {
            const itr_mesh_leaf *leaf = &job->leaves[members[i]];
            least = MIN(least, middle_of(leaf, axis));
            most = MAX(most, middle_of(leaf, axis));
            mean += middle_of(leaf, axis);
            width += leaf->upper[axis] - leaf->lower[axis];
        }
        mean /= count;
        const double blocks = (room->upper[axis] - room->lower[axis]) / width;
        double plane = INFINITY;
        for (int i = 0; i < count && blocks > most_blocks; i++) {
            const itr_mesh_leaf *leaf = &job->leaves[members[i]];
            for (int side = 0; side < 2 && leaf->level == coarsest; side++) {
                const double face = side ? leaf->upper[axis] : leaf->lower[axis];
                if (least < face && face < most && fabs(face - mean) < fabs(plane - mean))
                    plane = face;
            }
        }
        if (plane < INFINITY) {
            most_blocks = blocks;
            *node = (itr_leaf_node){.plane = plane, .axis = axis};
        }
    }
    return most_blocks > 0;
}

static bool split(builder *job, int *members, int count, const box *room, int depth, int *link)
{
    if (count == 1) {
        *link = ~members[0];
        return fit(job, &job->leaves[members[0]], room);
    }
    itr_leaf_node *node = &job->nodes[ *link = job->node_count++];
    if (depth > DEEPEST || !choose_plane(job, members, count, room, node))
        return false;
    int below = 0;
    for (int i = 0; i < count; i++) {
        const int member = members[i];
        if (middle_of(&job->leaves[member], node->axis) < node->plane) {
            members[i] = members[below];
            members[below++] = member;
        }
    }
    box low = *room, high = *room;
    low.upper[node->axis] = high.lower[node->axis] = node->plane;
    return split(job, members, below, &low, depth + 1, &node->side[0]) &&
           split(job, members + below, count - below, &high, depth + 1, &node->side[1]);
}

itr_status itr_leaf_tree_build(itr_mesh_dump *dump, itr_leaf_tree *tree, itr_error *err)
{
    const int count = (int)dump->layout.leaves->len;
    tree->nodes = g_new0(itr_leaf_node, count);
    builder job = {&dump->layout, (itr_mesh_leaf *)dump->layout.leaves->data, tree->nodes, 0};
    g_autofree int *members = g_new(int, count);
    for (int i = 0; i < count; i++)
        members[i] = i;
    box domain;
    memcpy(domain.lower, dump->layout.geometry.lower, sizeof domain.lower);
    memcpy(domain.upper, dump->layout.geometry.upper, sizeof domain.upper);
    return split(&job, members, count, &domain, 0, &tree->root)
               ? ITR_OK
               : itr_fail(err,
                          "%s: its leaf blocks overlap or leave gaps; it is damaged, or was "
                          "written with ghost cells",
                          dump->path);
}
