/* Tracers travel in rounds. One that leaves is replaced by the rank's last, arrivals are appended,
 * and pages are given back as they empty, so the ranks together never hold a state twice. At the
 * end the slots are put in order of tag again, which the tag index and the solver are fastest with.
 */
#include "pipeline/balance/migration.h"

#include <string.h>

typedef struct {
    itr_exchange *exchange;
    itr_team team;
    const int *owner;
    itr_tracer_array *arrays, *arrays_end; /* the tags are the first */
    size_t record_bytes;
    int64_t *tag; /* [slot] */
    size_t count;
    size_t unsent; /* the tracers from this slot on stay */
} move;

static char *place_in(const itr_tracer_array *array, size_t slot)
{
    return array->values + slot * array->bytes;
}

static void pack(const move *job, size_t slot, char *record)
{
    for (const itr_tracer_array *a = job->arrays; a < job->arrays_end; record += a++->bytes)
        memcpy(record, place_in(a, slot), a->bytes);
}

static void unpack(const move *job, const char *record, size_t slot)
{
    for (const itr_tracer_array *a = job->arrays; a < job->arrays_end; record += a++->bytes)
        memcpy(place_in(a, slot), record, a->bytes);
}

static void copy(const move *job, size_t from, size_t to)
{
    for (const itr_tracer_array *a = job->arrays; from != to && a < job->arrays_end; a++)
        memcpy(place_in(a, to), place_in(a, from), a->bytes);
}

/* Each pair of ranks has an equal part of a round, which bounds what arrives too. */
static void send_some(move *job)
{
    size_t most = MAX(ITR_ROUND_BYTES / job->record_bytes / (size_t)job->team.size, 1);
    g_autofree size_t *sent = g_new0(size_t, job->team.size);
    for (; job->unsent > 0; job->unsent--) {
        size_t slot = job->unsent - 1;
        int rank = job->owner[itr_bucket_of(job->tag[slot])];
        if (rank == job->team.rank)
            continue;
        if (sent[rank]++ == most)
            break;
        pack(job, slot, itr_exchange_append(job->exchange, rank, job->record_bytes));
        copy(job, --job->count, slot);
    }
}

static void receive(move *job)
{
    itr_exchange_finish(job->exchange);
    for (int rank = 0; rank < job->team.size; rank++) {
        size_t bytes;
        const char *records = itr_exchange_received(job->exchange, rank, &bytes);
        for (size_t at = 0; at < bytes; at += job->record_bytes)
            unpack(job, records + at, job->count++);
    }
}

static itr_status trade(move *job, itr_error *err)
{
    for (int more = true; more;) {
        size_t before = job->count;
        send_some(job);
        ITR_TRY(itr_exchange_start(job->exchange, ITR_OK, err));
        receive(job);
        /* Tracers that are yet to be born expect states of zeros. */
        for (itr_tracer_array *a = job->arrays + 1; job->count < before && a < job->arrays_end; a++)
            itr_region_wipe(place_in(a, job->count), (before - job->count) * a->bytes);
        more = job->unsent > 0;
        itr_team_reduce(job->team, &more, 1, MPI_INT, MPI_MAX);
    }
    return ITR_OK;
}

/* In place, by following each cycle of the permutation. */
static void sort_slots(const move *job)
{
    g_autofree itr_tag_slot *source = g_new(itr_tag_slot, job->count + 1);
    g_autofree char *spare = g_malloc(job->record_bytes);
    for (size_t slot = 0; slot < job->count; slot++)
        source[slot] = (itr_tag_slot){job->tag[slot], (uint32_t)slot};
    itr_sort_by_tag(source, job->count);
    for (size_t start = 0; start < job->count; start++) {
        if (source[start].slot == start)
            continue;
        pack(job, start, spare);
        for (size_t to = start, from; source[to].slot != to; to = from) {
            from = source[to].slot;
            source[to].slot = (uint32_t)to;
            if (from == start)
                unpack(job, spare, to);
            else
                copy(job, from, to);
        }
    }
}

itr_status itr_migrate(itr_state state, itr_exchange *exchange, const int *owner, size_t arrivals,
                       itr_error *err)
{
    const itr_block *block = itr_scatter_block(state.scatter);
    size_t count = block->tracers;
    g_autofree int64_t *tag = g_new(int64_t, count + arrivals + 1);
    for (size_t slot = 0; slot < count; slot++)
        tag[slot] = block->tag[slot];
    itr_scatter_unsettle(state.scatter, tag, count + arrivals);
    ITR_TRY(
        itr_team_agree(state.team, itr_reducer_set_make_room(state.reducer_set, block, err), err));

    g_autoptr(GArray) arrays = itr_state_arrays(state);
    size_t words = (itr_tracer_bytes(arrays) + sizeof *tag - 1) / sizeof *tag;
    g_array_prepend_vals(arrays, &(itr_tracer_array){(char *)tag, sizeof *tag}, 1);
    move job = {.exchange = exchange,
                .team = state.team,
                .owner = owner,
                .arrays = (itr_tracer_array *)arrays->data,
                .arrays_end = (itr_tracer_array *)arrays->data + arrays->len,
                .record_bytes = words * sizeof *tag,
                .tag = tag,
                .count = count,
                .unsent = count};
    ITR_TRY(trade(&job, err));
    sort_slots(&job);
    itr_status status = itr_scatter_settle(state.scatter, owner, tag, job.count, err);
    if (status == ITR_OK)
        status = itr_reducer_set_make_room(state.reducer_set, block, err);
    return itr_team_agree(state.team, status, err);
}
