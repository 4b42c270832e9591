/** The scatter brings every sample to the rank that owns its tracer. Tags hash to a fixed number of
 *  buckets, and a table gives each bucket's rank. Samples travel in rounds of a few snapshots: put,
 *  flush, exchange, take, place. A round of one large snapshot may take those steps once for each
 *  of its parts. One or more rounds make a block, which has a column for every tracer that the rank
 *  has ever received, by its slot in the tag index. */
#ifndef ITR_MAPPER_SCATTER_H
#define ITR_MAPPER_SCATTER_H

#include "core/threads.h"
#include "mapper/exchange.h"

#include <iontrace/block.h>
#include <math.h>

enum { ITR_BUCKET_BITS = 14, ITR_BUCKETS = 1 << ITR_BUCKET_BITS };
enum { ITR_ROUND_BYTES = 8 << 20 }; /* on a rank, unless a snapshot must travel whole */

/** The mixing steps of SplitMix64 (Steele, Lea and Flood 2014), so that no pattern in the tags
 *  shows in the high bits. */
static inline uint64_t itr_tag_hash(int64_t tag)
{
    uint64_t x = (uint64_t)tag;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    return (x ^ x >> 27) * 0x94d049bb133111ebU;
}

typedef struct itr_scatter itr_scatter;

/** The same on every rank. */
typedef struct {
    int64_t first_snapshot;
    int snapshots;
    const double *time; /* [snapshot] */
    bool starts_block;  /* or else it extends the block so far */
    bool frame;         /* its last snapshot is a frame */
    bool timed;         /* its last snapshot has frame fields for mapper/timing.h, frame or not */
    int later_parts;    /* that follow its first */
} itr_round;

static inline bool itr_round_has_frame_fields(const itr_round *round)
{
    return round->frame || round->timed;
}

/** Names the origin of a snapshot, for messages. */
typedef const char *(*itr_snapshot_namer)(const void *source, int64_t snapshot);

/** Borrows the exchange, which others may use between placing and the next put. */
itr_scatter *itr_scatter_create(itr_exchange *exchange, const itr_fields *fields,
                                itr_snapshot_namer name, const void *source);
void itr_scatter_free(itr_scatter *scatter);

/** Place large rounds on threads. Call it before the first. The caller brings itr_share_out, which
 *  a host does not link. */
void itr_scatter_use_threads(itr_scatter *scatter, int threads, itr_sharer *share_out);

/** The share of the buckets that is nearest to this one. */
static inline double itr_sampled_share(double share)
{
    return rint(share * ITR_BUCKETS) / ITR_BUCKETS;
}

/** From now on, drop all tracers but those of this share of the buckets. */
void itr_scatter_sample(itr_scatter *scatter, double share);

size_t itr_bucket_of(int64_t tag);

/** A bucket's rank until it is moved. */
static inline int itr_first_owner(int bucket, itr_team team)
{
    return bucket % team.size;
}

/** The rank of each bucket. */
const int *itr_scatter_owners(const itr_scatter *scatter);

/** Between blocks, so that tracers can change ranks: drop the samples, and give the block so many
 *  slots, at least those it has. Their birth fields are the caller's to rearrange until it settles.
 *  It borrows `tags`. */
void itr_scatter_unsettle(itr_scatter *scatter, const int64_t *tags, size_t slots);

/** Take new owners, and the tags that the first `count` slots now have, in ascending order. */
itr_status itr_scatter_settle(itr_scatter *scatter, const int *owner, const int64_t *tags,
                              size_t count, itr_error *err);

/** Begin with a block of these tracers, as if they had come in `round`, and give their slots. Its
 *  values are NaN, for the caller to fill in. */
itr_status itr_scatter_adopt(itr_scatter *scatter, const itr_round *round, const int64_t *tags,
                             size_t count, uint32_t *slots, itr_error *err);

/** Between blocks: keep only the last snapshot, and give the memory of the others back. */
void itr_scatter_keep_last(itr_scatter *scatter);

/** Forget all tracers, between blocks. The memory is kept. */
void itr_scatter_forget(itr_scatter *scatter);

/** Copy any tracers' samples, from snapshots of the coming round. Their tags need not be this
 *  rank's, and tracers may be absent from some of the snapshots. */
void itr_scatter_put(itr_scatter *scatter, const itr_block *block);

/** Hand the exchange all that was put, before it starts. */
void itr_scatter_flush(itr_scatter *scatter);

/** Take what the finished exchange brought. False if some of its tracers are new. Until it is
 *  placed, it may be dropped by sending another. */
bool itr_scatter_take(itr_scatter *scatter);

/** Place what was taken in the block. `round` is NULL for its later parts.
 *  Fails, on this rank alone, if a snapshot has a tag twice. */
itr_status itr_scatter_place(itr_scatter *scatter, const itr_round *round, itr_error *err);

/** Valid until the next round is placed, so it can be reduced while the next round travels. Every
 *  field is NaN where a tracer is absent, but birth fields are kept from block to block. The caller
 *  may change the history and birth fields in place. */
const itr_block *itr_scatter_block(const itr_scatter *scatter);

#endif
