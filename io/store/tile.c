#include "io/store/tile.h"

#include "io/chunk_filters.h"
#include "io/store/runs.h"

#include <libdeflate.h>

enum { NAN_BYTE = 0xff, FLOATS_PER_LINE = 16 };

struct itr_tile_coder {
    struct libdeflate_compressor *compressor;
    struct libdeflate_decompressor *decompressor;
    char rows[sizeof(double) * ITR_STORE_TILE_VALUES];
    char planes[sizeof(double) * ITR_STORE_TILE_VALUES];
};

itr_tile_coder *itr_tile_coder_create(void)
{
    itr_tile_coder *coder = g_new(itr_tile_coder, 1);
    coder->compressor = libdeflate_alloc_compressor(1);
    coder->decompressor = libdeflate_alloc_decompressor();
    return coder;
}

void itr_tile_coder_free(itr_tile_coder *coder)
{
    if (!coder)
        return;
    libdeflate_free_compressor(coder->compressor);
    libdeflate_free_decompressor(coder->decompressor);
    g_free(coder);
}

/* to[j][i] = from[i][j], in bands of so many j. */
static inline void transpose_values(char *to, size_t to_stride, const char *from,
                                    size_t from_stride, size_t is, size_t js, size_t band,
                                    size_t size)
{
    for (size_t first = 0; first < js; first += band)
        for (size_t i = 0; i < is; i++)
            for (size_t j = first; j < MIN(first + band, js); j++)
                memcpy(to + (j * to_stride + i) * size, from + (i * from_stride + j) * size, size);
}

typedef uint32_t quad __attribute__((vector_size(16), aligned(1), may_alias));

static inline void transpose_square(char *to, size_t to_bytes, const char *from, size_t from_bytes)
{
    quad a = *(const quad *)from, b = *(const quad *)(from + from_bytes);
    quad c = *(const quad *)(from + 2 * from_bytes), d = *(const quad *)(from + 3 * from_bytes);
    quad ac = {a[0], c[0], a[1], c[1]}, bd = {b[0], d[0], b[1], d[1]};
    quad ac2 = {a[2], c[2], a[3], c[3]}, bd2 = {b[2], d[2], b[3], d[3]};
    *(quad *)to = (quad){ac[0], bd[0], ac[1], bd[1]};
    *(quad *)(to + to_bytes) = (quad){ac[2], bd[2], ac[3], bd[3]};
    *(quad *)(to + 2 * to_bytes) = (quad){ac2[0], bd2[0], ac2[1], bd2[1]};
    *(quad *)(to + 3 * to_bytes) = (quad){ac2[2], bd2[2], ac2[3], bd2[3]};
}

/* In squares of 4 by 4, the last of which overlap those before. */
static void transpose_floats(char *to, size_t to_stride, const char *from, size_t from_stride,
                             size_t is, size_t js, size_t band)
{
    for (size_t first = 0; first < js; first += band)
        for (size_t i = 0; i < is; i += 4)
            for (size_t j = first; j < MIN(first + band, js); j += 4) {
                size_t row = MIN(i, is - 4), column = MIN(j, js - 4);
                transpose_square(to + 4 * (column * to_stride + row), 4 * to_stride,
                                 from + 4 * (row * from_stride + column), 4 * from_stride);
            }
}

/* A constant size makes each copy one instruction. */
static void transpose(char *to, size_t to_stride, const char *from, size_t from_stride, size_t is,
                      size_t js, size_t band, size_t size)
{
    if (size == sizeof(float) && is >= 4 && js >= 4)
        transpose_floats(to, to_stride, from, from_stride, is, js, band);
    else if (size == sizeof(float))
        transpose_values(to, to_stride, from, from_stride, is, js, band, sizeof(float));
    else
        transpose_values(to, to_stride, from, from_stride, is, js, band, sizeof(double));
}

void itr_tile_arrange(itr_strip strip, size_t rows, char *out)
{
    const size_t width = strip.array->width, size = strip.array->column.value_bytes;
    /* A block is far larger than the cache, so each of its rows is read in one go. */
    transpose(out, width, strip.values, strip.stride, width, strip.tracers, strip.tracers, size);
    memset(out + strip.tracers * width * size, NAN_BYTE, (rows - strip.tracers) * width * size);
    if (strip.array->column.member == offsetof(itr_block, tag))
        for (size_t row = strip.tracers; row < rows; row++)
            memcpy(out + row * size, &(int64_t){ITR_STORE_PADDING_TAG}, size);
}

/* Whether compressing would gain little more than taking out runs, going by pieces of a plane. */
static bool is_noise(itr_tile_coder *coder, const char *plane, size_t bytes)
{
    enum { PIECES = 8, SHORTEST_PIECE = 128, LONGEST_PIECE = 256, SLACK = 16 };
    if (memcmp(plane, plane + 1, bytes - 1) == 0) /* one run, as births are after the first block */
        return true;
    char sample[PIECES * LONGEST_PIECE], shrunk[sizeof sample + SLACK];
    const size_t length = MIN(bytes / PIECES, LONGEST_PIECE), total = PIECES * length;
    for (size_t piece = 0; piece < PIECES; piece++)
        memcpy(sample + piece * length, plane + piece * (bytes / PIECES), length);
    if (length < SHORTEST_PIECE)
        return false;
    const size_t without_runs = (size_t)(itr_deflate_runs(shrunk, sample, total) - shrunk);
    const size_t least_gain = MAX(without_runs / 16, total / 48);
    return without_runs <= least_gain ||
           !libdeflate_deflate_compress(coder->compressor, sample, total, shrunk,
                                        without_runs - least_gain);
}

/* A zlib stream (RFC 1950), and its Fletcher checksum. It begins with the planes of the lowest
 * digits. Where they are noise and runs, copying is many times faster than coding, both ways. */
size_t itr_tile_encode(itr_tile_coder *coder, itr_strip strip, size_t rows, char *chunk)
{
    const size_t count = rows * strip.array->width, size = strip.array->column.value_bytes;
    itr_tile_arrange(strip, rows, coder->rows);
    itr_shuffle(coder->planes, coder->rows, count, size);
    size_t noise = 0, bytes = count * size;
    while (noise < bytes && is_noise(coder, coder->planes + noise, count))
        noise += count;

    const char header[] = {0x78, 0x01};
    const uint32_t checksum = g_htonl(libdeflate_adler32(1, coder->planes, bytes));
    memcpy(chunk, header, sizeof header);
    char *end = itr_deflate_runs(chunk + sizeof header, coder->planes, noise);
    end += libdeflate_deflate_compress(coder->compressor, coder->planes + noise, bytes - noise, end,
                                       ITR_TILE_MOST_BYTES - 2 * sizeof checksum -
                                           (size_t)(end - chunk));
    memcpy(end, &checksum, sizeof checksum);
    const size_t length = (size_t)(end - chunk) + sizeof checksum;
    const uint32_t seal = itr_fletcher32(chunk, length);
    memcpy(chunk + length, &seal, sizeof seal);
    return length + sizeof seal;
}

bool itr_tile_decode(itr_tile_coder *coder, const char *chunk, size_t bytes,
                     const itr_store_array *array, size_t rows, char *values)
{
    const size_t count = rows * array->width, size = array->column.value_bytes;
    const itr_chunk_format format = {count, size, .shuffled = true, .checksummed = true};
    if (array->width == 1)
        return itr_chunk_decode(coder->decompressor, format, chunk, bytes, coder->planes, values);
    if (!itr_chunk_decode(coder->decompressor, format, chunk, bytes, coder->planes, coder->rows))
        return false;
    transpose(values, rows, coder->rows, array->width, rows, array->width, FLOATS_PER_LINE, size);
    return true;
}
