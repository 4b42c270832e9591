/* The table inside the program, and the form that it is kept in. */
#include "nei/rates_table.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "data/rates.bin is little-endian");

typedef struct {
    char source[244];
    float first_log_t, last_log_t;
    int32_t nodes;
    float logs[]; /* of every element in turn, ordered as in itr_rates */
} packed_rates;

/* The path is from the top of the source tree, where make runs. */
__asm__(".pushsection .rodata\n"
        ".balign 4\n"
        "itr_packed_builtin: .incbin \"data/rates.bin\"\n"
        ".popsection");
extern const packed_rates itr_packed_builtin __attribute__((visibility("hidden")));

itr_status itr_rates_builtin(itr_rates **out, itr_error *err)
{
    *out = itr_rates_take_spare();
    if (*out)
        return ITR_OK;
    const packed_rates *packed = &itr_packed_builtin;
    itr_rate_grid grid = {packed->first_log_t, packed->last_log_t, packed->nodes};
    ITR_TRY(itr_rates_create(grid, packed->source, out, err));
    const float *next = packed->logs;
    for (int z = 1; z <= ITR_MAX_Z; z++) {
        if (itr_rates_reserve(*out, z, err) != ITR_OK) {
            itr_rates_free(*out);
            *out = NULL;
            return ITR_FAILED;
        }
        for (int i = 0; i < grid.nodes * 2 * z; i++)
            (*out)->logs[z][i] = *next++;
        itr_rates_find_bands(*out, z);
    }
    (*out)->builtin = true;
    return ITR_OK;
}

itr_status itr_rates_pack(const itr_rates *rates, void **bytes, size_t *size, itr_error *err)
{
    if (itr_rates_elements(rates) != ITR_ALL_ELEMENTS)
        return itr_fail(err, "a packed table must hold every element from H to Zn");
    itr_rate_grid grid = rates->grid;
    *size = sizeof(packed_rates) + sizeof(float) * grid.nodes * ITR_MAX_Z * (ITR_MAX_Z + 1);
    packed_rates *packed = *bytes = calloc(1, *size);
    if (!packed)
        return itr_fail(err, "no memory for a rate table");
    *packed = (packed_rates){"", (float)grid.first_log_t, (float)grid.last_log_t, grid.nodes};
    strncpy(packed->source, rates->source, sizeof packed->source - 1);
    float *next = packed->logs;
    for (int z = 1; z <= ITR_MAX_Z; z++)
        for (int i = 0; i < grid.nodes * 2 * z; i++)
            *next++ = (float)rates->logs[z][i];
    return ITR_OK;
}
