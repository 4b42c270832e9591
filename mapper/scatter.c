#include "mapper/scatter.h"

#include "mapper/arrivals.h"
#include "mapper/batch.h"
#include "mapper/parcel.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Longer blocks are packed in pieces, which stay in cache while each rank's share is picked. With
 * many ranks pieces grow, and shorter blocks are joined, since each parcel has a fixed cost. */
enum { PIECE_TRACERS = 16384, SMALL_PARCEL = 128, FEW_RANKS = 3 };

struct itr_scatter {
    itr_team team;
    itr_snapshot_namer name;
    const void *source;
    itr_exchange *exchange;
    itr_tag_index tag_index;
    itr_assembly assembly;
    itr_arrivals *arrivals;
    bool knows_all; /* the tracers that were last taken */
    itr_batch batch;
    int owner[ITR_BUCKETS];
    size_t sampled; /* buckets; the others' tracers go to the rank after the last */

    /* The piece being packed: its tracers' ranks, and its tracers in order of rank. */
    size_t piece_tracers; /* at most */
    int *rank_of;
    uint32_t *by_rank;
    size_t *share_end; /* [rank], in by_rank */
};

itr_scatter *itr_scatter_create(itr_exchange *exchange, const itr_fields *fields,
                                itr_snapshot_namer name, const void *source)
{
    itr_team team = itr_exchange_team(exchange);
    itr_scatter *scatter = g_new0(itr_scatter, 1);
    scatter->team = team;
    scatter->name = name;
    scatter->source = source;
    scatter->exchange = exchange;
    scatter->assembly.columns = itr_columns_of(fields);
    scatter->arrivals = itr_arrivals_create(&scatter->tag_index, &scatter->assembly);
    scatter->piece_tracers = MAX(PIECE_TRACERS, (size_t)team.size * SMALL_PARCEL);
    scatter->rank_of = g_new(int, scatter->piece_tracers);
    scatter->by_rank = g_new(uint32_t, scatter->piece_tracers + 1);
    scatter->share_end = g_new(size_t, team.size + 2);
    scatter->sampled = ITR_BUCKETS;
    for (int bucket = 0; bucket < ITR_BUCKETS; bucket++)
        scatter->owner[bucket] = itr_first_owner(bucket, team);
    return scatter;
}

void itr_scatter_free(itr_scatter *scatter)
{
    if (!scatter)
        return;
    itr_tag_index_clear(&scatter->tag_index);
    itr_assembly_clear(&scatter->assembly);
    itr_arrivals_free(scatter->arrivals);
    itr_region_clear(&scatter->batch.room);
    g_free(scatter->rank_of);
    g_free(scatter->by_rank);
    g_free(scatter->share_end);
    g_free(scatter);
}

void itr_scatter_forget(itr_scatter *scatter)
{
    itr_tag_index_clear(&scatter->tag_index);
    scatter->assembly.block = (itr_block){0};
}

void itr_scatter_keep_last(itr_scatter *scatter)
{
    itr_assembly_keep_last(&scatter->assembly);
}

void itr_scatter_use_threads(itr_scatter *scatter, int threads, itr_sharer *share_out)
{
    itr_arrivals_use_threads(scatter->arrivals, threads, share_out);
}

void itr_scatter_sample(itr_scatter *scatter, double share)
{
    scatter->sampled = (size_t)(itr_sampled_share(share) * ITR_BUCKETS);
}

size_t itr_bucket_of(int64_t tag)
{
    return itr_tag_hash(tag) >> (64 - ITR_BUCKET_BITS);
}

const int *itr_scatter_owners(const itr_scatter *scatter)
{
    return scatter->owner;
}

/* A pass for each rank, without branches. */
static void sort_among_few(itr_scatter *scatter, size_t tracers)
{
    const int *rank_of = scatter->rank_of;
    uint32_t *by_rank = scatter->by_rank;
    size_t next = 0;
    for (int rank = 0; rank < scatter->team.size; scatter->share_end[rank++] = next)
        for (size_t i = 0; i < tracers; i++) {
            by_rank[next] = (uint32_t)i;
            next += rank_of[i] == rank;
        }
}

/* A counting sort. With few ranks, each count would wait for the one before. */
static void sort_among_many(itr_scatter *scatter, size_t tracers)
{
    size_t *next = scatter->share_end;
    memset(next, 0, (size_t)(scatter->team.size + 2) * sizeof *next);
    for (size_t i = 0; i < tracers; i++)
        next[scatter->rank_of[i] + 1]++;
    for (int rank = 1; rank <= scatter->team.size; rank++)
        next[rank] += next[rank - 1];
    for (size_t i = 0; i < tracers; i++)
        scatter->by_rank[next[scatter->rank_of[i]]++] = (uint32_t)i;
}

static void pack(itr_scatter *scatter, int rank, const itr_block *block, const uint32_t *chosen,
                 size_t count)
{
    const itr_columns *columns = &scatter->assembly.columns;
    if (count == 0)
        return;
    itr_parcel *parcel =
        itr_exchange_try_append(scatter->exchange, rank, itr_parcel_bytes(block, columns, count));
    if (parcel)
        itr_parcel_pack(parcel, block, columns, chosen, count);
}

static void deal_out(itr_scatter *scatter, const itr_block *piece)
{
    for (size_t i = 0; i < piece->tracers; i++) {
        size_t bucket = itr_bucket_of(piece->tag[i]);
        scatter->rank_of[i] =
            bucket < scatter->sampled ? scatter->owner[bucket] : scatter->team.size;
    }
    if (scatter->team.size <= FEW_RANKS)
        sort_among_few(scatter, piece->tracers);
    else
        sort_among_many(scatter, piece->tracers);
    size_t start = 0;
    for (int rank = 0; rank < scatter->team.size; start = scatter->share_end[rank++])
        pack(scatter, rank, piece, scatter->by_rank + start, scatter->share_end[rank] - start);
}

static void pack_block(itr_scatter *scatter, const itr_block *block)
{
    for (size_t first = 0; first < block->tracers; first += scatter->piece_tracers) {
        itr_block piece = itr_block_slice(block, &scatter->assembly.columns, first,
                                          MIN(scatter->piece_tracers, block->tracers - first));
        if (scatter->team.size == 1 && scatter->sampled == ITR_BUCKETS)
            pack(scatter, 0, &piece, NULL, piece.tracers);
        else
            deal_out(scatter, &piece);
    }
}

void itr_scatter_flush(itr_scatter *scatter)
{
    pack_block(scatter, &scatter->batch.block);
    scatter->batch.block.tracers = 0;
}

static bool hold_back(itr_scatter *scatter, const itr_block *block)
{
    return block->tracers < (size_t)scatter->team.size * SMALL_PARCEL &&
           scatter->team.size > FEW_RANKS &&
           itr_batch_add(&scatter->batch, &scatter->assembly.columns, block,
                         scatter->piece_tracers);
}

void itr_scatter_put(itr_scatter *scatter, const itr_block *block)
{
    if (block->tracers == 0 || hold_back(scatter, block))
        return;
    itr_scatter_flush(scatter);
    if (!hold_back(scatter, block))
        pack_block(scatter, block);
}

static itr_status admit(itr_scatter *scatter, itr_error *err)
{
    if (!itr_tag_index_admit(&scatter->tag_index) ||
        !itr_assembly_make_room(&scatter->assembly, NULL, scatter->tag_index.count))
        return itr_fail(err, ITR_OUT_OF_MEMORY);
    itr_assembly_widen(&scatter->assembly, scatter->tag_index.tag, scatter->tag_index.count);
    return ITR_OK;
}

itr_status itr_scatter_adopt(itr_scatter *scatter, const itr_round *round, const int64_t *tags,
                             size_t count, uint32_t *slots, itr_error *err)
{
    itr_assembly_extend(&scatter->assembly, round);
    if (itr_tag_index_find(&scatter->tag_index, tags, count, slots))
        return ITR_OK;
    ITR_TRY(admit(scatter, err));
    itr_tag_index_look_up(&scatter->tag_index, tags, count, slots);
    return ITR_OK;
}

void itr_scatter_unsettle(itr_scatter *scatter, const int64_t *tags, size_t slots)
{
    itr_assembly_drop_samples(&scatter->assembly);
    itr_assembly_widen(&scatter->assembly, tags, slots);
    itr_tag_index_clear(&scatter->tag_index);
}

itr_status itr_scatter_settle(itr_scatter *scatter, const int *owner, const int64_t *tags,
                              size_t count, itr_error *err)
{
    memcpy(scatter->owner, owner, sizeof scatter->owner);
    itr_assembly_narrow(&scatter->assembly, count);
    itr_tag_index_apply(&scatter->tag_index, tags, count, NULL);
    return count > 0 ? admit(scatter, err) : ITR_OK;
}

bool itr_scatter_take(itr_scatter *scatter)
{
    return scatter->knows_all = itr_arrivals_take(scatter->arrivals, scatter->exchange);
}

itr_status itr_scatter_place(itr_scatter *scatter, const itr_round *round, itr_error *err)
{
    if (!itr_assembly_make_room(&scatter->assembly, round, scatter->assembly.block.tracers))
        return itr_fail(err, ITR_OUT_OF_MEMORY);
    if (round)
        itr_assembly_extend(&scatter->assembly, round);
    if (!scatter->knows_all) {
        itr_arrivals_apply(scatter->arrivals);
        ITR_TRY(admit(scatter, err));
    }
    itr_clash clash;
    if (itr_arrivals_place(scatter->arrivals, &clash))
        return ITR_OK;
    return itr_fail(err,
                    "%s: tag %" PRId64
                    " appears twice in one snapshot, so two tracers cannot be told apart; tags are "
                    "reused by codes that add particles after a restart, or number them by rank",
                    scatter->name(scatter->source, clash.snapshot), clash.tag);
}

const itr_block *itr_scatter_block(const itr_scatter *scatter)
{
    return &scatter->assembly.block;
}
