#include "pipeline/reduce/reducer_set.h"

#include "core/columns.h"
#include "core/threads.h"
#include "pipeline/reduce/records.h"
#include "pipeline/reduce/shape.h"

#include <omp.h>

/* The floor of the built-in rate table, for runs in which no reducer has a table. */
#define DEFAULT_LOWEST_TEMPERATURE_K 10.0

enum { VECTOR_TRACERS = ITR_EFFORT_SLOTS, SLICES_PER_THREAD = 8, EMITS_PER_TURN = 64 };

typedef struct {
    const itr_reducer *reducer;
    itr_reducer_setup *setup;
    void *self;
    itr_reducer_shape shape;
    int first_dataset;
    itr_region states;   /* [slot] */
    size_t stored_bytes; /* of a state while it is in another layout, or 0 */
    itr_tally **tallies; /* [thread][tally] */
} worker;

struct itr_reducer_set {
    const itr_reducer_setup *setup;
    int threads;
    itr_columns columns;
    itr_sample_repair repair;
    itr_records *records;
    worker *workers;
    int worker_count;
    const volatile int *cancel;
};

static void free_reducer(const worker *each)
{
    if (each->reducer->free)
        each->reducer->free(each->self);
}

static itr_status add_worker(itr_reducer_set *reducer_set, const itr_reducer *reducer,
                             const char *layout, itr_error *err)
{
    g_autofree itr_reducer_setup *setup = g_memdup2(reducer_set->setup, sizeof *setup);
    setup->layout = *layout ? layout : NULL;
    worker added = {.reducer = reducer};
    ITR_TRY(reducer->create(setup, &added.self, &added.shape, err));
    if (itr_shape_check(reducer, &added.shape, itr_reducer_set_schema(reducer_set), err) !=
        ITR_OK) {
        free_reducer(&added);
        g_autofree char *who = g_strconcat("the reducer ", reducer->name, NULL);
        return itr_error_in(who, ITR_FAILED, err);
    }
    added.setup = g_steal_pointer(&setup);
    added.first_dataset = itr_records_add(reducer_set->records, &added.shape);
    added.tallies = g_new(itr_tally *, reducer_set->threads);
    for (int thread = 0; thread < reducer_set->threads; thread++)
        added.tallies[thread] = g_new0(itr_tally, added.shape.tally_count + 1); /* never NULL */
    reducer_set->repair.lowest_temperature =
        MAX(reducer_set->repair.lowest_temperature, (float)added.shape.lowest_temperature);
    reducer_set->workers = g_renew(worker, reducer_set->workers, reducer_set->worker_count + 1);
    reducer_set->workers[reducer_set->worker_count++] = added;
    return ITR_OK;
}

itr_status itr_reducer_set_create(const itr_reducer *const *reducers,
                                  const itr_reducer_setup *setup, char *const *layouts,
                                  itr_reducer_set **out, itr_error *err)
{
    itr_reducer_set *reducer_set = g_new(itr_reducer_set, 1);
    *reducer_set = (itr_reducer_set){.setup = setup,
                                     .threads = setup->threads,
                                     .columns = itr_columns_of(&setup->fields),
                                     .records = itr_records_create(&setup->fields)};
    const itr_attribute composition = {"mass_fractions", setup->composition};
    if (setup->composition)
        itr_records_add(reducer_set->records,
                        &(itr_reducer_shape){.attributes = &composition, .attribute_count = 1});
    itr_status status = ITR_OK;
    for (int r = 0; reducers[r] && status == ITR_OK; r++)
        status = add_worker(reducer_set, reducers[r], layouts ? layouts[r] : "", err);
    if (reducer_set->repair.lowest_temperature == 0)
        reducer_set->repair.lowest_temperature = DEFAULT_LOWEST_TEMPERATURE_K;
    if (status != ITR_OK)
        g_clear_pointer(&reducer_set, itr_reducer_set_free);
    *out = reducer_set;
    return status;
}

void itr_reducer_set_free(itr_reducer_set *reducer_set)
{
    if (!reducer_set)
        return;
    itr_reducer_set_reset(reducer_set);
    for (int w = 0; w < reducer_set->worker_count; w++) {
        worker *each = &reducer_set->workers[w];
        free_reducer(each);
        g_free(each->setup);
        for (int thread = 0; thread < reducer_set->threads; thread++)
            g_free(each->tallies[thread]);
        g_free((void *)each->tallies);
    }
    g_free(reducer_set->workers);
    itr_records_free(reducer_set->records);
    g_free(reducer_set);
}

const itr_reducer_setup *itr_reducer_set_setup(const itr_reducer_set *reducer_set)
{
    return reducer_set->setup;
}

void itr_reducer_set_watch(itr_reducer_set *reducer_set, const volatile int *cancel)
{
    reducer_set->cancel = cancel;
}

static itr_status check_cancel(const itr_reducer_set *reducer_set, itr_error *err)
{
    return itr_is_cancelled(reducer_set->cancel) ? itr_fail(err, "stopped by the caller") : ITR_OK;
}

void itr_reducer_set_renew_settings(itr_reducer_set *reducer_set)
{
    for (int w = 0; w < reducer_set->worker_count; w++)
        reducer_set->workers[w].setup->settings = reducer_set->setup->settings;
}

const itr_reducer_shape *itr_reducer_set_shape(const itr_reducer_set *reducer_set, int index,
                                               const char **name)
{
    if (index >= reducer_set->worker_count)
        return NULL;
    *name = reducer_set->workers[index].reducer->name;
    return &reducer_set->workers[index].shape;
}

void itr_reducer_set_reset(itr_reducer_set *reducer_set)
{
    for (int w = 0; w < reducer_set->worker_count; w++)
        itr_region_clear(&reducer_set->workers[w].states);
    itr_sample_repair_clear(&reducer_set->repair);
}

void itr_reducer_set_list_arrays(const itr_reducer_set *reducer_set, GArray *arrays)
{
    itr_sample_repair_list_arrays(&reducer_set->repair, arrays);
    for (const worker *each = reducer_set->workers;
         each < reducer_set->workers + reducer_set->worker_count; each++) {
        size_t bytes = each->stored_bytes ? each->stored_bytes : each->shape.state_bytes;
        g_array_append_vals(arrays, &(itr_tracer_array){each->states.bytes, bytes}, 1);
    }
}

itr_status itr_reducer_set_expect(itr_reducer_set *reducer_set, int index, const char *layout,
                                  itr_error *err)
{
    worker *each = &reducer_set->workers[index];
    if (!each->shape.layout || strcmp(layout, each->shape.layout) == 0)
        return ITR_OK;
    if (!each->reducer->expect)
        return itr_fail(err, "has the states of %s as %s, but this run has them as %s",
                        each->reducer->name, layout, each->shape.layout);
    return each->reducer->expect(each->self, layout, &each->stored_bytes, err);
}

/* In place: from the front if states shrink, and from the back if they grow. */
static void convert_states(worker *each, size_t tracers)
{
    size_t from = each->stored_bytes, to = each->shape.state_bytes;
    char *states = each->states.bytes;
    g_autofree char *stored = g_malloc(from);
    for (size_t i = 0; i < tracers; i++) {
        size_t slot = to > from ? tracers - 1 - i : i;
        memcpy(stored, states + slot * from, from);
        each->reducer->convert(each->self, stored, states + slot * to);
    }
    if (from > to)
        memset(states + tracers * to, 0, tracers * (from - to));
    each->stored_bytes = 0;
}

void itr_reducer_set_convert(itr_reducer_set *reducer_set)
{
    for (int w = 0; w < reducer_set->worker_count; w++)
        if (reducer_set->workers[w].stored_bytes)
            convert_states(&reducer_set->workers[w], reducer_set->repair.tracers);
}

static void *state_of(const worker *each, size_t slot)
{
    size_t bytes = each->shape.state_bytes;
    return bytes ? (char *)each->states.bytes + slot * bytes : NULL;
}

typedef struct {
    itr_reducer_set *reducer_set;
    const itr_block *block;
    itr_exchange *exchange;
    float *effort;
} reduction;

/* A slice stays in cache from its repair through all the reducers. */
static itr_status reduce_slice(const void *job, int thread, size_t first, size_t count,
                               itr_error *err)
{
    const reduction *work = job;
    itr_reducer_set *reducer_set = work->reducer_set;
    ITR_TRY(check_cancel(reducer_set, err));
    if (thread == 0)
        itr_exchange_poke(work->exchange);
    double started = work->effort ? omp_get_wtime() : 0;
    itr_block slice = itr_block_slice(work->block, &reducer_set->columns, first, count);
    itr_sample_repair_enter(&reducer_set->repair, &slice, first);
    for (int w = 0; w < reducer_set->worker_count; w++) {
        const worker *each = &reducer_set->workers[w];
        if (each->reducer->reduce)
            ITR_TRY(each->reducer->reduce(each->self, thread, &slice, state_of(each, first), err));
    }
    if (work->effort) {
        float seconds = (float)(omp_get_wtime() - started) / (float)count;
        for (size_t slot = first; slot < first + count; slot += ITR_EFFORT_SLOTS)
            work->effort[slot / ITR_EFFORT_SLOTS] += seconds;
    }
    return ITR_OK;
}

itr_status itr_reducer_set_make_room(itr_reducer_set *reducer_set, const itr_block *block,
                                     itr_error *err)
{
    for (int w = 0; w < reducer_set->worker_count; w++) {
        worker *each = &reducer_set->workers[w];
        size_t bytes = block->tracers * MAX(each->shape.state_bytes, each->stored_bytes);
        if (!itr_region_try_reserve(&each->states, bytes))
            return itr_fail(err, "out of memory: %zu tracers need %.3g GB for %s; use more nodes",
                            block->tracers, (double)bytes / 1e9, each->reducer->name);
    }
    itr_sample_repair_grow(&reducer_set->repair, block);
    return ITR_OK;
}

itr_status itr_reducer_set_reduce(itr_reducer_set *reducer_set, const itr_block *block,
                                  itr_exchange *exchange, float *effort, itr_error *err)
{
    ITR_TRY(itr_reducer_set_make_room(reducer_set, block, err));
    size_t vectors =
        block->tracers / VECTOR_TRACERS / SLICES_PER_THREAD / (size_t)reducer_set->threads;
    size_t slice = CLAMP(vectors * VECTOR_TRACERS, VECTOR_TRACERS, ITR_SAMPLE_REPAIR_MAX_SLICE);
    /* CVODE may take many seconds over a long slice, and a run is cancelled only between slices. */
    if (itr_settings_is(reducer_set->setup->settings, "nei.solver", "cvode"))
        slice = VECTOR_TRACERS;
    const worker *end = reducer_set->workers + reducer_set->worker_count;
    for (const worker *each = reducer_set->workers; each < end; each++)
        if (each->reducer->open_block)
            ITR_TRY(each->reducer->open_block(each->self, block, each->states.bytes, err));
    ITR_TRY(itr_share_out(reducer_set->threads, reduce_slice,
                          &(reduction){reducer_set, block, exchange, effort}, block->tracers, slice,
                          err));
    for (const worker *each = reducer_set->workers; each < end; each++)
        if (each->reducer->close_block)
            ITR_TRY(each->reducer->close_block(each->self, err));
    return ITR_OK;
}

itr_status itr_reducer_set_recall(itr_reducer_set *reducer_set, bool last, itr_error *err)
{
    for (const worker *each = reducer_set->workers;
         each < reducer_set->workers + reducer_set->worker_count; each++)
        if (each->reducer->recall)
            ITR_TRY(each->reducer->recall(each->self, last, each->tallies[0], err));
    return ITR_OK;
}

itr_sample_repair_counts *itr_reducer_set_counts(itr_reducer_set *reducer_set)
{
    return &reducer_set->repair.counts;
}

const itr_sample_repair *itr_reducer_set_repair(const itr_reducer_set *reducer_set)
{
    return &reducer_set->repair;
}

const itr_result_schema *itr_reducer_set_schema(const itr_reducer_set *reducer_set)
{
    return itr_records_schema(reducer_set->records);
}

static itr_status emit_of(const itr_row_request *request, const worker *each, int thread,
                          size_t first, size_t count, itr_error *err)
{
    const itr_tag_slot *tracers = request->tracers + first;
    const size_t bytes = each->shape.state_bytes;
    g_autofree char *copies = each->shape.prepare_rows ? g_malloc(count * bytes) : NULL;
    for (size_t i = 0; copies && i < count; i++)
        memcpy(copies + i * bytes, state_of(each, tracers[i].slot), bytes);
    if (copies)
        ITR_TRY(each->shape.prepare_rows(each->self, thread, copies, count, err));
    const int datasets = each->shape.dataset_count;
    void *row[datasets + 1];
    size_t row_bytes[datasets + 1];
    for (int d = 0; d < datasets; d++) {
        row[d] = itr_result_row(&request->rows, each->first_dataset + d, first);
        row_bytes[d] = itr_row_bytes(&each->shape.datasets[d]);
    }
    for (size_t i = 0; i < count; i++) {
        const void *state = copies ? copies + i * bytes : state_of(each, tracers[i].slot);
        ITR_TRY(each->reducer->emit(each->self, thread, state, row,
                                    request->final ? each->tallies[thread] : NULL, err));
#pragma omp simd
        for (int d = 0; d < datasets; d++)
            row[d] = (char *)row[d] + row_bytes[d];
    }
    return ITR_OK;
}

typedef struct {
    itr_reducer_set *reducer_set;
    const itr_row_request *request;
} emission;

static itr_status emit_some(const void *job, int thread, size_t first, size_t count, itr_error *err)
{
    const itr_reducer_set *reducer_set = ((const emission *)job)->reducer_set;
    const itr_row_request *request = ((const emission *)job)->request;
    ITR_TRY(check_cancel(reducer_set, err));
    if (first == 0 && request->meanwhile)
        ITR_TRY(request->meanwhile(request->context, err));
    itr_records_begin(request->block, &reducer_set->repair, request->tracers, &request->rows, first,
                      count);
    for (int w = 0; w < reducer_set->worker_count; w++) {
        const worker *each = &reducer_set->workers[w];
        if (each->reducer->emit && each->first_dataset < request->datasets)
            ITR_TRY(emit_of(request, each, thread, first, count, err));
    }
    return ITR_OK;
}

itr_status itr_reducer_set_emit(itr_reducer_set *reducer_set, const itr_row_request *request,
                                itr_error *err)
{
    if (request->rows.count == 0 && request->meanwhile)
        return request->meanwhile(request->context, err);
    return itr_share_out(reducer_set->threads, emit_some, &(emission){reducer_set, request},
                         request->rows.count, EMITS_PER_TURN, err);
}

itr_status itr_reducer_set_written(const itr_reducer_set *reducer_set, const char *path, bool final,
                                   itr_error *err)
{
    for (const worker *each = reducer_set->workers;
         each < reducer_set->workers + reducer_set->worker_count; each++)
        if (each->reducer->written)
            ITR_TRY(each->reducer->written(each->self, path, final, err));
    return ITR_OK;
}

static void merge(itr_tally *into, const itr_tally *part)
{
    if (part->count == 0)
        return;
    into->least = into->count == 0 ? part->least : MIN(into->least, part->least);
    into->most = into->count == 0 ? part->most : MAX(into->most, part->most);
    into->sum += part->sum;
    into->count += part->count;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature */
static void merge_ranks(void *parts, void *into, int *count, MPI_Datatype *type G_GNUC_UNUSED)
{
    for (int t = 0; t < *count; t++)
        merge((itr_tally *)into + t, (const itr_tally *)parts + t);
}

static void merge_over(itr_team team, itr_tally *tallies, int count)
{
    if (team.size == 1)
        return;
    MPI_Datatype tally_type;
    MPI_Type_contiguous(sizeof(itr_tally), MPI_BYTE, &tally_type);
    MPI_Type_commit(&tally_type);
    MPI_Op merging;
    MPI_Op_create(merge_ranks, true, &merging);
    itr_team_reduce(team, tallies, count, tally_type, merging);
    MPI_Op_free(&merging);
    MPI_Type_free(&tally_type);
}

void itr_reducer_set_summarize(const itr_reducer_set *reducer_set, itr_team team,
                               itr_report *report)
{
    itr_sample_repair_summarize(&reducer_set->repair, team, report);
    for (int w = 0; w < reducer_set->worker_count; w++) {
        const worker *each = &reducer_set->workers[w];
        g_autofree itr_tally *total = g_new0(itr_tally, each->shape.tally_count);
        for (int thread = 0; thread < reducer_set->threads; thread++)
            for (int t = 0; t < each->shape.tally_count; t++)
                merge(&total[t], &each->tallies[thread][t]);
        merge_over(team, total, each->shape.tally_count);
        if (each->reducer->summarize)
            each->reducer->summarize(each->self, total, report);
    }
}
