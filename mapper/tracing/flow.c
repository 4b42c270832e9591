#include "mapper/tracing/flow.h"

#include "core/region.h"

#include <math.h>

enum { PAGE_CELLS = ITR_MESH_READ_CELLS };

/* The velocity and temperature with which an itr_gas begins. */
typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));

static const itr_gas no_page[PAGE_CELLS];

itr_status itr_flow_open(const itr_mesh_rules *rules, const char *path, itr_flow **out,
                         itr_error *err)
{
    itr_flow *flow = *out = g_new0(itr_flow, 1);
    ITR_TRY(itr_mesh_dump_open(rules, path, true, &flow->dump, err));
    const itr_mesh_layout *layout = flow->layout = &flow->dump->layout;
    ITR_TRY(itr_coordinates_of(&layout->geometry, layout->dimensions, &flow->coordinates, err));
    flow->page_count = (size_t)(layout->blocks * itr_mesh_block_cells(layout)) / PAGE_CELLS + 1;
    flow->pages = g_malloc0_n(flow->page_count, sizeof *flow->pages);
    return itr_leaf_tree_build(flow->dump, &flow->tree, err);
}

void itr_flow_close(itr_flow *flow)
{
    if (!flow)
        return;
    for (size_t p = 0; p < flow->page_count; p++)
        g_free(flow->pages[p]);
    g_free((void *)flow->pages);
    g_free(flow->tree.nodes);
    itr_mesh_dump_close(flow->dump);
    g_free(flow);
}

itr_status itr_flow_status(const itr_flow *flow, itr_error *err)
{
    return flow->failed ? itr_fail(err, "%s", flow->failure.message) : ITR_OK;
}

static void note_failure(itr_flow *flow, const itr_error *cause)
{
    if (!atomic_exchange(&flow->failed, true))
        flow->failure = *cause;
}

/* Two threads may read a page at once, and one of them then drops its copy. */
__attribute__((noinline)) static const itr_gas *load_page(itr_flow *flow, size_t index)
{
    if (flow->failed)
        return no_page;
    const int64_t first = (int64_t)index * PAGE_CELLS;
    const size_t count =
        (size_t)MIN(flow->layout->blocks * itr_mesh_block_cells(flow->layout) - first, PAGE_CELLS);
    const int64_t started_us = g_get_monotonic_time();
    itr_error cause;
    g_autofree itr_gas *page = g_try_new(itr_gas, count);
    if ((page ? itr_mesh_dump_read(flow->dump, first, count, page, &cause)
              : itr_fail(&cause, "%s: " ITR_OUT_OF_MEMORY, flow->dump->path)) != ITR_OK) {
        note_failure(flow, &cause);
        return no_page;
    }
    flow->cells_read += (int64_t)count;
    flow->reading_us += g_get_monotonic_time() - started_us;
    itr_gas *other = NULL;
    return atomic_compare_exchange_strong(&flow->pages[index], &other, page)
               ? g_steal_pointer(&page)
               : other;
}

static inline const itr_gas *cell_of(itr_flow *flow, int64_t cell)
{
    const size_t index = (size_t)cell / PAGE_CELLS;
    const itr_gas *page = atomic_load_explicit(&flow->pages[index], memory_order_acquire);
    return (G_LIKELY(page) ? page : load_page(flow, index)) + (size_t)cell % PAGE_CELLS;
}

__attribute__((noinline)) static itr_gas refuse(itr_flow *flow, itr_gas gas, const double at[3])
{
    g_autoptr(GString) place = g_string_new(NULL);
    for (int axis = 0; axis < flow->layout->dimensions; axis++)
        g_string_append_printf(place, "%s%.6g", axis ? ", " : "", at[axis]);
    const char *fault = !isfinite(gas.density) ? "density is NaN, infinite or too large"
                        : gas.density <= 0
                            ? "density is not positive"
                            : "temperature or velocity is NaN, infinite or too large";
    itr_error cause;
    itr_error_set(&cause, "%s: the %s at (%s), in cm and radians", flow->dump->path, fault,
                  place->str);
    note_failure(flow, &cause);
    return (itr_gas){.density = 1, .temperature = 1};
}

static inline itr_gas checked(itr_flow *flow, itr_gas gas, const double at[3])
{
    const float sum = gas.density + gas.temperature + gas.electron_temperature + gas.velocity[0] +
                      gas.velocity[1] + gas.velocity[2];
    return G_LIKELY(isfinite(sum) && gas.density > 0) ? gas : refuse(flow, gas, at);
}

itr_gas itr_flow_cell(itr_flow *flow, int64_t cell, const double at[3])
{
    return checked(flow, *cell_of(flow, cell), at);
}

bool itr_flow_confine(const itr_flow *flow, double at[3])
{
    const itr_geometry *domain = &flow->layout->geometry;
    bool left = false;
    for (int axis = 0; axis < flow->layout->dimensions; axis++) {
        const double lower = domain->lower[axis], upper = domain->upper[axis];
        if (at[axis] >= lower && at[axis] <= upper)
            continue;
        const itr_boundary boundary = flow->layout->boundary[axis][at[axis] > upper];
        if (boundary == ITR_PERIODIC_FACE)
            at[axis] -= (upper - lower) * floor((at[axis] - lower) / (upper - lower));
        at[axis] = fmin(fmax(at[axis], lower), upper);
        left |= boundary == ITR_OPEN_FACE;
    }
    return left;
}

static void enter(itr_probe *probe, const itr_mesh_leaf *leaf)
{
    const itr_mesh_layout *layout = probe->flow->layout;
    probe->leaf = leaf;
    for (int axis = 0; axis < layout->dimensions; axis++)
        probe->cells_per_length[axis] =
            layout->cells[axis] / (leaf->upper[axis] - leaf->lower[axis]);
}

void itr_probe_start(itr_probe *probe, itr_flow *flow)
{
    *probe = (itr_probe){.flow = flow};
    enter(probe, itr_flow_leaf(flow, 0));
}

static inline void move_to(itr_probe *probe, const double at[3], int dimensions)
{
    bool inside = true;
    for (int axis = 0; axis < dimensions; axis++)
        inside &= (at[axis] >= probe->leaf->lower[axis]) & (at[axis] < probe->leaf->upper[axis]);
    if (!inside)
        enter(probe, itr_flow_leaf(probe->flow, itr_leaf_tree_find(&probe->flow->tree, at)));
}

/* Cells -1 and `cells` are the mirror images of the outermost. */
static double centre_of(const itr_mesh_leaf *leaf, const int cells[3], int axis, int cell)
{
    const int inner = CLAMP(cell, 0, cells[axis] - 1);
    const double lower = itr_mesh_face(leaf, cells, axis, inner),
                 upper = itr_mesh_face(leaf, cells, axis, inner + 1);
    return (lower + upper) / 2 + (cell - inner) * (upper - lower);
}

static int search_faces(const double *faces, int cells, double x)
{
    int low = 0;
    for (int span = cells; span > 1; span -= span / 2)
        low += faces[low + span / 2] <= x ? span / 2 : 0;
    return low;
}

/* A place along an axis of a leaf, on a scale that has the centres of cells at 0, 1, 2, ... */
static inline double cell_coordinate(const itr_mesh_leaf *leaf, const int cells[3], int axis,
                                     double cells_per_length, double x)
{
    double u = (x - leaf->lower[axis]) * cells_per_length - 0.5;
    if (leaf->faces[axis]) {
        int cell = search_faces(leaf->faces[axis], cells[axis], x);
        cell -= x < centre_of(leaf, cells, axis, cell);
        const double before = centre_of(leaf, cells, axis, cell);
        u = cell + (x - before) / (centre_of(leaf, cells, axis, cell + 1) - before);
    }
    return u > -0.5 ? MIN(u, cells[axis] - 0.5) : -0.5;
}

int64_t itr_probe_cell(itr_probe *probe, const double at[3], double width[3])
{
    const itr_mesh_layout *layout = probe->flow->layout;
    const itr_coordinates *coordinates = &probe->flow->coordinates;
    move_to(probe, at, layout->dimensions);
    const itr_mesh_leaf *leaf = probe->leaf;
    int64_t index = 0;
    for (int axis = layout->dimensions - 1; axis >= 0; axis--) {
        const double u =
            cell_coordinate(leaf, layout->cells, axis, probe->cells_per_length[axis], at[axis]);
        const int cell = MIN((int)(u + 0.5), layout->cells[axis] - 1);
        index = index * layout->cells[axis] + cell;
        width[axis] = itr_mesh_face(leaf, layout->cells, axis, cell + 1) -
                      itr_mesh_face(leaf, layout->cells, axis, cell);
        if (axis == coordinates->colatitude || axis == coordinates->azimuth)
            width[axis] *= at[0];
    }
    return leaf->first_cell + index;
}

/* The cells around a place, and their weights. Corner c has bit a set if it is the upper along a.
 */
typedef struct {
    const itr_gas *gas[8];
    float weight[8];
} stencil;

static inline void weigh(stencil *around, const float share[3], int dimensions)
{
    around->weight[0] = 1;
#pragma GCC unroll 3
    for (int axis = 0; axis < dimensions; axis++)
#pragma GCC unroll 4
        for (int c = 0; c < 1 << axis; c++) {
            around->weight[c + (1 << axis)] = around->weight[c] * share[axis];
            around->weight[c] *= 1 - share[axis];
        }
}

/* All but the density is a mean by mass. By volume, a little hot gas would heat a dense cloud that
 * is beside it, and the pressure would have a spike at each contact. */
static inline itr_gas blend(const stencil *around, int dimensions)
{
    const float scale = 0x1p70f; /* or a small weight times a density would be denormal, and slow */
    float mass[8], density = 0;
#pragma GCC unroll 8
    for (int c = 0; c < 1 << dimensions; c++)
        density += mass[c] = around->weight[c] * (scale * around->gas[c]->density);
    const float per_density = 1 / density;
    quad sum = {0};
    float electron_temperature = 0;
#pragma GCC unroll 8
    for (int c = 0; c < 1 << dimensions; c++) {
        sum += mass[c] * per_density * *(const quad *)around->gas[c];
        electron_temperature += mass[c] * per_density * around->gas[c]->electron_temperature;
    }
    return (itr_gas){{sum[0], sum[1], sum[2]}, sum[3], density / scale, electron_temperature};
}

/* From the cells of one leaf alone. */
static itr_gas gas_within(itr_flow *flow, const itr_mesh_leaf *leaf, const double at[3])
{
    const int dimensions = flow->layout->dimensions, *cells = flow->layout->cells;
    int64_t first = leaf->first_cell, step[3] = {0};
    float share[3] = {0};
    for (int64_t axis = 0, stride = 1; axis < dimensions; stride *= cells[axis++]) {
        const double per_length = cells[axis] / (leaf->upper[axis] - leaf->lower[axis]);
        const double u = fmax(cell_coordinate(leaf, cells, (int)axis, per_length, at[axis]), 0);
        first += (int)u * stride;
        step[axis] = (int)u + 1 < cells[axis] ? stride : 0;
        share[axis] = (float)(u - (int)u);
    }
    stencil around;
    weigh(&around, share, 3);
    for (int c = 0; c < 8; c++)
        around.gas[c] =
            cell_of(flow, first + (c & 1) * step[0] + (c >> 1 & 1) * step[1] + (c >> 2) * step[2]);
    return blend(&around, 3);
}

/* The gas of a cell just outside the probe's leaf. Unless that is a cell of a leaf on the same
 * level, it is made up in `spare`. */
static const itr_gas *gas_beyond(itr_probe *probe, const int cell[3], itr_gas *spare)
{
    itr_flow *flow = probe->flow;
    const itr_mesh_layout *layout = flow->layout;
    const itr_mesh_leaf *leaf = probe->leaf;
    int64_t key = leaf - itr_flow_leaf(flow, 0) + 1, there = 0;
    for (int axis = layout->dimensions - 1; axis >= 0; axis--) {
        const int side = (cell[axis] >= layout->cells[axis]) - (cell[axis] < 0);
        key = 3 * key + side + 1;
        there = there * layout->cells[axis] + cell[axis] - side * layout->cells[axis];
    }
    __auto_type known = &probe->neighbour[(uint64_t)key % ITR_PROBE_NEIGHBOURS];
    if (known->key == key)
        return cell_of(flow, known->first_cell + there);

    double at[3] = {0};
    bool mirrored[3] = {false}, within_domain = true;
    for (int axis = 0; axis < layout->dimensions; axis++) {
        at[axis] = centre_of(leaf, layout->cells, axis, cell[axis]);
        const bool above = at[axis] > layout->geometry.upper[axis];
        if (above || at[axis] < layout->geometry.lower[axis]) {
            mirrored[axis] = layout->boundary[axis][above] == ITR_WALL;
            within_domain &= layout->boundary[axis][above] == ITR_PERIODIC_FACE;
            if (layout->boundary[axis][above] != ITR_PERIODIC_FACE)
                at[axis] = centre_of(leaf, layout->cells, axis, cell[axis] + (above ? -1 : 1));
        }
    }
    itr_flow_confine(flow, at);
    const itr_mesh_leaf *other = itr_flow_leaf(flow, itr_leaf_tree_find(&flow->tree, at));
    if (within_domain && other->level == leaf->level) {
        known->key = key;
        known->first_cell = other->first_cell;
        return cell_of(flow, other->first_cell + there);
    }
    *spare = gas_within(flow, other, at);
    for (int axis = 0; axis < 3; axis++)
        spare->velocity[axis] *= mirrored[axis] ? -1 : 1;
    return spare;
}

static inline __attribute__((always_inline)) itr_gas gas_at(itr_probe *probe, const double at[3],
                                                            int dimensions)
{
    itr_flow *flow = probe->flow;
    const int *cells = flow->layout->cells;
    move_to(probe, at, dimensions);
    const int64_t stride[] = {1, cells[0], (int64_t)cells[0] * cells[1]};
    int64_t first = probe->leaf->first_cell;
    int low[3] = {0};
    float share[3] = {0};
    unsigned below = 0,
             above = 0; /* the axes along which the lower or upper cell is outside the leaf */
#pragma GCC unroll 3
    for (int axis = 0; axis < dimensions; axis++) {
        const double u =
            cell_coordinate(probe->leaf, cells, axis, probe->cells_per_length[axis], at[axis]);
        low[axis] = (int)(u + 1) - 1;
        share[axis] = (float)(u - low[axis]);
        first += low[axis] * stride[axis];
        below |= (unsigned)(low[axis] < 0) << axis;
        above |= (unsigned)(low[axis] + 1 == cells[axis]) << axis;
    }
    stencil around;
    itr_gas spare[8];
    weigh(&around, share, dimensions);
#pragma GCC unroll 8
    for (unsigned c = 0; c < 1U << dimensions; c++) {
        const int x = c & 1, y = c >> 1 & 1, z = (int)c >> 2;
        around.gas[c] =
            (below & ~c) | (above & c)
                ? gas_beyond(probe, (int[]){low[0] + x, low[1] + y, low[2] + z}, &spare[c])
                : cell_of(flow, first + x + y * stride[1] + z * stride[2]);
    }
    return checked(flow, blend(&around, dimensions), at);
}

itr_gas itr_probe_gas(itr_probe *probe, const double at[3])
{
    const int dimensions = probe->flow->layout->dimensions;
    return dimensions == 3   ? gas_at(probe, at, 3)
           : dimensions == 2 ? gas_at(probe, at, 2)
                             : gas_at(probe, at, 1);
}
