#include "io/band.h"

#include <string.h>

enum { NARROW_CHUNK = 16, TALL_CHUNK = 32 };

bool itr_band_suits(const itr_slab *slab)
{
    return slab->chunk[0] >= TALL_CHUNK && slab->chunk[1] < NARROW_CHUNK;
}

static size_t value_bytes(const itr_band *band)
{
    return band->single ? sizeof(float) : sizeof(double);
}

bool itr_band_start(itr_band *band, const itr_slab *slab, hsize_t first, hsize_t columns,
                    bool single, size_t most_bytes)
{
    *band =
        (itr_band){.slab = slab, .held = {.column = first, .columns = columns}, .single = single};
    hsize_t fitting = most_bytes / value_bytes(band) / MAX(columns, 1);
    band->most_rows = CLAMP(fitting, 1, slab->chunk[0]);
    return band->most_rows >= MIN(slab->chunk[0], slab->shape.size[0]);
}

void itr_band_clear(itr_band *band)
{
    itr_region_clear(&band->values);
}

void itr_band_fit(const itr_band *band, itr_patch *tile)
{
    if (band->slab)
        tile->rows = MIN(tile->rows, band->most_rows - tile->row % band->most_rows);
}

/* The part of the band that one chunk holds. */
static itr_patch strip_around(const itr_band *band, hsize_t column)
{
    const itr_patch held = band->held;
    hsize_t width = band->slab->chunk[1], edge = column - column % width;
    hsize_t begin = MAX(edge, held.column), end = MIN(edge + width, held.column + held.columns);
    return (itr_patch){held.row, held.rows, begin, end - begin};
}

static char *values_of(const itr_band *band, itr_patch strip)
{
    return (char *)band->values.bytes +
           (strip.column - band->held.column) * strip.rows * value_bytes(band);
}

static itr_status load(itr_band *band, hsize_t row, itr_error *err)
{
    itr_patch *held = &band->held;
    held->row = row - row % band->most_rows;
    held->rows = MIN(band->most_rows, band->slab->shape.size[0] - held->row);
    itr_region_reserve(&band->values, held->rows * held->columns * value_bytes(band));
    itr_h5 type = band->single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    for (hsize_t column = held->column; column < held->column + held->columns;) {
        itr_patch strip = strip_around(band, column);
        if (itr_slab_read(band->slab, strip, type, values_of(band, strip), err) != ITR_OK) {
            held->rows = 0;
            return ITR_FAILED;
        }
        column += strip.columns;
    }
    return ITR_OK;
}

static inline void cut(const itr_band *band, itr_patch tile, char *values, size_t size)
{
    for (hsize_t c = 0; c < tile.columns; c++) {
        itr_patch strip = strip_around(band, tile.column + c);
        hsize_t first = (tile.row - strip.row) * strip.columns + tile.column + c - strip.column;
        const char *from = values_of(band, strip) + first * size;
        for (hsize_t r = 0; r < tile.rows; r++)
            memcpy(values + (r * tile.columns + c) * size, from + r * strip.columns * size, size);
    }
}

itr_status itr_band_read(itr_band *band, itr_patch tile, void *values, itr_error *err)
{
    if (tile.row < band->held.row || tile.row >= band->held.row + band->held.rows)
        ITR_TRY(load(band, tile.row, err));
    if (band->single)
        cut(band, tile, values, sizeof(float));
    else
        cut(band, tile, values, sizeof(double));
    return ITR_OK;
}
