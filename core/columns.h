/** The arrays of a block as a list, so that code which only moves values need not name them. */
#ifndef ITR_CORE_COLUMNS_H
#define ITR_CORE_COLUMNS_H

#include <iontrace/block.h>

typedef enum { ITR_HISTORY_COLUMN, ITR_FRAME_COLUMN, ITR_BIRTH_COLUMN } itr_column_kind;

typedef struct {
    itr_column_kind kind;
    size_t member;      /* the offset of its pointer in itr_block */
    size_t value_bytes; /* of a float or a double */
} itr_column;

enum {
    ITR_MAX_COLUMNS =
        ITR_HISTORY_FIELDS + ITR_MAX_KEPT + 1 + 6 + 1 + ITR_MAX_Z + ITR_ISOTOPES + 3 + 3
};

/** All that a run's blocks may hold besides tags and shared times. The temperature is first. */
typedef struct {
    int count;
    itr_column column[ITR_MAX_COLUMNS];
} itr_columns;

itr_columns itr_columns_of(const itr_fields *fields);

/** The bytes of history in one sample. */
size_t itr_sample_bytes(const itr_fields *fields);

size_t itr_column_rows(const itr_column *column, const itr_block *block);
const char *itr_column_get(const itr_column *column, const itr_block *block);
void itr_column_set(const itr_column *column, itr_block *block, const char *values);

/** The temperatures of a block's last snapshot, which are NaN for the tracers that it lacks. */
static inline const float *itr_block_last_temperatures(const itr_block *block)
{
    return block->history[ITR_TEMPERATURE] + (size_t)(block->snapshots - 1) * block->stride;
}

/** Leave out a block's columns of one kind. */
void itr_block_drop(itr_block *block, const itr_columns *columns, itr_column_kind kind);

/** The part of a block that holds `count` of its tracers, from `first` on. */
itr_block itr_block_slice(const itr_block *block, const itr_columns *columns, size_t first,
                          size_t count);

#endif
