/** Where each link sits in a tracer's vectors. Link q of an element joins its charges q and q + 1.
 *
 *  Elements are strung into chains, with an idle link between neighbours, and each chain is folded
 *  in two: an even lane runs from its first ion to its middle, and the next lane from its last ion
 *  back to the middle. The link in row r joins a lane's ions r and r + 1, so both lanes share ion
 *  `rows`. One sweep down the rows and one back up then solve every element at once.
 *
 *  At any time most ions are empty. So a layout holds only the band of links that equilibrium would
 *  fill between two of a few temperatures, and a step uses the smallest that suits the tracer. */
#ifndef ITR_NEI_FAST_LAYOUT_H
#define ITR_NEI_FAST_LAYOUT_H

#include "nei/fast/table.h"

/* Room for rows x lanes with all 30 elements. */
enum { ITR_MAX_SLOTS = 512, ITR_MAX_LANES = 16 };

enum { ITR_BAND_EDGES = 8 };

/* A link's needs are two bits. Bit k says that the band must start at edge k or below, which holds
 * if any of the element is below the link. Bit 16 + k says that it must end at edge k or above,
 * which holds if any is above the link. */
enum { ITR_NEEDS_START = 0xFFFF, ITR_NEEDS_END_SHIFT = 16 };

/** An element's links are those of rows `from` to `to` - 1, in its chain's two lanes. */
typedef struct {
    int16_t lane, from[2], to[2];
    int16_t lowest; /* the charge of its first ion */
} itr_element_place;

/** A slot is row * lanes + lane. */
typedef struct {
    /* [slot], and zeros where it is idle. */
    _Alignas(64) int32_t direction[ITR_MAX_SLOTS]; /* 1 toward high charges, or -1 */
    int32_t needs[ITR_MAX_SLOTS];
    int32_t first_ion[ITR_MAX_SLOTS + ITR_MAX_LANES]; /* ITR_WHOLE at an element's lowest ion */
    float coupling_step[ITR_MAX_SLOTS];               /* the rise of q^2 / A across the link */
    float passed[ITR_MAX_SLOTS], passed_coupling[ITR_MAX_SLOTS]; /* q and q^2 / A of that ion */
    float at_edge[ITR_MAX_SLOTS]; /* 1 if the element's next link is left out */
    int16_t element[ITR_MAX_SLOTS];
    int16_t link[ITR_MAX_SLOTS]; /* or one past the last */
    itr_element_place place[ITR_MAX_Z + 1];
    int rows;

    /* The table's numbers, as [node][row][along the lane, against it][lane]. The nodes come twice,
     * the second time without recombination to neutral atoms. A run needs few of them, so they are
     * copied on demand: see itr_layout_arrange. */
    float *coefficients, *slopes;
    size_t node_floats;
    bool *ready, *copied; /* [node / ITR_NODES_PER_SLOPE] */
} itr_layout;

/** Threads share these. Each is made when a tracer first needs it. */
typedef struct {
    itr_table table;
    int lanes;
    double spare_for; /* the tolerance, if they can be kept for another solver; else 0 */
    int8_t start[ITR_BAND_EDGES][ITR_MAX_Z + 1], end[ITR_BAND_EDGES][ITR_MAX_Z + 1]; /* in q */
    int32_t needs[ITR_MAX_SLOTS];                                                    /* [link] */
    itr_layout *band[ITR_BAND_EDGES][ITR_BAND_EDGES]; /* [start][end]; several may be the same */
} itr_layouts;

/** `lanes` is even. Free them even after a failure. */
itr_status itr_layouts_create(const itr_rates *rates, itr_element_set elements, int lanes,
                              double tolerance, itr_layouts **out, itr_error *err);
void itr_layouts_free(itr_layouts *layouts);

/** Returns NULL if memory runs out. The whole layout is there from the start. */
itr_layout *itr_layout_make(itr_layouts *layouts, int start, int end);

/** Copy the rates around a node, and make it `ready`. */
void itr_layout_arrange(const itr_layouts *layouts, itr_layout *layout, int node);

static inline itr_layout *itr_whole_layout(const itr_layouts *layouts)
{
    return layouts->band[0][ITR_BAND_EDGES - 1];
}

#ifdef __cplusplus /* A GPU has only the whole layout, with all of its rates. */
#define itr_layout_for(layouts, needs) itr_whole_layout(layouts)
#define itr_layout_node(layouts, layout, node)                                                     \
    ((layout)->coefficients + (node) * (layout)->node_floats)
#else
static inline itr_layout *itr_layout_for(itr_layouts *layouts, int32_t needs)
{
    int start = __builtin_ctz(needs | 1 << (ITR_BAND_EDGES - 1));
    int end = 31 - __builtin_clz(needs >> ITR_NEEDS_END_SHIFT | 1);
    itr_layout *layout = __atomic_load_n(&layouts->band[start][end], __ATOMIC_ACQUIRE);
    return layout ? layout : itr_layout_make(layouts, start, end);
}

/** The coefficients at a node. Its neighbours and its slopes can then be read too. */
static inline const float *itr_layout_node(const itr_layouts *layouts, itr_layout *layout, int node)
{
    if (!__atomic_load_n(&layout->ready[node / ITR_NODES_PER_SLOPE], __ATOMIC_ACQUIRE))
        itr_layout_arrange(layouts, layout, node);
    return layout->coefficients + node * layout->node_floats;
}
#endif

#endif
