/** Where each link sits in a tracer's vectors. Link q of an element joins its charges q and q + 1.
 *
 *  Elements are strung into chains, with an idle link between neighbours, and each chain is folded
 *  in two: an even lane runs from its first ion to its middle, and the next lane from its last ion
 *  back to the middle. The link in row r joins a lane's ions r and r + 1, so both lanes share ion
 *  `rows`. One sweep down the rows and one back up then solve every element at once. */
#ifndef ITR_NEI_FAST_LAYOUT_H
#define ITR_NEI_FAST_LAYOUT_H

#include <iontrace/elements.h>
#include <stdbool.h>

/* Room for rows x lanes with all 30 elements. */
enum { ITR_MAX_SLOTS = 512, ITR_MAX_LANES = 16 };

/** A slot is row * lanes + lane. Links are numbered by element and then by charge. */
typedef struct {
    int rows, lanes, links;
    int16_t slot[ITR_MAX_Z + 1][ITR_MAX_Z]; /* [z][q] */
    int16_t neutral_slot[ITR_MAX_Z + 1];    /* [z]: of the neutral ion */

    /* [slot]. The direction is 1 if the lane runs toward high charges, else -1, and 0 if idle. */
    int32_t direction[ITR_MAX_SLOTS];
    int16_t link[ITR_MAX_SLOTS], element[ITR_MAX_SLOTS];
} itr_layout;

/** The layout with the fewest rows that first-fit packing finds. `lanes` is even. */
void itr_layout_pack(itr_element_set elements, int lanes, itr_layout *layout);

#endif
