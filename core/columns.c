#include "core/columns.h"

#include <string.h>

static void add(itr_columns *columns, itr_column_kind kind, size_t member, int index,
                size_t value_bytes)
{
    columns->column[columns->count++] =
        (itr_column){kind, member + (size_t)index * sizeof(void *), value_bytes};
}

itr_columns itr_columns_of(const itr_fields *fields)
{
    itr_columns columns = {0};
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        if (fields->history[field])
            add(&columns, ITR_HISTORY_COLUMN, offsetof(itr_block, history), field, sizeof(float));
    for (int k = 0; k < fields->kept; k++)
        add(&columns, ITR_HISTORY_COLUMN, offsetof(itr_block, kept), k, sizeof(float));
    if (fields->tracer_time)
        add(&columns, ITR_HISTORY_COLUMN, offsetof(itr_block, tracer_time), 0, sizeof(double));
    for (int axis = 0; axis < fields->position_axes; axis++)
        add(&columns, ITR_FRAME_COLUMN, offsetof(itr_block, position), axis, sizeof(float));
    for (int axis = 0; axis < fields->velocity_axes; axis++)
        add(&columns, ITR_FRAME_COLUMN, offsetof(itr_block, velocity), axis, sizeof(float));
    if (fields->mass)
        add(&columns, ITR_BIRTH_COLUMN, offsetof(itr_block, mass), 0, sizeof(double));
    for (int z = 1; z <= ITR_MAX_Z; z++)
        if (fields->mass_fractions & ITR_ELEMENT(z))
            add(&columns, ITR_BIRTH_COLUMN, offsetof(itr_block, mass_fraction), z, sizeof(float));
    for (int i = 0; i < ITR_ISOTOPES; i++)
        if (fields->isotopes & 1U << i)
            add(&columns, ITR_BIRTH_COLUMN, offsetof(itr_block, isotope), i, sizeof(float));
    for (int axis = 0; axis < fields->origin_axes; axis++)
        add(&columns, ITR_BIRTH_COLUMN, offsetof(itr_block, origin), axis, sizeof(float));
    if (fields->region)
        add(&columns, ITR_BIRTH_COLUMN, offsetof(itr_block, region), 0, sizeof(float));
    if (fields->temperature_scale)
        add(&columns, ITR_BIRTH_COLUMN, offsetof(itr_block, temperature_scale), 0, sizeof(float));
    if (fields->shock_share)
        add(&columns, ITR_HISTORY_COLUMN, offsetof(itr_block, shock_share), 0, sizeof(float));
    return columns;
}

size_t itr_sample_bytes(const itr_fields *fields)
{
    itr_columns columns = itr_columns_of(fields);
    size_t bytes = 0;
    for (int c = 0; c < columns.count; c++)
        if (columns.column[c].kind == ITR_HISTORY_COLUMN)
            bytes += columns.column[c].value_bytes;
    return bytes;
}

size_t itr_column_rows(const itr_column *column, const itr_block *block)
{
    return column->kind == ITR_HISTORY_COLUMN ? (size_t)block->snapshots : 1;
}

const char *itr_column_get(const itr_column *column, const itr_block *block)
{
    const char *values;
    memcpy((void *)&values, (const char *)block + column->member, sizeof values);
    return values;
}

void itr_column_set(const itr_column *column, itr_block *block, const char *values)
{
    memcpy((char *)block + column->member, (const void *)&values, sizeof values);
}

void itr_block_drop(itr_block *block, const itr_columns *columns, itr_column_kind kind)
{
    for (int c = 0; c < columns->count; c++)
        if (columns->column[c].kind == kind)
            itr_column_set(&columns->column[c], block, NULL);
}

itr_block itr_block_slice(const itr_block *block, const itr_columns *columns, size_t first,
                          size_t count)
{
    itr_block slice = *block;
    slice.tracers = count;
    slice.tag += first;
    for (int c = 0; c < columns->count; c++) {
        const itr_column *column = &columns->column[c];
        const char *values = itr_column_get(column, block);
        if (values)
            itr_column_set(column, &slice, values + first * column->value_bytes);
    }
    return slice;
}
