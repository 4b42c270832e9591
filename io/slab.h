/** A large array of numbers in an HDF5 file, read tile by tile: across a band of rows, then on to
 *  the next band. Tiles are rectangles in the first two dimensions, and whole in a third. */
#ifndef ITR_IO_SLAB_H
#define ITR_IO_SLAB_H

#include "io/hdf5.h"

typedef struct itr_deflated_rows itr_deflated_rows;

/** More chunks than this take far longer to decode than HDF5 takes to find them. */
enum { ITR_SLAB_PLACED_CHUNKS = 16 };

/** Where a table of floats lies in its file. It can then be read again without HDF5, which takes
 *  longer to open a small file than to read it. Plain data, which ranks pass to each other. */
typedef struct {
    uint64_t stamp;   /* of the file, or 0 if the place is unknown */
    uint64_t address; /* of doubles that lie in one piece, or 0 if there are deflated chunks */
    uint32_t chunk[2];
    struct {
        uint32_t address, bytes;
    } stored[ITR_SLAB_PLACED_CHUNKS]; /* row after row of chunks */
    uint8_t value_bytes;
    bool shuffled, checksummed;
} itr_slab_place;

typedef struct {
    const char *path, *name;        /* borrowed, for messages */
    itr_h5 dataset;                 /* 0 until it is opened */
    itr_h5_shape shape;             /* dimensions that it lacks have size 1 */
    hsize_t chunk[ITR_H5_MAX_RANK]; /* zeros unless it is chunked */
    size_t value_bytes;
    bool is_float;
    const itr_array *array;      /* the caller's, if the values are there and not in the file */
    int descriptor;              /* of its file, and */
    haddr_t address;             /* its place there, or 0 unless HDF5 is bypassed */
    itr_deflated_rows *deflated; /* or NULL, if HDF5 decodes the chunks */
    const itr_slab_place *place; /* in place of the dataset, or NULL */
    uint64_t unwanted; /* a bit for each of the first columns that a read may leave as it was */
} itr_slab;

typedef struct {
    hsize_t row, rows, column, columns;
} itr_patch;

/** Refuses what is not numbers, and a shape that the file is far too small to hold. */
itr_status itr_slab_open(itr_h5 file, const char *path, const char *name, itr_slab *slab,
                         itr_error *err);

/** The place of a table, if it is simple. `stamp` is its file's from before that was opened. */
itr_slab_place itr_slab_locate(const itr_slab *slab, itr_h5 file, uint64_t stamp);

/** Open a table at its place, which is borrowed, to read whole rows of doubles. False if the place
 *  is unknown, or HDF5 must look at the file again. */
bool itr_slab_reopen(const char *path, const char *name, const itr_slab_place *place, hsize_t rows,
                     hsize_t columns, itr_slab *slab);

void itr_slab_close(itr_slab *slab);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_slab, itr_slab_close)

/** Have HDF5 keep the chunks that tiles of this size share, so that each is decompressed once.
 *  Bands are `band_columns` wide. False if a band's chunks take more than `most_bytes`; they are
 *  then kept from tile to tile, but not from band to band. */
bool itr_slab_cache(itr_slab *slab, itr_h5 file, itr_patch tile, hsize_t band_columns,
                    size_t most_bytes);

/** The same for tiles of whole rows, which some threads take in order and read as this type. */
void itr_slab_cache_rows(itr_slab *slab, itr_h5 file, hsize_t tile_rows, int threads, itr_h5 type,
                         size_t most_bytes);

/** If the array lies in its file as it would in memory, read it from now on without HDF5, and so on
 *  any thread. Tiles must then be whole rows of this type. */
bool itr_slab_bypass(itr_slab *slab, itr_h5 type);

itr_status itr_slab_read(const itr_slab *slab, itr_patch tile, itr_h5 type, void *values,
                         itr_error *err);

/** Fail if a tag that was read is so large that the slab's type may have rounded it. */
itr_status itr_slab_check_tag(const itr_slab *slab, double tag, itr_error *err);

/** Read `count` tags of a list, from `first` on, and refuse those that its type has not kept. */
itr_status itr_slab_read_tags(const itr_slab *slab, hsize_t first, size_t count, int64_t *tags,
                              itr_error *err);

#endif
