#include "io/store/cache.h"

#include "core/region.h"
#include "core/threads.h"
#include "cpu.h"
#include "io/dumps.h"
#include "io/store/tile.h"

#include <float.h>
#include <math.h>

enum { TILES_PER_TURN = 8, KINDS = 3 };

/* What a thread decodes with. */
typedef struct {
    itr_tile_coder *coder;
    char chunks[2][ITR_TILE_MOST_BYTES];
} decoder;

typedef struct {
    const itr_store_file *file;
    size_t start[KINDS]; /* of its arrays on each shelf, each [width][tile_rows] */
    size_t tracers;      /* the rest is padding */
    bool steady;         /* no tracer is ever absent */
    int last_arrival;    /* the latest snapshot at which a tracer is first present */
} tile;

/* The arrays of one itr_column_kind. Most runs ask for few frames, and for births only once. */
typedef struct {
    bool loaded;
    itr_region values;
} shelf;

struct itr_store_cache {
    const itr_input *input;
    const itr_store_catalog *catalog;
    decoder *decoders; /* [thread] */

    const itr_store_block *loaded;
    itr_store_arrays arrays; /* of that block */
    GArray *tiles;
    shelf shelves[KINDS];
};

itr_store_cache *itr_store_cache_create(const itr_input *input, const itr_store_catalog *catalog)
{
    itr_store_cache *self = g_new(itr_store_cache, 1);
    *self = (itr_store_cache){input, catalog, g_new(decoder, input->threads),
                              .tiles = g_array_new(FALSE, FALSE, sizeof(tile))};
    for (int thread = 0; thread < input->threads; thread++)
        self->decoders[thread].coder = itr_tile_coder_create();
    return self;
}

void itr_store_cache_free(itr_store_cache *cache)
{
    if (!cache)
        return;
    for (int thread = 0; thread < cache->input->threads; thread++)
        itr_tile_coder_free(cache->decoders[thread].coder);
    g_free(cache->decoders);
    g_array_unref(cache->tiles);
    for (int kind = 0; kind < KINDS; kind++)
        itr_region_clear(&cache->shelves[kind].values);
    g_free(cache);
}

static size_t bytes_of(const itr_store_array *array, const itr_store_file *file)
{
    return (array->width * (size_t)file->head.tile_rows * array->column.value_bytes + 7) / 8 * 8;
}

/* The tags are always needed, as the histories are. */
static itr_column_kind shelf_of(const itr_store_cache *self, int a)
{
    return a == ITR_STORE_TAGS ? ITR_HISTORY_COLUMN : self->arrays.array[a].column.kind;
}

/* A tile from one of its snapshots on, with the frame fields of one of its frames if loaded. */
static itr_block view(const itr_store_cache *self, const tile *part, int snapshot, int frame)
{
    const size_t rows = (size_t)part->file->head.tile_rows;
    const int skipped[] = {
        [ITR_HISTORY_COLUMN] = snapshot, [ITR_FRAME_COLUMN] = frame, [ITR_BIRTH_COLUMN] = 0};
    itr_block block = {.tracers = part->tracers,
                       .stride = rows,
                       .first_snapshot = part->file->head.first_snapshot + snapshot};
    size_t passed[KINDS] = {0};
    for (int a = 0; a < self->arrays.count; a++) {
        const itr_column *column = &self->arrays.array[a].column;
        const itr_column_kind kind = shelf_of(self, a);
        if (kind != ITR_HISTORY_COLUMN && !self->shelves[kind].loaded)
            continue;
        const char *values = (const char *)self->shelves[kind].values.bytes + part->start[kind];
        itr_column_set(column, &block,
                       values + passed[kind] +
                           (size_t)skipped[column->kind] * rows * column->value_bytes);
        passed[kind] += bytes_of(&self->arrays.array[a], part->file);
    }
    return block;
}

/* Whether some tracer lacks a finite value where it has a temperature. */
ITR_FOR_EACH_CPU static bool has_unfit(const float *values, const float *temperature, size_t count)
{
    int unfit = 0;
#pragma omp simd reduction(| : unfit)
    for (size_t i = 0; i < count; i++)
        unfit |= !isnan(temperature[i]) & !(fabsf(values[i]) <= FLT_MAX);
    return unfit;
}

static itr_status survey(const itr_store_cache *self, const char *path, tile *part, itr_error *err)
{
    const itr_block block = view(self, part, 0, 0);
    const float *temperature = block.history[ITR_TEMPERATURE];
    const int snapshots = (int)part->file->head.snapshots;
    const size_t rows = block.stride;
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        if ((field == ITR_TEMPERATURE || block.history[field]) &&
            has_unfit(block.history[field], temperature, rows * (size_t)snapshots))
            return itr_fail(err, "%s: \"%s\" has a value that is NaN or infinite", path,
                            itr_quantity_name(field));
    part->tracers = rows;
    while (part->tracers > 0 && block.tag[part->tracers - 1] == ITR_STORE_PADDING_TAG)
        part->tracers--;
    part->steady = true;
    for (int s = 0; s < snapshots && part->steady; s++)
        part->steady = itr_filter_floats(temperature + s * rows, part->tracers) == part->tracers;
    for (size_t i = 0; i < part->tracers && !part->steady; i++) {
        int s = 0;
        while (s < snapshots - 1 && isnan(temperature[s * rows + i]))
            s++;
        part->last_arrival = MAX(part->last_arrival, s);
    }
    return ITR_OK;
}

/* Returns its size, or 0. */
static size_t fetch_chunk(itr_h5 dataset, hsize_t row, char *chunk)
{
    const hsize_t corner[] = {row, 0};
    hsize_t bytes = 0;
    uint32_t skipped_filters = 0;
#pragma omp critical(hdf5)
    {
        itr_h5_silence(); /* a thread-safe HDF5 has this setting for each thread */
        if (H5Dget_chunk_storage_size(dataset, corner, &bytes) < 0 || bytes > ITR_TILE_MOST_BYTES ||
            H5Dread_chunk(dataset, H5P_DEFAULT, corner, &skipped_filters, chunk) < 0)
            bytes = 0;
    }
    return bytes;
}

/* Decode `count` chunks from `first` on, to places `pitch` bytes apart. Returns the first of them
 * that is damaged, or `count`. */
static size_t read_chunks(decoder *with, itr_h5 dataset, const itr_store_array *array, size_t first,
                          size_t count, size_t rows, char *values, size_t pitch)
{
    size_t previous_bytes = 0;
    for (size_t t = 0; t < count; t++, values += pitch) {
        char *chunk = with->chunks[t % 2];
        size_t bytes = fetch_chunk(dataset, (first + t) * rows, chunk);
        if (bytes == 0)
            return t;
        /* Such as the birth fields of later files, which are mostly NaN. */
        if (bytes == previous_bytes && memcmp(chunk, with->chunks[1 - t % 2], bytes) == 0)
            memcpy(values, values - pitch, rows * array->width * array->column.value_bytes);
        else if (!itr_tile_decode(with->coder, chunk, bytes, array, rows, values))
            return t;
        previous_bytes = bytes;
    }
    return count;
}

/* Consecutive tiles of a file on their way to a shelf. */
typedef struct {
    const itr_store_cache *self;
    const itr_store_file *file;
    const char *path;
    itr_column_kind kind;
    size_t first;                         /* in the file */
    tile *tiles;                          /* the same ones, in the cache's list */
    size_t tile_bytes;                    /* on the shelf */
    itr_h5 datasets[1 + ITR_MAX_COLUMNS]; /* 0 for the arrays of other shelves */
} loading;

static itr_status load_tiles(const void *job, int thread, size_t first, size_t count,
                             itr_error *err)
{
    const loading *work = job;
    const itr_store_cache *self = work->self;
    const size_t rows = (size_t)work->file->head.tile_rows;
    char *values =
        (char *)self->shelves[work->kind].values.bytes + work->tiles[first].start[work->kind];
    for (int a = 0; a < self->arrays.count; a++) {
        if (!work->datasets[a])
            continue;
        const itr_store_array *array = &self->arrays.array[a];
        size_t sound = read_chunks(&self->decoders[thread], work->datasets[a], array,
                                   work->first + first, count, rows, values, work->tile_bytes);
        if (sound < count)
            return itr_fail(err, "%s: is damaged: \"%s\" fails its checksum from row %zu",
                            work->path, array->name, (work->first + first + sound) * rows);
        values += bytes_of(array, work->file);
    }
    for (size_t t = first; t < first + count && work->kind == ITR_HISTORY_COLUMN; t++)
        ITR_TRY(survey(self, work->path, &work->tiles[t], err));
    return ITR_OK;
}

static size_t tile_bytes_of(const itr_store_cache *self, const itr_store_file *file,
                            itr_column_kind kind)
{
    size_t bytes = 0;
    for (int a = 0; a < self->arrays.count; a++)
        bytes += shelf_of(self, a) == kind ? bytes_of(&self->arrays.array[a], file) : 0;
    return bytes;
}

/* Decode a share of a file's tiles, which come at place `at` in the list, to a shelf of which *used
 * bytes are taken. */
static itr_status load_file(itr_store_cache *self, const itr_store_file *file, itr_share share,
                            guint at, itr_column_kind kind, size_t *used, itr_error *err)
{
    const size_t count = (size_t)(share.end - share.begin),
                 tile_bytes = tile_bytes_of(self, file, kind);
    if (tile_bytes == 0)
        return ITR_OK;
    g_autofree char *path = itr_store_path_of(self->catalog, file);
    g_auto(itr_h5) opened = H5I_INVALID_HID;
    ITR_TRY(itr_h5_open(path, &opened, err));
    double launch = 0;
    if (!itr_h5_get_numbers(opened, "launch", 1, &launch) || launch != (double)file->head.launch)
        return itr_fail(err, "%s: has changed since the run began", path);
    if (!itr_region_try_reserve(&self->shelves[kind].values, *used + count * tile_bytes))
        return itr_fail(err, "%s: is too large for the memory; use more nodes", path);
    for (size_t t = 0; t < count; t++, *used += tile_bytes) {
        if (kind == ITR_HISTORY_COLUMN)
            g_array_append_vals(self->tiles, &(tile){.file = file}, 1);
        g_array_index(self->tiles, tile, at + t).start[kind] = *used;
    }
    loading work = {
        self,       file, path, kind, (size_t)share.begin, &g_array_index(self->tiles, tile, at),
        tile_bytes, {0}};
    itr_status status = ITR_OK;
    for (int a = 0; a < self->arrays.count && status == ITR_OK; a++)
        if (shelf_of(self, a) == kind)
            status = itr_store_open_array(opened, path, &file->head, &self->arrays.array[a],
                                          &work.datasets[a], err);
    if (status == ITR_OK)
        status = itr_share_out(self->input->threads, load_tiles, &work, count, TILES_PER_TURN, err);
    for (int a = 0; a < self->arrays.count; a++)
        if (work.datasets[a])
            itr_h5_close(work.datasets[a]);
    return status;
}

/* This rank's share of `tiles`, among those that see a folder. Blocks take turns at which rank gets
 * a tile more. */
static itr_share share_of(const itr_store_folder *folder, int64_t turn, int64_t tiles)
{
    const int64_t place = (folder->place + turn) % folder->viewers;
    return folder->place < 0 ? (itr_share){0}
                             : (itr_share){tiles * place / folder->viewers,
                                           tiles * (place + 1) / folder->viewers};
}

/* The files that all ranks see are laid end to end, so that a rank opens few of them. */
static itr_status load_files(itr_store_cache *self, const itr_store_block *block,
                             itr_column_kind kind, itr_error *err)
{
    if (self->shelves[kind].loaded)
        return ITR_OK;
    const int64_t pieces = block->pieces[0]->head.pieces;
    int64_t common = 0, passed = 0;
    for (int64_t p = 0; p < pieces; p++)
        if (itr_store_folder_of(self->catalog, block->pieces[p])->viewers == self->input->team.size)
            common += block->pieces[p]->head.tiles;
    guint at = 0;
    size_t used = 0;
    for (int64_t p = 0; p < pieces; p++) {
        const itr_store_file *file = block->pieces[p];
        const itr_store_folder *folder = itr_store_folder_of(self->catalog, file);
        itr_share mine = share_of(folder, block->first + p, file->head.tiles);
        if (folder->viewers == self->input->team.size) {
            mine = share_of(folder, block->first, common);
            mine =
                (itr_share){MAX(mine.begin - passed, 0), MIN(mine.end - passed, file->head.tiles)};
            passed += file->head.tiles;
        }
        if (mine.begin < mine.end) {
            ITR_TRY(load_file(self, file, mine, at, kind, &used, err));
            at += (guint)(mine.end - mine.begin);
        }
    }
    self->shelves[kind].loaded = true;
    return ITR_OK;
}

static itr_status load(itr_store_cache *self, const itr_store_block *block, bool frames,
                       bool births, itr_error *err)
{
    if (self->loaded != block) {
        self->loaded = NULL;
        for (int kind = 0; kind < KINDS; kind++)
            self->shelves[kind].loaded = false;
        self->arrays = itr_store_arrays_of(&block->pieces[0]->head, block->pieces[0]->marks);
        g_array_set_size(self->tiles, 0);
        ITR_TRY(load_files(self, block, ITR_HISTORY_COLUMN, err));
        self->loaded = block;
    }
    if (frames)
        ITR_TRY(load_files(self, block, ITR_FRAME_COLUMN, err));
    return births ? load_files(self, block, ITR_BIRTH_COLUMN, err) : ITR_OK;
}

itr_status itr_store_cache_read(itr_store_cache *cache, const itr_store_block *from, int64_t first,
                                int64_t end, bool frame, itr_block_sink sink, void *context,
                                itr_error *err)
{
    const bool births = cache->input->scope.births != ITR_BIRTHS_NEVER;
    ITR_TRY(load(cache, from, frame, births, err));
    const itr_columns columns = itr_columns_of(&cache->input->info.fields);
    int snapshot = (int)(first - from->first), earlier_frames = 0;
    for (int64_t s = 0; s < end - 1 - from->first; s++)
        earlier_frames += from->pieces[0]->marks[s].frame != 0;
    const itr_share tiles = itr_input_part_of(cache->input, (itr_share){0, cache->tiles->len});
    for (int64_t t = tiles.begin; t < tiles.end; t++) {
        const tile *part = &g_array_index(cache->tiles, tile, t);
        itr_block block = view(cache, part, snapshot, earlier_frames);
        block.snapshots = (int)(end - first);
        block.time = cache->input->time + first;
        if (!frame)
            itr_block_drop(&block, &columns, ITR_FRAME_COLUMN);
        if (!births || snapshot > part->last_arrival)
            itr_block_drop(&block, &columns, ITR_BIRTH_COLUMN);
        ITR_TRY(part->steady ? sink(context, &block, err)
                             : itr_deliver_present(&block, &columns, sink, context, err));
    }
    return ITR_OK;
}
