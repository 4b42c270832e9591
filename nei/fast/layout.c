#include "nei/fast/layout.h"

static void place(itr_layout *layout, int z, int chain, int first_ion)
{
    int rows = layout->rows, lanes = layout->lanes, lane = 2 * chain;
    for (int q = 0, link = first_ion; q < z; q++, link++)
        layout->slot[z][q] =
            link < rows ? link * lanes + lane : (2 * rows - 1 - link) * lanes + lane + 1;
    layout->neutral_slot[z] =
        first_ion <= rows ? first_ion * lanes + lane : (2 * rows - first_ion) * lanes + lane + 1;
}

static bool fits(itr_element_set elements, itr_layout *layout)
{
    int ions[ITR_MAX_LANES / 2] = {0};
    for (int z = ITR_MAX_Z; z >= 1; z--) {
        if (!(elements & ITR_ELEMENT(z)))
            continue;
        int chain = 0;
        while (ions[chain] + z + 1 > 2 * layout->rows + 1)
            if (++chain == layout->lanes / 2)
                return false;
        place(layout, z, chain, ions[chain]);
        ions[chain] += z + 1;
    }
    return true;
}

void itr_layout_pack(itr_element_set elements, int lanes, itr_layout *layout)
{
    int rows = 0;
    do
        *layout = (itr_layout){.rows = ++rows, .lanes = lanes};
    while (!fits(elements, layout));
    ITR_FOR_ELEMENTS (z, elements)
        for (int q = 0; q < z; q++) {
            int slot = layout->slot[z][q];
            layout->direction[slot] = slot % 2 ? -1 : 1;
            layout->link[slot] = layout->links++;
            layout->element[slot] = z;
        }
}
