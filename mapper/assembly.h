/** The dense block that a rank puts together from the pieces that reach it. */
#ifndef ITR_MAPPER_ASSEMBLY_H
#define ITR_MAPPER_ASSEMBLY_H

#include "core/columns.h"
#include "core/region.h"
#include "mapper/scatter.h"

/** Empty when all but `columns` is zero. */
typedef struct {
    itr_columns columns;
    itr_block block;
    double *time;
    itr_region values[ITR_MAX_COLUMNS];
    size_t older;    /* the slots that it had when the block began */
    itr_region born; /* uint32_t[slot]: the snapshot that its birth fields came with */
} itr_assembly;

void itr_assembly_clear(itr_assembly *assembly);

/** Take the memory for so many tracers, and for a round if there is one, so that the next two calls
 *  need none. False if it has run out. */
bool itr_assembly_make_room(itr_assembly *assembly, const itr_round *round, size_t tracers);

/** Add a round's snapshots. New places hold NaN. */
void itr_assembly_extend(itr_assembly *assembly, const itr_round *round);

/** Add tracers, after those that it has. It borrows `tag`. New places hold NaN. */
void itr_assembly_widen(itr_assembly *assembly, const int64_t *tag, size_t tracers);

/** Keep only the last snapshot, and give the memory of the others back. */
void itr_assembly_keep_last(itr_assembly *assembly);

/** Keep only the birth fields, and a last snapshot from which all tracers are absent. */
void itr_assembly_drop_samples(itr_assembly *assembly);

/** Then keep only the first so many tracers, whose tags itr_assembly_widen must give again. */
void itr_assembly_narrow(itr_assembly *assembly, size_t tracers);

typedef struct {
    int64_t snapshot, tag;
} itr_clash;

/** Every `count`th column from `first` on. All birth fields go with the second column. */
typedef struct {
    int first, count;
} itr_column_share;

/** Copy tracer i of a piece to slot[i]. Tracers of earlier blocks keep their birth fields. False if
 *  a sample's place is already taken. Threads may fill different slots or columns at once. */
bool itr_assembly_place(itr_assembly *assembly, const itr_block *piece, const uint32_t *slot,
                        itr_column_share share, itr_clash *clash);

#endif
