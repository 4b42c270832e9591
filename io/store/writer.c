#include "io/store/writer.h"

#include "core/files.h"
#include "core/region.h"
#include "io/store/tile.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Bounds on what HDF5 adds to a file, and to each chunk. */
enum { METADATA_BYTES = 1 << 18, INDEX_BYTES = 256 };
enum { LONGEST_TILE_ROWS = 2048, TILES_PER_WRITE = 64 };

typedef struct {
    const char *path;
    char *draft;
    itr_team team;
    const itr_store_content *content;
    itr_store_head head;
    itr_store_arrays arrays;
    int64_t first_tile, tiles, most_tiles; /* this rank's, and the most on any rank */
    itr_h5 file, datasets[1 + ITR_MAX_COLUMNS];
} writer;

/* A chunk on its way to the first rank. Its bytes follow, padded to a multiple of 8. */
typedef struct {
    int64_t array, tile;
    size_t bytes;
} label;

static size_t bytes_with(const label *chunk)
{
    return sizeof *chunk + (chunk->bytes + 7) / 8 * 8;
}

static int64_t pieces_of(int64_t total, int64_t each)
{
    return (total + each - 1) / each;
}

/* The tiles are just so long that the rank with the most tracers needs little padding. */
static void choose_tiles(writer *job)
{
    int64_t tracers = (int64_t)job->content->block.tracers, most = MAX(tracers, 1);
    itr_team_reduce(job->team, &most, 1, MPI_INT64_T, MPI_MAX);
    int64_t longest = MIN(LONGEST_TILE_ROWS, ITR_STORE_TILE_VALUES / job->head.snapshots);
    job->most_tiles = pieces_of(most, longest);
    job->head.tile_rows = pieces_of(most, job->most_tiles);
    job->head.tiles = job->first_tile = job->tiles = pieces_of(tracers, job->head.tile_rows);
    itr_team_sum_before(job->team, &job->first_tile, 1);
    itr_team_reduce(job->team, &job->head.tiles, 1, MPI_INT64_T, MPI_SUM);
}

/* Some of this rank's tiles. */
static itr_strip strip_of(const writer *job, int a, int64_t tile, int64_t tiles)
{
    const itr_block *block = &job->content->block;
    const itr_store_array *array = &job->arrays.array[a];
    size_t first = (size_t)(tile * job->head.tile_rows);
    return (itr_strip){
        array, itr_column_get(&array->column, block) + first * array->column.value_bytes,
        MIN((size_t)(tiles * job->head.tile_rows), block->tracers - first), block->stride};
}

/* HDF5 does not recover from a full disk: it may crash, or leave ranks waiting. So the room is
 * taken first. HDF5 gives back what is left when it closes the file. */
static itr_status reserve(const writer *job, int flags, int64_t bytes, itr_error *err)
{
    int descriptor = open(job->draft, O_RDWR | O_CLOEXEC | flags, 0666);
    int cause = descriptor < 0 ? errno : posix_fallocate(descriptor, 0, bytes + METADATA_BYTES);
    if (descriptor >= 0 && close(descriptor) != 0 && cause == 0)
        cause = errno;
    return cause ? itr_fail(err, "%s: cannot be written: %s", job->path, g_strerror(cause))
                 : ITR_OK;
}

static itr_status check(const writer *job, bool ok, itr_error *err)
{
    return ok ? ITR_OK : itr_h5_fail(err, job->path, "cannot be written");
}

static itr_status lacks_memory(const writer *job, itr_error *err)
{
    return itr_fail(err, "%s: cannot be written: " ITR_OUT_OF_MEMORY, job->path);
}

/* From HDF5 1.10's format on, all metadata have checksums. */
static itr_h5 file_access(void)
{
    itr_h5 access = itr_h5_access();
    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
    return access;
}

static itr_status close_file(writer *job, itr_status status, itr_error *err)
{
    for (int a = 0; a < job->arrays.count; a++) {
        if (job->datasets[a] > 0)
            H5Dclose(job->datasets[a]);
        job->datasets[a] = 0;
    }
    itr_h5 file = job->file;
    job->file = 0;
    return itr_h5_finish(file, job->path, status, err);
}

static itr_status lay_out(writer *job, int64_t chunk_bytes, itr_error *err)
{
    ITR_TRY(reserve(job, O_CREAT | O_TRUNC, 0, err));
    g_auto(itr_h5) access = file_access();
    job->file = itr_h5_create(job->draft, access);
    bool ok = job->file >= 0 && itr_store_lay_out(job->file, &job->head, job->content->marks);
    ITR_TRY(close_file(job, check(job, ok, err), err));
    return reserve(job, 0, chunk_bytes + job->head.tiles * job->arrays.count * INDEX_BYTES, err);
}

/* Collective: the first rank makes a draft with room for all ranks' chunks. */
static itr_status prepare(writer *job, itr_status status, int64_t chunk_bytes, itr_error *err)
{
    itr_team_reduce(job->team, &chunk_bytes, 1, MPI_INT64_T, MPI_SUM);
    if (job->team.rank == 0 && status == ITR_OK)
        status = lay_out(job, chunk_bytes, err);
    return itr_team_agree(job->team, status, err);
}

static itr_status open_draft(writer *job, itr_h5 access, itr_error *err)
{
    job->file = H5Fopen(job->draft, H5F_ACC_RDWR, access);
    bool ok = job->file >= 0;
    for (int a = 0; ok && a < job->arrays.count; a++)
        if (job->arrays.array[a].width > 0)
            ok = (job->datasets[a] = H5Dopen2(job->file, job->arrays.array[a].name, H5P_DEFAULT)) >=
                 0;
    return check(job, ok, err);
}

static itr_status encode(const writer *job, itr_region *chunks, size_t *bytes, itr_error *err)
{
    g_autoptr(itr_tile_coder) coder = itr_tile_coder_create();
    for (int64_t tile = 0; tile < job->tiles; tile++)
        for (int a = 0; a < job->arrays.count; a++) {
            if (job->arrays.array[a].width == 0)
                continue;
            if (!itr_region_try_reserve(chunks, *bytes + sizeof(label) + ITR_TILE_MOST_BYTES))
                return lacks_memory(job, err);
            label *chunk = (label *)((char *)chunks->bytes + *bytes);
            *chunk = (label){a, job->first_tile + tile,
                             itr_tile_encode(coder, strip_of(job, a, tile, 1),
                                             (size_t)job->head.tile_rows, (char *)(chunk + 1))};
            *bytes += bytes_with(chunk);
        }
    return ITR_OK;
}

static itr_status write_chunks(const writer *job, const char *chunks, size_t bytes, itr_error *err)
{
    for (size_t at = 0; at < bytes;) {
        const label *chunk = (const label *)(chunks + at);
        const hsize_t corner[] = {(hsize_t)(chunk->tile * job->head.tile_rows), 0};
        herr_t wrote = H5Dwrite_chunk(job->datasets[chunk->array], H5P_DEFAULT, 0, corner,
                                      chunk->bytes, chunk + 1);
        ITR_TRY(check(job, wrote >= 0, err));
        at += bytes_with(chunk);
    }
    return ITR_OK;
}

static void give_chunks(itr_pool *pool, const char *chunks, size_t bytes)
{
    for (size_t start = 0, end = 0; start < bytes; start = end) {
        while (end < bytes &&
               end - start + bytes_with((const label *)(chunks + end)) <= ITR_POOL_LOAD_BYTES)
            end += bytes_with((const label *)(chunks + end));
        itr_pool_give(pool, chunks + start, end - start);
    }
    itr_pool_give(pool, NULL, 0);
}

/* After a failure it still takes all loads, since the ranks wait to give them. */
static itr_status collect_chunks(writer *job, itr_pool *pool, const char *own, size_t own_bytes,
                                 itr_error *err)
{
    g_auto(itr_h5) access = file_access();
    itr_status status = open_draft(job, access, err);
    if (status == ITR_OK)
        status = write_chunks(job, own, own_bytes, err);
    for (int rank = 1; rank < job->team.size; rank++)
        for (size_t bytes = 1; bytes > 0;) {
            const char *load = itr_pool_take(pool, rank, &bytes);
            if (status == ITR_OK)
                status = write_chunks(job, load, bytes, err);
        }
    return status;
}

static itr_status write_through(writer *job, itr_pool *pool, itr_error *err)
{
    itr_region chunks = {0};
    size_t bytes = 0;
    itr_status status = encode(job, &chunks, &bytes, err);
    status = prepare(job, status, (int64_t)bytes, err);
    if (status == ITR_OK && job->team.rank == 0)
        status = collect_chunks(job, pool, chunks.bytes, bytes, err);
    else if (status == ITR_OK)
        give_chunks(pool, chunks.bytes, bytes);
    itr_region_clear(&chunks);
    return status;
}

/* Collective: write some tiles of each rank, which may have none left. */
static itr_status write_band(const writer *job, int a, int64_t tile, char *rows, itr_error *err)
{
    const itr_store_array *array = &job->arrays.array[a];
    const int64_t tiles = CLAMP(job->tiles - tile, 0, TILES_PER_WRITE);
    const hsize_t corner[] = {(hsize_t)((job->first_tile + tile) * job->head.tile_rows), 0};
    const hsize_t size[] = {(hsize_t)(MAX(tiles, 1) * job->head.tile_rows), array->width};
    g_auto(itr_h5) in_file = H5Dget_space(job->datasets[a]);
    g_auto(itr_h5) in_memory = H5Screate_simple(H5Sget_simple_extent_ndims(in_file), size, NULL);
    if (tiles > 0) {
        itr_tile_arrange(strip_of(job, a, tile, tiles), size[0], rows);
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, corner, NULL, size, NULL);
    } else {
        H5Sselect_none(in_file);
        H5Sselect_none(in_memory);
    }
    g_auto(itr_h5) transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    /* Ranks wait for each other here without spinning, which they would do inside HDF5. */
    ITR_TRY(itr_team_agree(job->team, ITR_OK, err));
    herr_t wrote =
        H5Dwrite(job->datasets[a], itr_store_type(array), in_memory, in_file, transfer, rows);
    return itr_team_agree(job->team, check(job, wrote >= 0, err), err);
}

static itr_status write_together(writer *job, itr_error *err)
{
    int64_t row_bytes = 0;
    for (int a = 0; a < job->arrays.count; a++)
        row_bytes +=
            (int64_t)(job->arrays.array[a].width * job->arrays.array[a].column.value_bytes);
    /* Chunks may not shrink at all, and HDF5 first writes empty ones. */
    int64_t bytes = job->tiles * job->head.tile_rows * row_bytes;
    ITR_TRY(prepare(job, ITR_OK, bytes + bytes / 32, err));
    g_auto(itr_h5) together = file_access();
    if (job->head.tiles == 0)
        return job->team.rank == 0 ? open_draft(job, together, err) : ITR_OK;
    bool visible = access(job->draft, W_OK) == 0;
    ITR_TRY(itr_team_agree(job->team,
                           visible ? ITR_OK
                                   : itr_fail(err,
                                              "%s: rank %d cannot write it; in parallel mode "
                                              "all ranks must share the directory",
                                              job->path, job->team.rank),
                           err));
    const size_t band_bytes =
        sizeof(double) * ITR_STORE_TILE_VALUES * (size_t)MIN(job->most_tiles, TILES_PER_WRITE);
    /* HDF5 makes two more copies of a band. */
    ITR_TRY(itr_team_agree(
        job->team, itr_memory_allows(3 * band_bytes) ? ITR_OK : lacks_memory(job, err), err));
    H5Pset_fapl_mpio(together, job->team.comm, MPI_INFO_NULL);
    ITR_TRY(itr_team_agree(job->team, open_draft(job, together, err), err));
    g_autofree char *rows = g_malloc(band_bytes);
    for (int a = 0; a < job->arrays.count; a++)
        for (int64_t tile = 0; job->arrays.array[a].width > 0 && tile < job->most_tiles;
             tile += TILES_PER_WRITE)
            ITR_TRY(write_band(job, a, tile, rows, err));
    return ITR_OK;
}

itr_status itr_store_write(const char *path, const itr_store_content *content, itr_team team,
                           itr_pool *pool, itr_error *err)
{
    g_autofree char *draft = itr_file_draft(path);
    writer job = {.path = path,
                  .draft = draft,
                  .team = team,
                  .content = content,
                  .head = content->head,
                  .arrays = itr_store_arrays_of(&content->head, content->marks)};
    choose_tiles(&job);
    itr_h5_silence();
    itr_status status = pool ? write_through(&job, pool, err) : write_together(&job, err);
    status = close_file(&job, status, err);
    if (status == ITR_OK && !pool && team.rank > 0 && job.head.tiles > 0 && !itr_file_flush(draft))
        status = itr_fail_to_write(path, err);
    status = itr_team_agree(team, status, err);
    if (team.rank == 0 && status != ITR_OK)
        itr_file_discard(path);
    return status;
}
