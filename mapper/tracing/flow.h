/** The gas of one dump at any place. Cells are read a page at a time, when they are first needed,
 *  so a rank holds only the part of the mesh that its tracers are in. Threads may share a flow. */
#ifndef ITR_MAPPER_TRACING_FLOW_H
#define ITR_MAPPER_TRACING_FLOW_H

#include "io/coordinates.h"
#include "mapper/tracing/leaf_tree.h"

#include <stdatomic.h>

typedef struct {
    itr_mesh_dump *dump;
    const itr_mesh_layout *layout;
    itr_coordinates coordinates;
    itr_leaf_tree tree;
    _Atomic(itr_gas *) *pages;
    size_t page_count;
    _Atomic int64_t cells_read, reading_us;
    atomic_bool failed; /* a page could not be read, or held what is not gas: */
    itr_error failure;
} itr_flow;

/** Free *out even after a failure. */
itr_status itr_flow_open(const itr_mesh_rules *rules, const char *path, itr_flow **out,
                         itr_error *err);
void itr_flow_close(itr_flow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_flow, itr_flow_close)

/** After a failure a flow gives meaningless values, until this reports it. Call it when no other
 *  thread uses the flow. */
itr_status itr_flow_status(const itr_flow *flow, itr_error *err);

static inline const itr_mesh_leaf *itr_flow_leaf(const itr_flow *flow, int64_t index)
{
    return &g_array_index(flow->layout->leaves, itr_mesh_leaf, index);
}

/** The gas in a cell, by its place in the dump's arrays. `at` is where that is, for messages. */
itr_gas itr_flow_cell(itr_flow *flow, int64_t cell, const double at[3]);

enum { ITR_PROBE_NEIGHBOURS = 256 };

/** A thread's way into a flow. It remembers where it has been, which changes no value. */
typedef struct {
    itr_flow *flow;
    const itr_mesh_leaf *leaf;
    double cells_per_length[3];
    struct {
        int64_t key, first_cell;
    } neighbour[ITR_PROBE_NEIGHBOURS];
} itr_probe;

void itr_probe_start(itr_probe *probe, itr_flow *flow);

/** The gas at a place in the domain, linear between the centres of cells. */
itr_gas itr_probe_gas(itr_probe *probe, const double at[3]);

/** The index of the cell that holds a place, and its widths along the axes, in cm. */
int64_t itr_probe_cell(itr_probe *probe, const double at[3], double width[3]);

/** Take a place across periodic boundaries, and onto any other that it is beyond. Returns whether
 *  one of those was open. */
bool itr_flow_confine(const itr_flow *flow, double at[3]);

#endif
