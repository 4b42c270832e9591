#include "io/deflated_rows.h"

#include "io/chunk_filters.h"

#include <string.h>
#include <unistd.h>

/* One row of chunks, decoded. */
typedef struct {
    hsize_t end; /* the row after its last, or 0 if it holds nothing */
    char *chunks;
} band;

struct itr_deflated_rows {
    itr_chunk_format format;
    bool widens; /* floats to doubles */
    struct libdeflate_decompressor *decompressor;
    size_t chunk_bytes, across; /* decoded; and the chunks side by side */
    char *spare;
    size_t band_count;
    band *bands; /* which take the rows of chunks in turn */
};

/* False unless the chunks are deflated, and hold values of this type. */
static bool read_format(const itr_slab *slab, itr_h5 type, itr_chunk_format *format)
{
    if (slab->place) {
        format->shuffled = slab->place->shuffled;
        format->checksummed = slab->place->checksummed;
        return true;
    }
    g_auto(itr_h5) stored = H5Dget_type(slab->dataset);
    g_auto(itr_h5) creation = H5Dget_create_plist(slab->dataset);
    H5Z_filter_t filters[4] = {0};
    const int count = H5Pget_nfilters(creation);
    for (int i = 0; i < MIN(count, 3); i++)
        filters[i] = H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, 0, NULL, NULL);
    format->shuffled = filters[0] == H5Z_FILTER_SHUFFLE;
    format->checksummed = filters[format->shuffled + 1] == H5Z_FILTER_FLETCHER32;
    return H5Tequal(stored, type) > 0 && filters[format->shuffled] == H5Z_FILTER_DEFLATE &&
           count == format->shuffled + 1 + format->checksummed;
}

/* Some versions of HDF5 count a chunk's address from the end of such a block, and some do not. */
static bool has_user_block(itr_h5 file)
{
    g_auto(itr_h5) creation = H5Fget_create_plist(file);
    hsize_t bytes = 0;
    return H5Pget_userblock(creation, &bytes) < 0 || bytes > 0;
}

/* In its newer format, HDF5 1.10 gives the addresses of other chunks for such a table. */
static bool may_gain_columns(const itr_slab *slab)
{
    g_auto(itr_h5) space = H5Dget_space(slab->dataset);
    hsize_t most[ITR_H5_MAX_RANK] = {0};
    H5Sget_simple_extent_dims(space, NULL, most);
    return most[1] != slab->shape.size[1];
}

bool itr_deflated_rows_locate(const itr_slab *slab, itr_h5 file, itr_slab_place *place)
{
    enum { MOST_CHUNK_VALUES = 1 << 20 };
    const hsize_t height = slab->chunk[0], width = slab->chunk[1];
    const itr_h5 type = slab->value_bytes == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    if (width == 0 || height * width > MOST_CHUNK_VALUES)
        return false;
    const hsize_t across = (slab->shape.size[1] + width - 1) / width;
    const hsize_t chunks = (slab->shape.size[0] + height - 1) / height * across;
    itr_chunk_format format;
    if (chunks > ITR_SLAB_PLACED_CHUNKS || !read_format(slab, type, &format) ||
        has_user_block(file) || may_gain_columns(slab))
        return false;
    for (hsize_t c = 0; c < chunks; c++) {
        const hsize_t corner[] = {c / across * height, c % across * width};
        unsigned skipped_filters = 0;
        haddr_t address = HADDR_UNDEF;
        hsize_t bytes = 0;
        if (H5Dget_chunk_info_by_coord(slab->dataset, corner, &skipped_filters, &address, &bytes) <
                0 ||
            skipped_filters || address > UINT32_MAX || bytes > UINT32_MAX)
            return false;
        place->stored[c].address = (uint32_t)address;
        place->stored[c].bytes = (uint32_t)bytes;
    }
    place->chunk[0] = (uint32_t)height;
    place->chunk[1] = (uint32_t)width;
    place->shuffled = format.shuffled;
    place->checksummed = format.checksummed;
    return true;
}

itr_deflated_rows *itr_deflated_rows_create(const itr_slab *slab, itr_h5 type, hsize_t lag,
                                            size_t most_bytes)
{
    const hsize_t height = slab->chunk[0], width = slab->chunk[1];
    if (height == 0 || width == 0 || slab->shape.rank > 2)
        return NULL;
    const size_t bands = 1 + (lag + height - 1) / height;
    const double columns = (double)bands * (double)(slab->shape.size[1] + width) + (double)width;
    if ((double)height * columns * (double)slab->value_bytes > (double)most_bytes)
        return NULL;
    itr_deflated_rows made = {.format = {.count = height * width, .value_bytes = slab->value_bytes},
                              .widens =
                                  type == H5T_NATIVE_DOUBLE && slab->value_bytes == sizeof(float),
                              .chunk_bytes = height * width * slab->value_bytes,
                              .across = (slab->shape.size[1] + width - 1) / width,
                              .band_count = bands};
    if (!read_format(slab, made.widens ? H5T_NATIVE_FLOAT : type, &made.format))
        return NULL;
    made.decompressor = libdeflate_alloc_decompressor();
    made.bands = g_new0(band, bands);
    made.spare = g_malloc(made.chunk_bytes);
    return g_memdup2(&made, sizeof made);
}

void itr_deflated_rows_free(itr_deflated_rows *self)
{
    if (!self)
        return;
    libdeflate_free_decompressor(self->decompressor);
    for (size_t b = 0; b < self->band_count; b++)
        g_free(self->bands[b].chunks);
    g_free(self->bands);
    g_free(self->spare);
    g_free(self);
}

static bool wants_any(const itr_slab *slab, size_t first_column, size_t columns)
{
    for (size_t c = first_column; c < MIN(first_column + columns, slab->shape.size[1]); c++)
        if (c >= 8 * sizeof slab->unwanted || !(slab->unwanted >> c & 1))
            return true;
    return false;
}

/* A chunk as it is stored, which the caller frees, or NULL. */
static char *fetch(const itr_slab *slab, hsize_t first_row, size_t across, hsize_t *bytes)
{
    enum { HEADER_BYTES = 64 };
    const hsize_t corner[] = {first_row, across * slab->chunk[1]};
    const size_t index = first_row / slab->chunk[0] * slab->deflated->across + across;
    *bytes = slab->place ? slab->place->stored[index].bytes : 0;
    if ((!slab->place && H5Dget_chunk_storage_size(slab->dataset, corner, bytes) < 0) ||
        *bytes == 0 || *bytes > 2 * slab->deflated->chunk_bytes + HEADER_BYTES)
        return NULL;
    g_autofree char *chunk = g_malloc(*bytes);
    uint32_t skipped_filters = 0;
    const bool got =
        slab->place
            ? pread(slab->descriptor, chunk, *bytes, slab->place->stored[index].address) ==
                  (ssize_t)*bytes
            : H5Dread_chunk(slab->dataset, H5P_DEFAULT, corner, &skipped_filters, chunk) >= 0;
    return got && !skipped_filters ? g_steal_pointer(&chunk) : NULL;
}

static bool decode(const itr_slab *slab, hsize_t first_row, band *into)
{
    const itr_deflated_rows *self = slab->deflated;
    into->end = 0;
    if (!into->chunks)
        into->chunks = g_malloc_n(self->across, self->chunk_bytes);
    for (size_t c = 0; c < self->across; c++) {
        if (!wants_any(slab, c * slab->chunk[1], slab->chunk[1]))
            continue;
        hsize_t bytes;
        g_autofree char *chunk = fetch(slab, first_row, c, &bytes);
        if (!chunk || !itr_chunk_decode(self->decompressor, self->format, chunk, bytes, self->spare,
                                        into->chunks + c * self->chunk_bytes))
            return false;
    }
    into->end = first_row + slab->chunk[0];
    return true;
}

/* Copy one column of some rows of a band, to values[row * columns]. */
static void copy_column(const itr_slab *slab, const band *held, size_t column, size_t first,
                        size_t rows, void *values)
{
    const itr_deflated_rows *self = slab->deflated;
    const size_t width = slab->chunk[1], columns = slab->shape.size[1], size = slab->value_bytes;
    const char *from =
        held->chunks + column / width * self->chunk_bytes + (first * width + column % width) * size;
    if (self->widens)
        for (size_t row = 0; row < rows; row++)
            ((double *)values)[row * columns] = ((const float *)from)[row * width];
    else if (size == sizeof(uint32_t))
        for (size_t row = 0; row < rows; row++)
            ((uint32_t *)values)[row * columns] = ((const uint32_t *)from)[row * width];
    else
        for (size_t row = 0; row < rows; row++)
            ((uint64_t *)values)[row * columns] = ((const uint64_t *)from)[row * width];
}

bool itr_deflated_rows_read(const itr_slab *slab, hsize_t first, hsize_t rows, void *values)
{
    const itr_deflated_rows *self = slab->deflated;
    const size_t height = slab->chunk[0], columns = slab->shape.size[1];
    const size_t size = self->widens ? sizeof(double) : slab->value_bytes;
    for (hsize_t done = 0, count; done < rows; done += count) {
        const hsize_t row = first + done, top = row - row % height;
        band *held = &self->bands[row / height % self->band_count];
        if (held->end != top + height && !decode(slab, top, held))
            return false;
        count = MIN(rows - done, top + height - row);
        for (size_t column = 0; column < columns; column++)
            if (wants_any(slab, column, 1))
                copy_column(slab, held, column, row - top, count,
                            (char *)values + (done * columns + column) * size);
    }
    return true;
}
