#include "nei/fast/layout.h"

#include "nei/fast/state.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* The temperatures of the bands' edges. The first band starts at neutral atoms, and the last ends
 * at bare nuclei. */
static const double FIRST_EDGE_LOG_T = 4.2, EDGE_STEP = 0.5;

static int lesser(int a, int b)
{
    return a < b ? a : b;
}

static int greater(int a, int b)
{
    return a > b ? a : b;
}

/* A band reaches one link beyond the ions that hold anything. */
static void find_edges(itr_layouts *layouts, const itr_rates *rates, int z)
{
    for (int k = 0, start = 0, end = 1; k < ITR_BAND_EDGES; k++) {
        double fraction[ITR_MAX_Z + 1];
        itr_rates_equilibrium(rates, z, FIRST_EDGE_LOG_T + k * EDGE_STEP, fraction);
        int lowest = 0, highest = z;
        while (lowest < z && fraction[lowest] < 1. / ITR_WHOLE)
            lowest++;
        while (highest > 0 && fraction[highest] < 1. / ITR_WHOLE)
            highest--;
        start = k == 0 ? 0 : greater(start, lowest - 1);
        end = k == ITR_BAND_EDGES - 1 ? z : greater(end, lesser(highest + 1, z));
        layouts->start[k][z] = (int8_t)start;
        layouts->end[k][z] = (int8_t)end;
    }
}

static int32_t needs_of_link(const itr_layouts *layouts, int z, int q)
{
    int start = ITR_BAND_EDGES - 1, end = 0;
    while (layouts->start[start][z] > greater(q - 1, 0))
        start--;
    while (layouts->end[end][z] < lesser(q + 2, z))
        end++;
    return 1 << start | 1 << (ITR_NEEDS_END_SHIFT + end);
}

/* Where each element's lowest ion is. */
typedef struct {
    int rows, chain[ITR_MAX_Z + 1], place[ITR_MAX_Z + 1];
} packing;

/* First fit, with the longest first. */
static bool fits(const itr_layouts *layouts, const int *ions, const int *order, packing *p)
{
    int used[ITR_MAX_LANES / 2] = {0};
    for (; *order; order++) {
        int z = *order, chain = 0;
        while (used[chain] + ions[z] > 2 * p->rows + 1)
            if (++chain == layouts->lanes / 2)
                return false;
        p->chain[z] = chain;
        p->place[z] = used[chain];
        used[chain] += ions[z];
    }
    return true;
}

static packing pack(const itr_layouts *layouts, int start, int end)
{
    int ions[ITR_MAX_Z + 1] = {0}, order[ITR_MAX_Z + 1] = {0}, count = 0;
    ITR_FOR_ELEMENTS (z, layouts->table.elements) {
        ions[z] = layouts->end[end][z] - layouts->start[start][z] + 1;
        int k = count++;
        for (; k > 0 && ions[order[k - 1]] <= ions[z]; k--)
            order[k] = order[k - 1];
        order[k] = z;
    }
    packing p = {.rows = 1};
    while (!fits(layouts, ions, order, &p))
        p.rows++;
    return p;
}

static void place_element(const itr_layouts *layouts, const packing *p, int z, int first_link,
                          int start, int end, itr_layout *layout)
{
    int rows = p->rows, lanes = layouts->lanes, lane = 2 * p->chain[z], at = p->place[z];
    int last = at + end - start;
    layout->place[z] = (itr_element_place){lane,
                                           {lesser(at, rows), lesser(2 * rows - last, rows)},
                                           {lesser(last, rows), lesser(2 * rows - at, rows)},
                                           start};
    if (at <= rows)
        layout->first_ion[at * lanes + lane] = ITR_WHOLE;
    if (at >= rows) /* the middle ion is in both lanes */
        layout->first_ion[(2 * rows - at) * lanes + lane + 1] = ITR_WHOLE;
    for (int q = start; q < end; q++, at++) {
        int slot = at < rows ? at * lanes + lane : (2 * rows - 1 - at) * lanes + lane + 1;
        layout->direction[slot] = at < rows ? 1 : -1;
        layout->link[slot] = (int16_t)(first_link + q);
        layout->element[slot] = (int16_t)z;
        layout->needs[slot] = layouts->needs[first_link + q];
        layout->coupling_step[slot] = itr_ion_coupling(z, q + 1) - itr_ion_coupling(z, q);
        layout->at_edge[slot] = (q == start && start > 0) || (q == end - 1 && end < z);
        if (q == start) {
            layout->passed[slot] = q;
            layout->passed_coupling[slot] = itr_ion_coupling(z, q);
        }
    }
}

static void free_layout(itr_layout *layout)
{
    free(layout->coefficients);
    free(layout->ready);
    free(layout);
}

static itr_layout *new_layout(const itr_layouts *layouts, int start, int end)
{
    itr_layout *layout = aligned_alloc(_Alignof(itr_layout), sizeof *layout);
    if (!layout)
        return NULL;
    packing p = pack(layouts, start, end);
    *layout = (itr_layout){.rows = p.rows, .node_floats = 2 * (size_t)p.rows * layouts->lanes};
    for (int slot = 0; slot < p.rows * layouts->lanes; slot++)
        layout->link[slot] = (int16_t)layouts->table.links;
    int first_link = 0;
    ITR_FOR_ELEMENTS (z, layouts->table.elements) {
        place_element(layouts, &p, z, first_link, layouts->start[start][z], layouts->end[end][z],
                      layout);
        first_link += z;
    }
    size_t nodes = 2 * (size_t)layouts->table.nodes, groups = nodes / ITR_NODES_PER_SLOPE;
    layout->coefficients =
        aligned_alloc(64, ((nodes + groups) * layout->node_floats * sizeof(float) + 63) / 64 * 64);
    layout->ready = calloc(2, groups);
    if (!layout->coefficients || !layout->ready) {
        free_layout(layout);
        return NULL;
    }
    layout->slopes = layout->coefficients + nodes * layout->node_floats;
    layout->copied = layout->ready + groups;
    return layout;
}

/* A band is widened for as long as that takes no more rows, which leaves fewer layouts. */
itr_layout *itr_layout_make(itr_layouts *layouts, int start, int end)
{
    int rows = pack(layouts, start, end).rows, low = start, high = end;
    while (high < ITR_BAND_EDGES - 1 && pack(layouts, low, high + 1).rows <= rows)
        high++;
    while (low > 0 && pack(layouts, low - 1, high).rows <= rows)
        low--;
    itr_layout *layout = low < start || high > end ? itr_layout_make(layouts, low, high) : NULL;
#pragma omp critical(itr_layouts)
    {
        if (low == start && high == end)
            layout = layouts->band[start][end] ? layouts->band[start][end]
                                               : new_layout(layouts, start, end);
        __atomic_store_n(&layouts->band[start][end], layout, __ATOMIC_RELEASE);
    }
    return layout;
}

static void copy_group(const itr_layouts *layouts, itr_layout *layout, int group)
{
    const itr_table *table = &layouts->table;
    int lanes = layouts->lanes, groups = table->nodes / ITR_NODES_PER_SLOPE;
    size_t width = table->node_floats, floats = layout->node_floats;
    const float *rates = table->coefficients + group % groups * width * ITR_NODES_PER_SLOPE;
    const float *slopes = table->slopes + group % groups * width;
    float *to = layout->coefficients + group * floats * ITR_NODES_PER_SLOPE;
    for (int row = 0, place = 0; row < layout->rows; row++)
        for (int against = 0; against < 2; against++)
            for (int slot = row * lanes; slot < (row + 1) * lanes; slot++, place++) {
                bool recombines = against == (layout->direction[slot] > 0);
                int link = layout->direction[slot] ? layout->link[slot] : 0;
                bool to_neutral = recombines && table->charge[link] == 0;
                float kept = layout->direction[slot] != 0 && !(to_neutral && group >= groups);
                int from = link + recombines * table->links;
                layout->slopes[group * floats + place] = slopes[from];
                for (int node = 0; node < ITR_NODES_PER_SLOPE; node++)
                    to[node * floats + place] = kept * rates[node * width + from];
            }
    layout->copied[group] = true;
}

void itr_layout_arrange(const itr_layouts *layouts, itr_layout *layout, int node)
{
    int group = node / ITR_NODES_PER_SLOPE, groups = 2 * layouts->table.nodes / ITR_NODES_PER_SLOPE;
#pragma omp critical(itr_layouts)
    {
        for (int near = greater(group - 1, 0); near < lesser(group + 2, groups); near++)
            if (!layout->copied[near])
                copy_group(layouts, layout, near);
        __atomic_store_n(&layout->ready[group], true, __ATOMIC_RELEASE);
    }
}

static void destroy(itr_layouts *layouts)
{
    if (!layouts)
        return;
    enum { BANDS = ITR_BAND_EDGES * ITR_BAND_EDGES };
    itr_layout *distinct[BANDS];
    int count = 0;
    for (int k = 0; k < BANDS; k++) {
        int seen = 0;
        distinct[count] = layouts->band[k / ITR_BAND_EDGES][k % ITR_BAND_EDGES];
        while (distinct[seen] != distinct[count])
            seen++;
        count += seen == count && distinct[count];
    }
    while (count > 0)
        free_layout(distinct[--count]);
    itr_table_free(&layouts->table);
    free(layouts);
}

/* Those of the built-in rates that were freed last. A program that solves a few tracers at a time
 * would otherwise spend most of its time on building them again. */
static itr_layouts *_Atomic spare;

itr_status itr_layouts_create(const itr_rates *rates, itr_element_set elements, int lanes,
                              double tolerance, itr_layouts **out, itr_error *err)
{
    bool builtin = itr_rates_are_builtin(rates);
    itr_layouts *layouts = *out = builtin ? atomic_exchange(&spare, NULL) : NULL;
    if (layouts && layouts->table.elements == elements && layouts->lanes == lanes &&
        layouts->spare_for == tolerance)
        return ITR_OK;
    destroy(layouts);
    if (!(layouts = *out = calloc(1, sizeof *layouts)))
        return itr_no_room_for_table(err);
    layouts->lanes = lanes;
    ITR_TRY(itr_table_build(rates, elements, tolerance, &layouts->table, err));
    int link = 0;
    ITR_FOR_ELEMENTS (z, elements) {
        find_edges(layouts, rates, z);
        for (int q = 0; q < z; q++)
            layouts->needs[link++] = needs_of_link(layouts, z, q);
    }
    if (!itr_layout_make(layouts, 0, ITR_BAND_EDGES - 1))
        return itr_no_room_for_table(err);
    layouts->spare_for = builtin ? tolerance : 0;
    return ITR_OK;
}

void itr_layouts_free(itr_layouts *layouts)
{
    destroy(layouts && layouts->spare_for > 0 ? atomic_exchange(&spare, layouts) : layouts);
}
