/** An open histories file: its arrays, checked against each other, and this rank's share of them.
 *  It is the input's `self`. */
#ifndef ITR_IO_HISTORIES_FILE_H
#define ITR_IO_HISTORIES_FILE_H

#include "core/region.h"
#include "io/band.h"
#include "io/columns.h"

enum {
    ITR_TILE_TRACERS = 2000, /* not a power of two, so that rows fall on different cache sets */
    ITR_TILE_VALUES = 32 * ITR_TILE_TRACERS,
};

typedef struct {
    itr_region room; /* of this structure */
    itr_h5 file;
    char **names;
    itr_column_map map;
    int64_t tracers;
    itr_share mine;
    itr_patch largest;
    itr_slab slab[ITR_QUANTITIES]; /* one that holds a whole vector is at its first axis */
    itr_slab kept[ITR_MAX_KEPT], *fractions; /* the latter as in map.species */
    itr_band band[ITR_HISTORY_FIELDS];

    /* Of this rank's tracers, from the first read on. */
    int64_t *tag;
    bool *met;    /* whether a tracer's birth fields have been delivered */
    int64_t next; /* the snapshot after the last that was read */

    /* Room for a tile. */
    double wide[ITR_HISTORY_FIELDS][ITR_TILE_VALUES];
    float history[ITR_HISTORY_FIELDS][ITR_TILE_VALUES], *extra; /* [kept][value] */
    bool absent[ITR_TILE_VALUES];
    int64_t present_tag[ITR_TILE_TRACERS];
    float frame[6][ITR_TILE_TRACERS], origin[3][ITR_TILE_TRACERS];
    double mass[ITR_TILE_TRACERS];
    itr_species_room species;
} itr_histories;

G_STATIC_ASSERT((int)ITR_TILE_TRACERS <= ITR_FILTER_ROWS);

/** As in itr_reader. */
itr_status itr_histories_open(itr_input *input, itr_error *err);
itr_status itr_histories_reshare(itr_input *input, itr_error *err);
void itr_histories_close(void *opened);

/** Whether a field needs no conversion. */
bool itr_histories_is_as_stored(const itr_input *input, int field);

#endif
