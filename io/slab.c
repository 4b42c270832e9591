#include "io/slab.h"

#include "core/filter.h"
#include "io/arrays.h"
#include "io/deflated_rows.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

/* zlib packs at most about a thousand to one. Smaller arrays may be all fill value, unless they are
 * so long that their tracers alone would fill the memory. */
static bool is_absurd(const itr_slab *slab, H5D_layout_t layout, double bytes)
{
    const double plausible_bytes = 4e9, plausible_length = 2e7, best_ratio = 2000;
    const double never_plausible_bytes = 1e16, never_plausible_length = 1e12;
    double length = (double)MAX(slab->shape.size[0], MAX(slab->shape.size[1], slab->shape.size[2]));
    if (bytes > never_plausible_bytes || length > never_plausible_length)
        return true;
    return (bytes > plausible_bytes || length > plausible_length) && layout != H5D_VIRTUAL &&
           bytes > best_ratio * (double)H5Dget_storage_size(slab->dataset);
}

itr_status itr_slab_open(itr_h5 file, const char *path, const char *name, itr_slab *slab,
                         itr_error *err)
{
    *slab = (itr_slab){.path = path, .name = name};
    ITR_TRY(itr_h5_open_dataset(file, path, name, &slab->dataset, &slab->shape, err));
    g_auto(itr_h5) type = H5Dget_type(slab->dataset);
    slab->value_bytes = H5Tget_size(type);
    slab->is_float = H5Tget_class(type) == H5T_FLOAT;
    if (!slab->is_float && H5Tget_class(type) != H5T_INTEGER)
        return itr_fail(err, "%s: \"%s\" does not hold real numbers", path, name);

    g_auto(itr_h5) creation = itr_h5_unusual_layout(slab->dataset);
    H5D_layout_t layout = creation < 0 ? H5D_CONTIGUOUS : H5Pget_layout(creation);
    if (layout == H5D_CHUNKED)
        H5Pget_chunk(creation, ITR_H5_MAX_RANK, slab->chunk);
    double bytes = (double)slab->value_bytes;
    for (int d = 0; d < ITR_H5_MAX_RANK; d++) {
        if (d >= slab->shape.rank) {
            slab->shape.size[d] = 1;
            slab->chunk[d] = layout == H5D_CHUNKED;
        }
        bytes *= (double)MAX(slab->shape.size[d], 1);
    }
    slab->array = itr_array_behind(slab->dataset);
    if (!slab->array && is_absurd(slab, layout, bytes))
        return itr_fail(err, "%s: \"%s\" claims %.3g bytes, far more than the file holds", path,
                        name, bytes);
    return ITR_OK;
}

/* Where the array lies in its file as it would in memory, or 0. */
static haddr_t address_of(const itr_slab *slab, itr_h5 type)
{
    g_auto(itr_h5) stored = H5Dget_type(slab->dataset);
    const haddr_t address = H5Dget_offset(slab->dataset); /* undefined unless it is contiguous */
    return address != HADDR_UNDEF && H5Tequal(stored, type) > 0 ? address : 0;
}

itr_slab_place itr_slab_locate(const itr_slab *slab, itr_h5 file, uint64_t stamp)
{
    itr_slab_place place = {.stamp = stamp, .value_bytes = (uint8_t)slab->value_bytes};
    const bool found = slab->chunk[0] ? itr_deflated_rows_locate(slab, file, &place)
                                      : (place.address = address_of(slab, H5T_NATIVE_DOUBLE)) != 0;
    return found ? place : (itr_slab_place){0};
}

bool itr_slab_reopen(const char *path, const char *name, const itr_slab_place *place, hsize_t rows,
                     hsize_t columns, itr_slab *slab)
{
    const int descriptor = place->stamp ? itr_h5_open_unchanged(path, place->stamp) : -1;
    if (descriptor < 0)
        return false;
    *slab = (itr_slab){.path = path,
                       .name = name,
                       .shape = {2, {rows, columns, 1}},
                       .chunk = {place->chunk[0], place->chunk[1], !place->address},
                       .value_bytes = place->value_bytes,
                       .is_float = true,
                       .descriptor = descriptor,
                       .address = place->address,
                       .place = place};
    if (!place->address)
        slab->deflated = itr_deflated_rows_create(slab, H5T_NATIVE_DOUBLE, 0, SIZE_MAX);
    return true;
}

void itr_slab_close(itr_slab *slab)
{
    if (slab->place)
        close(slab->descriptor);
    if (slab->dataset > 0)
        itr_h5_close(slab->dataset);
    g_clear_pointer(&slab->deflated, itr_deflated_rows_free);
}

/* The most chunks that `length` values in a row can touch along one dimension. */
static hsize_t chunks_touched(const itr_slab *slab, int dimension, hsize_t length)
{
    hsize_t chunk = slab->chunk[dimension];
    hsize_t all = (slab->shape.size[dimension] + chunk - 1) / chunk;
    return MIN(all, (length + 2 * chunk - 2) / chunk);
}

bool itr_slab_cache(itr_slab *slab, itr_h5 file, itr_patch tile, hsize_t band_columns,
                    size_t most_bytes)
{
    if (!slab->chunk[0])
        return true;
    hsize_t chunk_bytes = slab->chunk[0] * slab->chunk[1] * slab->chunk[2] * slab->value_bytes;
    hsize_t deep = chunks_touched(slab, 2, slab->shape.size[2]);
    hsize_t in_tile = chunks_touched(slab, 0, tile.rows) * chunks_touched(slab, 1, tile.columns);
    hsize_t in_band = slab->chunk[0] > 1 ? chunks_touched(slab, 1, band_columns) : 0;
    bool fits = in_band * deep * chunk_bytes <= most_bytes;
    hsize_t chunks = (in_tile + (fits ? in_band : 0)) * deep;

    /* Chunks that share a slot evict each other. The weight 1 evicts those read in full first. */
    size_t slots = g_spaced_primes_closest((guint)MIN(16 * chunks, G_MAXINT));
    g_auto(itr_h5) access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, slots, chunks * chunk_bytes, 1.0);
    itr_h5_close(slab->dataset); /* the cache is set by the first to open it */
    slab->dataset = H5Dopen2(file, slab->name, access);
    return fits;
}

void itr_slab_cache_rows(itr_slab *slab, itr_h5 file, hsize_t tile_rows, int threads, itr_h5 type,
                         size_t most_bytes)
{
    const hsize_t columns = slab->shape.size[1], under_way = (hsize_t)threads * tile_rows;
    slab->deflated = itr_deflated_rows_create(slab, type, threads > 1 ? under_way : 0, most_bytes);
    if (!slab->deflated)
        itr_slab_cache(slab, file, (itr_patch){.rows = under_way, .columns = columns}, columns,
                       most_bytes);
}

bool itr_slab_bypass(itr_slab *slab, itr_h5 type)
{
    g_auto(itr_h5) file = H5Iget_file_id(slab->dataset);
    slab->descriptor = itr_h5_descriptor(file);
    slab->address = slab->descriptor < 0 ? 0 : address_of(slab, type);
    return slab->address != 0;
}

static itr_status read_rows(const itr_slab *slab, itr_patch tile, char *values, itr_error *err)
{
    const size_t row_bytes = slab->shape.size[1] * slab->shape.size[2] * slab->value_bytes;
    const size_t bytes = tile.rows * row_bytes, start = slab->address + tile.row * row_bytes;
    for (size_t done = 0; done < bytes;) {
        ssize_t got = pread(slab->descriptor, values + done, bytes - done, (off_t)(start + done));
        if (got <= 0)
            return itr_fail(err, "%s: cannot read \"%s\": %s", slab->path, slab->name,
                            got < 0 ? g_strerror(errno) : "the file is cut short");
        done += (size_t)got;
    }
    return ITR_OK;
}

static itr_status read_through_hdf5(const itr_slab *slab, itr_patch tile, itr_h5 type, void *values,
                                    itr_error *err)
{
    g_auto(itr_h5) file = H5I_INVALID_HID;
    g_auto(itr_slab) opened = {0};
    ITR_TRY(itr_h5_open(slab->path, &file, err));
    ITR_TRY(itr_slab_open(file, slab->path, slab->name, &opened, err));
    if (memcmp(opened.shape.size, slab->shape.size, sizeof opened.shape.size) != 0)
        return itr_fail(err, "%s: has changed since the run began", slab->path);
    return itr_slab_read(&opened, tile, type, values, err);
}

itr_status itr_slab_read(const itr_slab *slab, itr_patch tile, itr_h5 type, void *values,
                         itr_error *err)
{
    if (slab->address)
        return read_rows(slab, tile, values, err);
    if (slab->deflated && itr_deflated_rows_read(slab, tile.row, tile.rows, values))
        return ITR_OK;
    if (slab->place)
        return read_through_hdf5(slab, tile, type, values, err);
    const hsize_t start[] = {tile.row, tile.column, 0};
    const hsize_t count[] = {tile.rows, tile.columns, slab->shape.size[2]};
    if (slab->array) {
        itr_value_type wanted = type == H5T_NATIVE_FLOAT    ? ITR_FLOAT32
                                : type == H5T_NATIVE_DOUBLE ? ITR_FLOAT64
                                                            : ITR_INT64;
        itr_array_copy(slab->array, start, count, wanted, values);
        return ITR_OK;
    }
    g_auto(itr_h5) in_file = H5Dget_space(slab->dataset);
    g_auto(itr_h5) in_memory = H5Screate_simple(slab->shape.rank, count, NULL);
    if (H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL) >= 0 &&
        H5Dread(slab->dataset, type, in_memory, in_file, H5P_DEFAULT, values) >= 0)
        return ITR_OK;
    g_autofree char *doing = g_strdup_printf("cannot read \"%s\"", slab->name);
    return itr_h5_fail(err, slab->path, doing);
}

itr_status itr_slab_check_tag(const itr_slab *slab, double tag, itr_error *err)
{
    int digits = slab->value_bytes == 2 ? 11 : slab->value_bytes == 4 ? 24 : 53;
    if (slab->is_float && isfinite(tag) && fabs(tag) > (double)(INT64_C(1) << digits))
        return itr_fail(err,
                        "%s: the tag %.17g is stored as a float of %zu bits, which rounds numbers "
                        "above 2^%d, so tracers may have been mixed up",
                        slab->path, tag, 8 * slab->value_bytes, digits);
    return ITR_OK;
}

itr_status itr_slab_read_tags(const itr_slab *slab, hsize_t first, size_t count, int64_t *tags,
                              itr_error *err)
{
    ITR_TRY(itr_slab_read(slab, (itr_patch){.row = first, .rows = count},
                          slab->is_float ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT64, tags, err));
    for (size_t i = 0; i < count; i++) {
        if (slab->is_float) {
            double stored;
            memcpy(&stored, &tags[i], sizeof stored);
            ITR_TRY(itr_slab_check_tag(slab, stored, err));
            ITR_TRY(itr_filter_tag(slab->path, stored, &tags[i], err));
        } else if (tags[i] == INT64_MAX) { /* HDF5 clips unsigned values to this */
            return itr_fail(err, "%s: a tag is too large for a signed 64-bit integer", slab->path);
        }
    }
    return ITR_OK;
}
