#include "io/mesh/array.h"

#include "core/files.h"
#include "core/region.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE_VALUES = 4096, CHUNK_CACHE_BYTES = 64 << 20, CHUNK_CACHE_SLOTS = 10007 };

struct itr_mesh_array {
    const itr_mesh_variable *variable;
    itr_h5 dataset; /* if the values can be had only through HDF5 */
    int descriptor; /* otherwise, with: */
    uint64_t address;
    size_t value_bytes;
    bool swapped;
};

static itr_status open_bare(itr_mesh_array *array, uint64_t count, itr_error *err)
{
    const itr_mesh_variable *variable = array->variable;
    struct stat found;
    array->descriptor = open(variable->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (array->descriptor < 0 || fstat(array->descriptor, &found) != 0)
        return itr_fail(err, "%s: %s", variable->path, g_strerror(errno));
    ITR_TRY(itr_file_admit(variable->path, array->descriptor, err));
    if ((uint64_t)found.st_size < array->address + (variable->first + count) * array->value_bytes)
        return itr_fail(err, "%s: is cut short, before the end of \"%s\"", variable->path,
                        variable->name);
    return ITR_OK;
}

static itr_status open_dataset(itr_mesh_array *array, uint64_t count, itr_error *err)
{
    const itr_mesh_variable *variable = array->variable;
    g_auto(itr_h5) file = H5I_INVALID_HID;
    ITR_TRY(itr_h5_open(variable->path, &file, err));
    g_auto(itr_h5) access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, CHUNK_CACHE_SLOTS, CHUNK_CACHE_BYTES, 1.0);
    array->dataset = H5Dopen2(file, variable->dataset, access);
    if (array->dataset < 0)
        return itr_fail(err, "%s: has no dataset \"%s\"", variable->path, variable->dataset);
    g_auto(itr_h5) type = H5Dget_type(array->dataset);
    g_auto(itr_h5) space = H5Dget_space(array->dataset);
    const hssize_t held = H5Sget_simple_extent_npoints(space);
    if (H5Tget_class(type) != H5T_FLOAT || held < 0 || (uint64_t)held < variable->first + count ||
        (uint64_t)held % count != 0 || H5Sget_simple_extent_ndims(space) < 1)
        return itr_fail(err, "%s: \"%s\" does not hold a real number for each of %" PRIu64 " cells",
                        variable->path, variable->name, count);
    H5D_space_status_t written = H5D_SPACE_STATUS_ERROR;
    H5Dget_space_status(array->dataset, &written);
    if (written == H5D_SPACE_STATUS_NOT_ALLOCATED)
        return itr_fail(err, "%s: \"%s\" was never written", variable->path, variable->name);

    /* Values that lie in the file as they would in memory are read without HDF5 and its lock. */
    const haddr_t address = H5Dget_offset(array->dataset);
    if (address == HADDR_UNDEF ||
        (H5Tequal(type, H5T_NATIVE_FLOAT) <= 0 && H5Tequal(type, H5T_NATIVE_DOUBLE) <= 0))
        return ITR_OK;
    array->address = address;
    array->value_bytes = H5Tget_size(type);
    itr_h5_close(array->dataset);
    array->dataset = H5I_INVALID_HID;
    return open_bare(array, count, err);
}

itr_status itr_mesh_array_open(const itr_mesh_variable *variable, uint64_t count,
                               itr_mesh_array **out, itr_error *err)
{
    itr_mesh_array *array = *out = g_new(itr_mesh_array, 1);
    *array = (itr_mesh_array){variable, H5I_INVALID_HID, .descriptor = -1};
    if (variable->dataset)
        return open_dataset(array, count, err);
    array->value_bytes = variable->value_bytes;
    array->swapped = variable->big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
    return open_bare(array, count, err);
}

void itr_mesh_array_free(itr_mesh_array *array)
{
    if (!array)
        return;
    if (array->dataset >= 0)
        itr_h5_close(array->dataset);
    if (array->descriptor >= 0)
        close(array->descriptor);
    g_free(array);
}

static itr_status read_bare(const itr_mesh_array *array, uint64_t first, size_t count,
                            double *values, itr_error *err)
{
    union {
        float single[PIECE_VALUES];
        double twice[PIECE_VALUES];
        uint32_t word[PIECE_VALUES];
        uint64_t long_word[PIECE_VALUES];
    } piece;
    const bool single = array->value_bytes == sizeof(float);
    if (!itr_file_get(array->descriptor, &piece, count * array->value_bytes,
                      array->address + first * array->value_bytes))
        return itr_fail(err, "%s: cannot read \"%s\": %s", array->variable->path,
                        array->variable->name, g_strerror(errno));
    for (size_t i = 0; array->swapped && i < count; i++) {
        if (single)
            piece.word[i] = GUINT32_SWAP_LE_BE(piece.word[i]);
        else
            piece.long_word[i] = GUINT64_SWAP_LE_BE(piece.long_word[i]);
    }
    if (single)
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            values[i] = piece.single[i];
    else
        memcpy(values, piece.twice, count * sizeof *values);
    return ITR_OK;
}

/* A stretch of a flattened array is a few boxes: each is the largest that starts where the one
 * before it ends. */
static void select_stretch(itr_h5 space, hsize_t first, hsize_t count)
{
    hsize_t size[H5S_MAX_RANK], corner[H5S_MAX_RANK], box[H5S_MAX_RANK];
    const int rank = H5Sget_simple_extent_dims(space, size, NULL);
    H5Sselect_none(space);
    for (hsize_t taken; count > 0; first += taken, count -= taken) {
        hsize_t rest = first;
        bool whole = true; /* along the faster dimensions */
        taken = 1;
        for (int d = rank - 1; d >= 0; d--) {
            corner[d] = rest % size[d];
            rest /= size[d];
            box[d] = whole ? MIN(size[d] - corner[d], count / taken) : 1;
            whole &= box[d] == size[d];
            taken *= box[d];
        }
        H5Sselect_hyperslab(space, H5S_SELECT_OR, corner, NULL, box, NULL);
    }
}

static itr_status read_dataset(const itr_mesh_array *array, hsize_t first, hsize_t count,
                               double *values, itr_error *err)
{
    itr_h5_silence(); /* a thread-safe HDF5 has this setting for each thread */
    g_auto(itr_h5) in_file = H5Dget_space(array->dataset);
    g_auto(itr_h5) in_memory = H5Screate_simple(1, &count, NULL);
    select_stretch(in_file, first, count);
    if (H5Dread(array->dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, values) >= 0)
        return ITR_OK;
    g_autofree char *doing = g_strdup_printf("cannot read \"%s\"", array->variable->name);
    return itr_h5_fail(err, array->variable->path, doing);
}

itr_status itr_mesh_array_read(const itr_mesh_array *array, uint64_t first, size_t count,
                               double *values, itr_error *err)
{
    itr_status status = ITR_OK;
    first += array->variable->first;
    if (array->dataset >= 0) {
#pragma omp critical(hdf5)
        status = read_dataset(array, first, count, values, err);
        return status;
    }
    for (size_t done = 0; done < count && status == ITR_OK; done += PIECE_VALUES)
        status =
            read_bare(array, first + done, MIN(count - done, PIECE_VALUES), values + done, err);
    return status;
}

itr_status itr_mesh_read_numbers(itr_h5 file, const char *path, const char *name, uint64_t count,
                                 double **values, itr_error *err)
{
    g_auto(itr_h5) dataset = H5I_INVALID_HID;
    itr_h5_shape shape;
    ITR_TRY(itr_h5_open_dataset(file, path, name, &dataset, &shape, err));
    g_auto(itr_h5) space = H5Dget_space(dataset);
    if (H5Sget_simple_extent_npoints(space) != (hssize_t)count || H5Dget_storage_size(dataset) == 0)
        return itr_fail(err, "%s: \"%s\" does not hold the %" PRIu64 " numbers that the mesh needs",
                        path, name, count);
    if (!itr_memory_allows(count * sizeof **values))
        return itr_fail(err, "%s: \"%s\" is too large for the memory", path, name);
    *values = g_new(double, count);
    if (H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, *values) >= 0)
        return ITR_OK;
    g_autofree char *doing = g_strdup_printf("cannot read \"%s\"", name);
    return itr_h5_fail(err, path, doing);
}
