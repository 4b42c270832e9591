/* Node n holds a run of the points, and its children 2n and 2n + 1 two nearly equal parts of that
 * run. */
#include "core/tree.h"

#include "cpu.h"

#include <math.h>
#include <stdbool.h>

enum { LEAF_SIZE = 16, MOST_IN_REACH = 160, POINTS_WORTH_A_THREAD = 1 << 14 };

/* Tight around a node's points, so that a search from within a void skips most of its rim. */
typedef struct {
    float lower[3], upper[3];
} bounds;

struct itr_tree {
    itr_point *points;
    size_t count;
    bounds *nodes;
};

typedef struct {
    const itr_tree *tree;
    const float *at;
    int last;
    itr_neighbour *nearest;
} search;

static bounds bounds_of(const itr_point *points, size_t count)
{
    bounds box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (size_t p = 0; p < count; p++)
        for (int a = 0; a < 3; a++) {
            box.lower[a] = MIN(box.lower[a], points[p].at[a]);
            box.upper[a] = MAX(box.upper[a], points[p].at[a]);
        }
    return box;
}

static int longest_axis(const bounds *box)
{
    int longest = 0;
    for (int a = 1; a < 3; a++)
        if (box->upper[a] - box->lower[a] > box->upper[longest] - box->lower[longest])
            longest = a;
    return longest;
}

/* The first child's points fill whole leaves, so that a leaf's search uses all of its lanes. */
static size_t lower_count(size_t count)
{
    return (count + LEAF_SIZE - 1) / LEAF_SIZE / 2 * LEAF_SIZE;
}

/* Move the points below `limit` to the front, and count them. It has no branch to mispredict. */
static size_t partition(itr_point *points, size_t count, int axis, float limit)
{
    size_t below = 0;
    for (size_t p = 0; p < count; p++) {
        bool moves = points[p].at[axis] < limit;
        itr_point point = points[p];
        points[p] = points[below];
        points[below] = point;
        below += moves;
    }
    return below;
}

/* Quickselect: afterwards none of the first `lower` points lies beyond one of the others. Pivots
 * are pseudo-random, since tracers come in smooth orders that defeat any fixed choice. */
static void split(itr_point *points, size_t count, size_t lower, int axis)
{
    uint64_t random = count;
    for (size_t first = 0, end = count; first < lower && lower < end;) {
        random = random * 6364136223846793005U + 1442695040888963407U; /* Knuth's MMIX generator */
        float pivot = points[first + (random >> 32) % (end - first)].at[axis];
        size_t below = partition(points + first, end - first, axis, pivot);
        if (below == 0) /* the pivot is the least, so pass over all that equal it */
            first +=
                MAX(partition(points + first, end - first, axis, nextafterf(pivot, INFINITY)), 1);
        else if (first + below <= lower)
            first += below;
        else
            end = first + below;
    }
}

static void build(itr_tree *tree, size_t node, itr_point *points, size_t count)
{
    bounds box = tree->nodes[node] = bounds_of(points, count);
    if (count <= LEAF_SIZE)
        return;
    size_t lower = lower_count(count);
    split(points, count, lower, longest_axis(&box));
#pragma omp task if (count > POINTS_WORTH_A_THREAD)
    build(tree, 2 * node, points, lower);
    build(tree, 2 * node + 1, points + lower, count - lower);
}

itr_tree *itr_tree_create(itr_point *points, size_t count)
{
    size_t leaves = 1;
    while (leaves * LEAF_SIZE < count)
        leaves *= 2;
    itr_tree *tree = g_new(itr_tree, 1);
    *tree = (itr_tree){.points = points, .count = count, .nodes = g_new(bounds, 2 * leaves)};
#pragma omp parallel if (count > POINTS_WORTH_A_THREAD)
#pragma omp single
    build(tree, 1, points, count);
    return tree;
}

void itr_tree_free(itr_tree *tree)
{
    if (tree)
        g_free(tree->nodes);
    g_free(tree);
}

float itr_tree_extent(const itr_tree *tree)
{
    const bounds *root = &tree->nodes[1];
    int a = longest_axis(root);
    return root->upper[a] - root->lower[a];
}

static float gap_squared(const bounds *box, const float at[3])
{
    float sum = 0;
    for (int a = 0; a < 3; a++) {
        float above_lower = MAX(at[a], box->lower[a]);
        float gap = at[a] - MIN(above_lower, box->upper[a]);
        sum += gap * gap;
    }
    return sum;
}

static inline float squared_distance(const itr_point *point, const float at[3])
{
    float x = point->at[0] - at[0], y = point->at[1] - at[1], z = point->at[2] - at[2];
    return x * x + y * y + z * z;
}

static void consider(const search *s, const itr_point *point)
{
    float distance_squared = squared_distance(point, s->at);
    int place = s->last;
    if (distance_squared >= s->nearest[place].distance_squared)
        return;
    for (; place > 0 && s->nearest[place - 1].distance_squared > distance_squared; place--)
        s->nearest[place] = s->nearest[place - 1];
    s->nearest[place] = (itr_neighbour){distance_squared, point->tracer};
}

static void visit(const search *s, size_t node, const itr_point *points, size_t count)
{
    if (count <= LEAF_SIZE) {
        for (size_t p = 0; p < count; p++)
            consider(s, &points[p]);
        return;
    }
    const bounds *children = &s->tree->nodes[2 * node];
    float gaps[] = {gap_squared(&children[0], s->at), gap_squared(&children[1], s->at)};
    size_t starts[] = {0, lower_count(count), count};
    size_t nearer = gaps[1] < gaps[0];
    for (size_t turn = 0; turn < 2; turn++) {
        size_t child = nearer ^ turn;
        if (gaps[child] < s->nearest[s->last].distance_squared)
            visit(s, 2 * node + child, points + starts[child], starts[child + 1] - starts[child]);
    }
}

void itr_tree_nearest(const itr_tree *tree, const float at[3], int wanted, itr_neighbour *nearest)
{
    for (int n = 0; n < wanted; n++)
        nearest[n] = (itr_neighbour){.distance_squared = INFINITY};
    search s = {.tree = tree, .at = at, .last = wanted - 1, .nearest = nearest};
    visit(&s, 1, tree->points, tree->count);
}

/* The points within a distance, in the order in which a search meets them. */
typedef struct {
    const itr_tree *tree;
    const float *at;
    float reach_squared;
    int count; /* above MOST_IN_REACH if they are too many */
    float distance_squared[MOST_IN_REACH + LEAF_SIZE];
    uint32_t tracer[MOST_IN_REACH + LEAF_SIZE];
} ball;

static void collect(ball *self, size_t node, const itr_point *points, size_t count)
{
    if (count <= LEAF_SIZE) {
        int next = self->count;
        for (const itr_point *point = points; point < points + count; point++) {
            const float squared = squared_distance(point, self->at);
            self->distance_squared[next] = squared;
            self->tracer[next] = point->tracer;
            next += squared < self->reach_squared;
        }
        self->count = next;
        return;
    }
    const bounds *children = &self->tree->nodes[2 * node];
    float gaps[] = {gap_squared(&children[0], self->at), gap_squared(&children[1], self->at)};
    size_t starts[] = {0, lower_count(count), count};
    size_t nearer = gaps[1] < gaps[0];
    for (size_t turn = 0; turn < 2; turn++) {
        size_t child = nearer ^ turn;
        if (gaps[child] < self->reach_squared && self->count <= MOST_IN_REACH)
            collect(self, 2 * node + child, points + starts[child],
                    starts[child + 1] - starts[child]);
    }
}

/* Counting those that come before each point has no branch to mispredict, as sorting has. */
ITR_FOR_EACH_CPU static void keep_nearest(const ball *self, int wanted, itr_neighbour *nearest)
{
    const float *squared = self->distance_squared;
    for (int first = 0; first < self->count; first += LEAF_SIZE) {
        int before[LEAF_SIZE] = {0};
        for (int other = 0; other < self->count; other++)
#pragma omp simd
            for (int l = 0; l < LEAF_SIZE; l++)
                before[l] += (squared[other] < squared[first + l]) |
                             ((squared[other] == squared[first + l]) & (other < first + l));
        for (int l = 0; l < MIN(LEAF_SIZE, self->count - first); l++)
            if (before[l] < wanted)
                nearest[before[l]] = (itr_neighbour){squared[first + l], self->tracer[first + l]};
    }
}

void itr_tree_nearest_within(const itr_tree *tree, const float at[3], int wanted,
                             float likely_squared, itr_neighbour *nearest)
{
    ball found = {.tree = tree, .at = at, .reach_squared = likely_squared};
    collect(&found, 1, tree->points, tree->count);
    if (found.count >= wanted && found.count <= MOST_IN_REACH)
        keep_nearest(&found, wanted, nearest);
    else
        itr_tree_nearest(tree, at, wanted, nearest);
}

/* A node, and its run of the points. */
typedef struct {
    size_t node, first, count;
} branch;

static branch half_of(branch whole, size_t side)
{
    size_t lower = lower_count(whole.count);
    return (branch){2 * whole.node + side, whole.first + side * lower,
                    side ? whole.count - lower : lower};
}

/* The points of a leaf search together, one in each lane of the processor's vectors. */
typedef struct {
    float at[3][LEAF_SIZE];
    float nearest[ITR_MOST_NEIGHBOURS + 1][LEAF_SIZE]; /* squared distances, rising */
    int last;
} leaf_search;

static inline bool any_reaches(const leaf_search *self, const bounds *box)
{
    int any = 0;
    for (int l = 0; l < LEAF_SIZE; l++) {
        float gap[3];
#pragma GCC unroll 3
        for (int a = 0; a < 3; a++) {
            float above_lower = MAX(self->at[a][l], box->lower[a]);
            gap[a] = self->at[a][l] - MIN(above_lower, box->upper[a]);
        }
        any |= gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2] < self->nearest[self->last][l];
    }
    return any;
}

static inline void consider_for_all(leaf_search *self, itr_point point)
{
    float squared[LEAF_SIZE];
    int any = 0;
    for (int l = 0; l < LEAF_SIZE; l++) {
        float x = point.at[0] - self->at[0][l], y = point.at[1] - self->at[1][l],
              z = point.at[2] - self->at[2][l];
        squared[l] = x * x + y * y + z * z;
        any |= squared[l] < self->nearest[self->last][l];
    }
    if (!any)
        return;
    for (int n = self->last; n > 0; n--) {
#pragma omp simd
        for (int l = 0; l < LEAF_SIZE; l++) {
            float nearer = MAX(self->nearest[n - 1][l], squared[l]);
            self->nearest[n][l] = MIN(self->nearest[n][l], nearer);
        }
    }
#pragma omp simd
    for (int l = 0; l < LEAF_SIZE; l++)
        self->nearest[0][l] = MIN(self->nearest[0][l], squared[l]);
}

ITR_FOR_EACH_CPU static void search_from_leaf(const itr_tree *tree, branch leaf, int neighbour,
                                              float *distances_squared)
{
    leaf_search self = {.last = neighbour}; /* the nearest of all is the point itself */
    for (size_t l = 0; l < LEAF_SIZE; l++) {
        for (int a = 0; a < 3; a++)
            self.at[a][l] = tree->points[leaf.first + MIN(l, leaf.count - 1)].at[a];
        for (int n = 0; n <= neighbour; n++)
            self.nearest[n][l] = INFINITY;
    }
    const float *own = tree->points[leaf.first].at;
    branch waiting[64] = {{1, 0, tree->count}}; /* one for each level at most */
    for (int depth = 1; depth > 0;) {
        branch next = waiting[--depth];
        if (!any_reaches(&self, &tree->nodes[next.node]))
            continue;
        if (next.count <= LEAF_SIZE) {
            for (size_t p = next.first; p < next.first + next.count; p++)
                consider_for_all(&self, tree->points[p]);
            continue;
        }
        const bounds *children = &tree->nodes[2 * next.node];
        size_t nearer = gap_squared(&children[1], own) < gap_squared(&children[0], own);
        waiting[depth++] = half_of(next, !nearer);
        waiting[depth++] = half_of(next, nearer);
    }
    for (size_t l = 0; l < leaf.count; l++)
        distances_squared[leaf.first + l] = self.nearest[neighbour][l];
}

static void search_from_all(const itr_tree *tree, branch from, int neighbour,
                            float *distances_squared)
{
    if (from.count <= LEAF_SIZE) {
        search_from_leaf(tree, from, neighbour, distances_squared);
        return;
    }
#pragma omp task if (from.count > POINTS_WORTH_A_THREAD)
    search_from_all(tree, half_of(from, 0), neighbour, distances_squared);
    search_from_all(tree, half_of(from, 1), neighbour, distances_squared);
}

void itr_tree_spacings(const itr_tree *tree, int neighbour, float *distances_squared)
{
#pragma omp parallel if (tree->count > POINTS_WORTH_A_THREAD)
#pragma omp single
    search_from_all(tree, (branch){1, 0, tree->count}, neighbour, distances_squared);
}
