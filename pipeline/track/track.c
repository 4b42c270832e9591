/* A reducer that hands the chosen tracers to the ionization reducer one sample at a time, and
 * keeps what that emits after each. */
#include "pipeline/track/track.h"

#include "core/columns.h"
#include "core/csv.h"
#include "core/files.h"
#include "core/order.h"
#include "core/region.h"
#include "io/arrays.h"
#include "io/result_writer.h"
#include "reducers/burn/fuel.h"
#include "reducers/table.h"

#include <inttypes.h>
#include <math.h>

enum { TAG, TIME, TEMPERATURE, DENSITY };

typedef struct {
    itr_tracks *tracks;
    itr_columns columns;
    void *solver;
    size_t state_bytes;
    itr_region states; /* [chosen tracer] */
    int first_solved;  /* dataset */
} follower;

static void declare(itr_tracks *tracks, itr_dataset dataset)
{
    int d = tracks->dataset_count++;
    tracks->datasets = g_renew(itr_dataset, tracks->datasets, d + 1);
    tracks->offsets = g_renew(size_t, tracks->offsets, d + 1);
    tracks->datasets[d] = (itr_dataset){g_intern_string(dataset.name), dataset.type,
                                        dataset.columns, g_intern_string(dataset.units), NULL};
    tracks->offsets[d] = tracks->record_bytes;
    tracks->record_bytes += (itr_row_bytes(&dataset) + 7) / 8 * 8;
}

static itr_status create(const itr_reducer_setup *setup, void **out, itr_reducer_shape *shape,
                         itr_error *err)
{
    g_autofree follower *self = g_new0(follower, 1);
    itr_reducer_shape solved;
    ITR_TRY(itr_ionization_reducer.create(setup, &self->solver, &solved, err));
    itr_tracks *tracks = self->tracks = setup->context;
    self->columns = itr_columns_of(&setup->fields);
    self->state_bytes = solved.state_bytes;
    itr_region_reserve(&self->states, tracks->count * solved.state_bytes);
    declare(tracks, (itr_dataset){"tag", ITR_INT64, .units = ""});
    declare(tracks, (itr_dataset){"time", ITR_FLOAT64, .units = "s"});
    declare(tracks, (itr_dataset){"temperature", ITR_FLOAT32, .units = "K"});
    if (setup->fields.history[ITR_DENSITY])
        declare(tracks, (itr_dataset){"density", ITR_FLOAT32, .units = "g/cm^3"});
    self->first_solved = tracks->dataset_count;
    for (int d = 0; d < solved.dataset_count; d++)
        declare(tracks, solved.datasets[d]);
    /* Temperatures are to be those of the run that is tracked, which may also have burnt. */
    *shape = (itr_reducer_shape){.lowest_temperature = solved.lowest_temperature,
                                 .composition = itr_fuel_composition_use(setup->settings),
                                 .needs_thin_gas = true};
    *out = g_steal_pointer(&self);
    return ITR_OK;
}

static void destroy(void *bytes)
{
    follower *self = bytes;
    itr_ionization_reducer.free(self->solver);
    itr_region_clear(&self->states);
    g_free(self);
}

static itr_block sample_of(const itr_block *block, const itr_columns *columns, size_t tracer,
                           int snapshot)
{
    itr_block one = itr_block_slice(block, columns, tracer, 1);
    one.snapshots = 1;
    one.first_snapshot += snapshot;
    one.time += snapshot;
    for (const itr_column *c = columns->column; c < columns->column + columns->count; c++)
        if (c->kind == ITR_HISTORY_COLUMN)
            itr_column_set(
                c, &one, itr_column_get(c, &one) + (size_t)snapshot * one.stride * c->value_bytes);
    return one;
}

static itr_status take(const follower *self, int thread, const itr_block *sample, size_t chosen,
                       itr_error *err)
{
    const itr_tracks *tracks = self->tracks;
    GByteArray *records = tracks->records[chosen];
    if (records->len > G_MAXINT)
        return itr_fail(err, "the track of tag %" PRId64 " is over 2 GB; name fewer --elements",
                        *sample->tag);
    void *state = (char *)self->states.bytes + chosen * self->state_bytes;
    ITR_TRY(itr_ionization_reducer.reduce(self->solver, thread, sample, state, err));
    g_byte_array_set_size(records, records->len + (guint)tracks->record_bytes);
    void *row[tracks->dataset_count];
    for (int d = 0; d < tracks->dataset_count; d++)
        row[d] = records->data + records->len - tracks->record_bytes + tracks->offsets[d];
    *(int64_t *)row[TAG] = *sample->tag;
    *(double *)row[TIME] = itr_block_time(sample, 0, 0);
    *(float *)row[TEMPERATURE] = *sample->history[ITR_TEMPERATURE];
    if (sample->history[ITR_DENSITY])
        *(float *)row[DENSITY] = *sample->history[ITR_DENSITY];
    return itr_ionization_reducer.emit(self->solver, thread, state, row + self->first_solved, NULL,
                                       err);
}

static itr_status reduce(void *bytes, int thread, const itr_block *block,
                         void *states G_GNUC_UNUSED, itr_error *err)
{
    const follower *self = bytes;
    const itr_tracks *tracks = self->tracks;
    for (size_t t = 0; t < block->tracers; t++) {
        const int64_t *found =
            bsearch(&block->tag[t], tracks->tags, tracks->count, sizeof *found, itr_int64_compare);
        for (int snapshot = 0; found && snapshot < block->snapshots; snapshot++) {
            itr_block sample = sample_of(block, &self->columns, t, snapshot);
            if (!isnan(*sample.history[ITR_TEMPERATURE]))
                ITR_TRY(take(self, thread, &sample, (size_t)(found - tracks->tags), err));
        }
    }
    return ITR_OK;
}

itr_status itr_tracks_follow(itr_tracks *tracks, const itr_run_request *source, itr_error *err)
{
    static const itr_reducer following = {
        .name = "track", .create = create, .free = destroy, .reduce = reduce};
    tracks->records = g_new(GByteArray *, tracks->count);
    for (size_t t = 0; t < tracks->count; t++)
        tracks->records[t] = g_byte_array_new();
    const itr_run_request request = {.inputs = source->inputs,
                                     .arrays = source->arrays,
                                     .settings = source->settings,
                                     .cancel = source->cancel,
                                     .context = tracks};
    if (itr_request_listens(&request))
        return itr_misuse(err, "a track needs inputs or arrays");
    ITR_TRY(itr_run_reducer(&request, &following, err));
    for (size_t t = 0; t < tracks->count; t++)
        if (tracks->records[t]->len == 0)
            return itr_fail(err, "%s: no tracer has the tag %" PRId64,
                            source->inputs ? source->inputs[0] : ITR_ARRAYS_PATH, tracks->tags[t]);
    return ITR_OK;
}

itr_status itr_tracks_write_table(const itr_tracks *tracks, const char *path, itr_error *err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int d = 0; d < tracks->dataset_count; d++)
        itr_csv_headings(text, &tracks->datasets[d]);
    itr_csv_end_line(text);
    for (size_t t = 0; t < tracks->count; t++)
        for (size_t sample = 0; sample < itr_track_samples(tracks, t); sample++) {
            for (int d = 0; d < tracks->dataset_count; d++)
                itr_csv_cells(text, &tracks->datasets[d], itr_track_row(tracks, t, sample, d));
            itr_csv_end_line(text);
        }
    return itr_file_write(path, text->str, text->len, err);
}

void itr_tracks_clear(itr_tracks *tracks)
{
    for (size_t t = 0; tracks->records && t < tracks->count; t++)
        g_byte_array_unref(tracks->records[t]);
    g_free((void *)tracks->records);
    g_free(tracks->tags);
    g_free(tracks->datasets);
    g_free(tracks->offsets);
}
