#include "io/deflated_rows.h"

#include "io/chunk_filters.h"

#include <string.h>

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

static bool read_format(itr_h5 dataset, itr_chunk_format *format)
{
    g_auto(itr_h5) creation = H5Dget_create_plist(dataset);
    H5Z_filter_t filters[4] = {0};
    const int count = H5Pget_nfilters(creation);
    for (int i = 0; i < MIN(count, 3); i++)
        filters[i] = H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, 0, NULL, NULL);
    format->shuffled = filters[0] == H5Z_FILTER_SHUFFLE;
    format->checksummed = filters[format->shuffled + 1] == H5Z_FILTER_FLETCHER32;
    return filters[format->shuffled] == H5Z_FILTER_DEFLATE &&
           count == format->shuffled + 1 + format->checksummed;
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
    g_auto(itr_h5) stored = H5Dget_type(slab->dataset);
    itr_deflated_rows made = {.format = {.count = height * width, .value_bytes = slab->value_bytes},
                              .widens =
                                  type == H5T_NATIVE_DOUBLE && slab->value_bytes == sizeof(float),
                              .chunk_bytes = height * width * slab->value_bytes,
                              .across = (slab->shape.size[1] + width - 1) / width,
                              .band_count = bands};
    if (H5Tequal(stored, made.widens ? H5T_NATIVE_FLOAT : type) <= 0 ||
        !read_format(slab->dataset, &made.format))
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

static bool decode(const itr_slab *slab, hsize_t first_row, band *into)
{
    enum { HEADER_BYTES = 64 };
    const itr_deflated_rows *self = slab->deflated;
    into->end = 0;
    if (!into->chunks)
        into->chunks = g_malloc_n(self->across, self->chunk_bytes);
    for (size_t c = 0; c < self->across; c++) {
        const hsize_t corner[] = {first_row, c * slab->chunk[1]};
        hsize_t bytes = 0;
        if (H5Dget_chunk_storage_size(slab->dataset, corner, &bytes) < 0 || bytes == 0 ||
            bytes > 2 * self->chunk_bytes + HEADER_BYTES)
            return false;
        g_autofree char *chunk = g_malloc(bytes);
        uint32_t skipped_filters = 0;
        if (H5Dread_chunk(slab->dataset, H5P_DEFAULT, corner, &skipped_filters, chunk) < 0 ||
            skipped_filters ||
            !itr_chunk_decode(self->decompressor, self->format, chunk, bytes, self->spare,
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
            copy_column(slab, held, column, row - top, count,
                        (char *)values + (done * columns + column) * size);
    }
    return true;
}
