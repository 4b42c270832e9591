/** The tags that a rank has met. Each has a slot: 0, 1, 2, ... in order of arrival, and in order of
 *  tag among those that arrive together. Tracers with near tags are often alike, which suits vector
 *  solvers, and a result is written in that order. */
#ifndef ITR_CORE_TAG_INDEX_H
#define ITR_CORE_TAG_INDEX_H

#include "core/region.h"

#include <stdint.h>

#define ITR_MAX_SLOTS ((size_t)UINT32_MAX)

typedef struct __attribute__((packed, aligned(4))) {
    int64_t tag;
    uint32_t slot;
} itr_tag_slot;

/** Empty when zeroed. */
typedef struct {
    size_t count;
    int64_t *tag; /* [slot] */

    /* The first to arrive, if their tags are close together, as a bitmap that fits in cache. */
    size_t first_tracers;
    int64_t least_first_tracer;
    uint64_t first_tracer_span; /* the number of tags from the least to the greatest */
    struct itr_tag_index_word *bitmap;

    /* The others, as a hash table. Each bucket is a cache line, and overflows into the next. */
    itr_region index;
    size_t buckets;

    itr_region applicants; /* itr_tag_slot[applicant_count], with repeats */
    size_t applicant_count;
    bool overrun; /* some found no memory */
} itr_tag_index;

void itr_tag_index_clear(itr_tag_index *tag_index);

/** Give each tag's slot. False if some have none yet; those get ITR_MAX_SLOTS. */
bool itr_tag_index_look_up(const itr_tag_index *tag_index, const int64_t *tags, size_t count,
                           uint32_t *slots);

/** Note as applicants the tags that the look-up gave no slot, or all of them if `slots` is NULL. */
void itr_tag_index_apply(itr_tag_index *tag_index, const int64_t *tags, size_t count,
                         const uint32_t *slots);

/** Both of these. */
bool itr_tag_index_find(itr_tag_index *tag_index, const int64_t *tags, size_t count,
                        uint32_t *slots);

/** Give the applicants slots. False if there are not enough, or memory has run out. */
bool itr_tag_index_admit(itr_tag_index *tag_index);

void itr_sort_by_tag(itr_tag_slot *entries, size_t count);

#endif
