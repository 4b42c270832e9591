/** FLASH and Flash-X: a table of particles in each dump. Ranks share the scan of the headers, and
 *  then the rows of each batch of snapshots, laid end to end. */
#include "io/dumps.h"
#include "io/flash/activity.h"
#include "io/flash/survey.h"
#include "io/flash/timeline.h"

#include <omp.h>

typedef struct {
    GArray *names;             /* of itr_flash_name */
    itr_flash_header *headers; /* [name] */
    GArray *timeline;          /* of itr_flash_dump */
    itr_region filters;        /* itr_filter[thread] */
    itr_flash_columns columns;
    itr_dump_walk walk;
} flash;

static const itr_flash_dump *dump_of(const flash *self, int64_t snapshot)
{
    return &g_array_index(self->timeline, itr_flash_dump, snapshot);
}

static bool recognises(const char *path, itr_h5 file)
{
    if (file < 0)
        return g_file_test(path, G_FILE_TEST_IS_DIR);
    return itr_h5_has(file, "real scalars") || itr_h5_has(file, ITR_FLASH_PARTICLE_TABLE) ||
           itr_h5_has(file, "particle tracers") || itr_h5_has(file, "simulation parameters");
}

static itr_status read_header(const itr_input *input, size_t file, void *header, itr_error *err)
{
    flash *self = input->self;
    return itr_flash_header_read(input, g_array_index(self->names, itr_flash_name, file).path,
                                 &self->columns, header, err);
}

/* The latest file with rows is surveyed, since FLASH may fill columns only once it has stepped. */
static itr_status settle_fields(itr_input *input, flash *self, itr_error *err)
{
    const itr_flash_header *surveyed = NULL;
    const char *surveyed_path = NULL;
    for (int64_t snapshot = input->info.snapshots - 1; snapshot >= 0; snapshot--) {
        const itr_flash_dump *dump = dump_of(self, snapshot);
        for (size_t piece = 0; piece < dump->pieces; piece++) {
            itr_flash_header *header = self->headers + (dump->header - self->headers) + piece;
            const char *path = dump->name[piece].path;
            if (header->rows > 0 && surveyed) {
                ITR_TRY(itr_flash_conform(path, header, surveyed_path, surveyed, err));
            } else if (header->rows > 0) {
                ITR_TRY(itr_flash_survey(input, path, header, err));
                surveyed = header;
                surveyed_path = path;
            }
        }
    }
    if (!surveyed && input->info.growing)
        itr_input_allot(input, 0);
    return surveyed || input->info.growing ? ITR_OK
                                           : itr_fail(err, "%s: holds no tracers", input->paths[0]);
}

static itr_status open_flash(itr_input *input, itr_error *err)
{
    flash *self = input->self = g_new0(flash, 1);
    if (input->may_grow) {
        const char *latest = input->paths[input->path_count - 1];
        itr_flash_activity activity = itr_flash_activity_in(latest, input->team);
        input->info.growing = !activity.ended;
        if (!activity.begun && !activity.ended)
            return ITR_OK;
    }
    ITR_TRY(itr_flash_list(input->paths, input->team, &self->names, err));
    if (input->info.growing)
        itr_flash_drop_newest(self->names, input->team);
    if (self->names->len == 0)
        return ITR_OK;
    ITR_TRY(itr_dumps_scan(input, self->names->len, sizeof *self->headers, read_header,
                           (void **)&self->headers, err));
    const itr_flash_name *names = (const itr_flash_name *)self->names->data;
    if (names->kind == ITR_FLASH_CHECKPOINT && g_file_test(input->paths[0], G_FILE_TEST_IS_DIR))
        itr_report_say(input->report, ITR_READ,
                       "%s has no particle files, so its checkpoints are read.", input->paths[0]);
    ITR_TRY(itr_flash_timeline(names, self->headers, self->names->len, input->report,
                               &self->timeline, err));
    itr_input_allot(input, self->timeline->len);
    for (int64_t snapshot = 0; snapshot < input->info.snapshots; snapshot++) {
        input->time[snapshot] = dump_of(self, snapshot)->header->time;
        input->step[snapshot] = dump_of(self, snapshot)->header->step;
        input->rows[snapshot] = dump_of(self, snapshot)->rows;
    }
    input->info.repeats_births = input->info.reads_in_parts = true;
    for (guint file = 0; file < self->names->len; file++) /* parts would decode a chunk again */
        input->info.reads_in_parts &= !self->headers[file].is_chunked;
    itr_report_number(input->report, "input.files", self->names->len);
    return settle_fields(input, self, err);
}

static void close_flash(void *opened)
{
    flash *self = opened;
    g_clear_pointer(&self->names, g_array_unref);
    g_clear_pointer(&self->timeline, g_array_unref);
    itr_flash_columns_clear(&self->columns);
    itr_dump_walk_clear(&self->walk);
    itr_region_clear(&self->filters);
    g_free(self->headers);
    g_free(self);
}

/* Where the rows of one snapshot go. */
typedef struct {
    const itr_input *input;
    int64_t snapshot;
    bool frame;
    itr_block_sink sink;
    void *context;
} delivery;

static itr_status deliver(void *context, const itr_records *records, itr_error *err)
{
    const delivery *to = context;
    flash *self = to->input->self;
    itr_filter *filter = (itr_filter *)self->filters.bytes + omp_get_thread_num();
    itr_block block;
    ITR_TRY(itr_filter_apply(filter, records, to->frame, &block, err));
    bool fresh;
#pragma omp critical(walk)
    fresh = itr_dump_walk_meets(&self->walk, &block);
    if (fresh)
        ITR_TRY(itr_filter_births(filter, records, &block, err));
    block.first_snapshot = to->snapshot;
    block.time = to->input->time + to->snapshot;
    itr_status status;
#pragma omp critical(sink)
    status = block.tracers > 0 ? to->sink(to->context, &block, err) : ITR_OK;
    return status;
}

static itr_status read_flash(itr_input *input, int64_t first, int count, bool frame,
                             itr_block_sink sink, void *context, itr_error *err)
{
    flash *self = input->self;
    itr_region_reserve(&self->filters, (size_t)input->threads * sizeof(itr_filter));
    itr_dump_walk_begin(&self->walk, input, first, count);
    for (int s = 0; s < count; s++) {
        const itr_flash_dump *dump = dump_of(self, first + s);
        delivery to = {input, first + s, frame && s == count - 1, sink, context};
        const bool whole = to.frame || input->scope.births != ITR_BIRTHS_NEVER;
        for (size_t piece = 0; piece < dump->pieces; piece++) {
            const itr_flash_header *header = &dump->header[piece];
            itr_share rows = itr_dump_walk_rows(&self->walk, header->rows);
            if (rows.begin < rows.end)
                ITR_TRY(itr_flash_rows_read(input, dump->name[piece].path, header, rows, whole,
                                            deliver, &to, err));
        }
    }
    return ITR_OK;
}

static const char *path_of(const itr_input *input, int64_t snapshot)
{
    return dump_of(input->self, snapshot)->name->path;
}

static const char *piece_of(const itr_input *input, int64_t snapshot, size_t piece)
{
    const itr_flash_dump *dump = dump_of(input->self, snapshot);
    return piece < dump->pieces ? dump->name[piece].path : NULL;
}

static double written(const itr_input *input, int64_t snapshot)
{
    return dump_of(input->self, snapshot)->header->written;
}

const itr_reader itr_flash_reader = {.format = "FLASH",
                                     .recognises = recognises,
                                     .open = open_flash,
                                     .close = close_flash,
                                     .path = path_of,
                                     .piece = piece_of,
                                     .read = read_flash,
                                     .written = written};
