/** A store as an input. */
#include "io/store/cache.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    itr_store_catalog catalog;
    GArray *blocks;         /* of itr_store_block */
    bool *frame;            /* [snapshot] */
    char *path;             /* the last that was asked for */
    itr_store_cache *cache; /* from the first read on */
} store;

static bool recognises(const char *path, itr_h5 file)
{
    return file < 0 ? itr_store_recognise(path) : itr_store_is_file(file);
}

static void describe(itr_input *input, store *self)
{
    const itr_store_block *blocks = (const itr_store_block *)self->blocks->data;
    const itr_store_block *last = &blocks[self->blocks->len - 1];
    itr_input_info *info = &input->info;
    itr_input_allot(input, last->end);
    info->first_snapshot = blocks->first;
    info->repeats_births = info->reads_in_parts = true;
    for (int64_t s = 0; s < blocks->first; s++)
        input->time[s] = NAN; /* unknown, so a checkpoint of any time may come just before */
    info->fields = blocks->pieces[0]->head.fields;
    info->geometry = blocks->pieces[0]->head.geometry;
    self->frame = g_new0(bool, (size_t)last->end);
    if (info->fields.position_axes || info->fields.velocity_axes)
        info->frame = self->frame;
    for (const itr_store_block *block = blocks; block <= last; block++)
        for (int64_t piece = 0; piece < block->pieces[0]->head.pieces; piece++)
            for (int64_t s = block->first; s < block->end; s++) {
                const itr_store_mark *mark = &block->pieces[piece]->marks[s - block->first];
                input->time[s] = mark->time;
                input->step[s] = mark->step;
                input->rows[s] += mark->tracers;
                self->frame[s] = mark->frame;
            }
}

static void report(const itr_input *input, const store *self)
{
    const itr_input_info *info = &input->info;
    const char *name = input->paths[0];
    itr_report_number(input->report, "input.files", self->catalog.files->len);
    if (info->first_snapshot > 0)
        itr_report_say(input->report, ITR_READ, "%s begins at snapshot %" PRId64 ".", name,
                       info->first_snapshot);
    if (self->catalog.end != info->snapshots)
        itr_report_say(input->report, ITR_WARNING,
                       "%s has no end mark: its writer is still running, or was stopped.", name);
    if (info->frame && !info->frame[info->snapshots - 1])
        itr_report_say(input->report, ITR_WARNING,
                       "The last snapshot is no frame, so the final positions are unknown.");
}

static itr_status open_store(itr_input *input, itr_error *err)
{
    store *self = input->self = g_new0(store, 1);
    self->blocks = g_array_new(FALSE, FALSE, sizeof(itr_store_block));
    ITR_TRY(itr_store_catalog_read(input->paths, input->team, &self->catalog, err));
    for (char **path = input->paths; *path; path++)
        if (g_file_test(*path, G_FILE_TEST_IS_REGULAR))
            return itr_fail(err, "%s: is one file of a store; name its directory", *path);
    ITR_TRY(
        itr_store_timeline(&self->catalog, input->paths[0], input->may_grow, self->blocks, err));
    input->info.growing = input->may_grow && self->catalog.end == 0;
    if (self->blocks->len == 0 && input->info.growing)
        return ITR_OK;
    if (self->blocks->len == 0)
        return itr_fail(err, "%s: is a store that holds no snapshots yet", input->paths[0]);
    bool has_units = false;
    for (int quantity = 0; quantity <= ITR_TIME; quantity++) {
        has_units |= input->unit[quantity] != 1;
        input->unit[quantity] = 1;
    }
    if (has_units)
        itr_report_say(input->report, ITR_ASSUMED, "A store is in cgs, whatever input.*_unit say.");
    describe(input, self);
    report(input, self);
    return ITR_OK;
}

static void close_store(void *opened)
{
    store *self = opened;
    itr_store_catalog_clear(&self->catalog);
    g_array_unref(self->blocks);
    itr_store_cache_free(self->cache);
    g_free(self->frame);
    g_free(self->path);
    g_free(self);
}

static const itr_store_block *block_with(const store *self, int64_t snapshot)
{
    const itr_store_block *blocks = (const itr_store_block *)self->blocks->data;
    size_t low = 0, high = self->blocks->len - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (blocks[middle].end <= snapshot)
            low = middle + 1;
        else
            high = middle;
    }
    return &blocks[low];
}

static const char *path_of(const itr_input *input, int64_t snapshot)
{
    store *self = input->self;
    g_free(self->path);
    self->path = itr_store_path_of(&self->catalog, block_with(self, snapshot)->pieces[0]);
    return self->path;
}

static itr_status read_store(itr_input *input, int64_t first, int count, bool frame,
                             itr_block_sink sink, void *context, itr_error *err)
{
    store *self = input->self;
    if (first < input->info.first_snapshot)
        return itr_fail(err,
                        "%s: lacks snapshot %" PRId64 " and goes on at %" PRId64 "; files are "
                        "missing, or it needs --resume and the checkpoint of the listener",
                        input->paths[0], input->info.first_snapshot - 1,
                        input->info.first_snapshot);
    if (!self->cache)
        self->cache = itr_store_cache_create(input, &self->catalog);
    for (int64_t end, last = first + count - 1; first <= last; first = end) {
        const itr_store_block *from = block_with(self, first);
        end = MIN(last + 1, from->end);
        const bool with_frame = frame && end > last && self->frame[last];
        ITR_TRY(
            itr_store_cache_read(self->cache, from, first, end, with_frame, sink, context, err));
    }
    return ITR_OK;
}

static double written(const itr_input *input, int64_t snapshot)
{
    return (double)block_with(input->self, snapshot)->pieces[0]->head.launch;
}

const itr_reader itr_store_reader = {.format = "store",
                                     .recognises = recognises,
                                     .open = open_store,
                                     .close = close_store,
                                     .path = path_of,
                                     .read = read_store,
                                     .written = written};
