#include "core/tag_index.h"

#include "cpu.h"

#include <glib.h>
#include <string.h>

#define VACANT UINT32_MAX
enum {
    FEWEST_BUCKETS = 256,
    BUCKET_TAGS = 5,
    PREFETCH_AHEAD = 256,
    WORD_TAGS = 32,
    MOST_WORDS_PER_FIRST_TRACER = 2
};

/* The first tracers' slots are in order of tag, so a slot counts the bits set before its own. */
struct itr_tag_index_word {
    uint32_t members, before;
};

/* Empty when zeroed. */
typedef struct {
    int64_t tag[BUCKET_TAGS];
    uint32_t slot_plus_1[BUCKET_TAGS], used;
} bucket;

void itr_tag_index_clear(itr_tag_index *tag_index)
{
    g_free(tag_index->tag);
    g_free(tag_index->bitmap);
    itr_region_clear(&tag_index->index);
    itr_region_clear(&tag_index->applicants);
    *tag_index = (itr_tag_index){0};
}

/* Fibonacci hashing (Knuth, TAOCP 6.4): consecutive tags seldom collide. */
static inline bucket *home_of(const itr_tag_index *tag_index, int64_t tag)
{
    const uint64_t hash = (uint64_t)tag * 0x9e3779b97f4a7c15U;
    return (bucket *)tag_index->index.bytes +
           (size_t)((unsigned __int128)hash * tag_index->buckets >> 64);
}

static inline bucket *next_of(const itr_tag_index *tag_index, bucket *full)
{
    bucket *first = tag_index->index.bytes;
    return full + 1 < first + tag_index->buckets ? full + 1 : first;
}

/* VACANT if the bucket lacks the tag. With no branch to mispredict, many look-ups can wait for
 * memory at once. */
static inline uint32_t slot_in(const bucket *place, int64_t tag)
{
    uint32_t found = 0;
#pragma GCC unroll 5
    for (int i = BUCKET_TAGS - 1; i >= 0; i--) { /* unused places, at the end, match the tag 0 */
        const uint32_t own = place->slot_plus_1[i];
        found = __builtin_expect_with_probability(place->tag[i] == tag, true, 0.5) ? own : found;
    }
    return found - 1;
}

/* Fill in the VACANT slots that the hash table has, and count those that stay so. The few tags that
 * are not at home wait until their next bucket has been fetched. */
static size_t find_others(const itr_tag_index *tag_index, const int64_t *tags, size_t count,
                          uint32_t *slots)
{
    const bucket *homes[PREFETCH_AHEAD];
    for (size_t next = 0; next < count + PREFETCH_AHEAD; next++) {
        const bucket **home = &homes[next % PREFETCH_AHEAD];
        if (next >= PREFETCH_AHEAD) {
            const size_t i = next - PREFETCH_AHEAD;
            slots[i] &= slot_in(*home, tags[i]);
            __builtin_prefetch(*home + (slots[i] == VACANT));
        }
        if (next < count)
            __builtin_prefetch(*home = home_of(tag_index, tags[next]));
    }
    size_t unknown = 0;
    for (size_t i = 0; i < count; i++) {
        if (slots[i] != VACANT)
            continue;
        for (bucket *at = home_of(tag_index, tags[i]);
             slots[i] == VACANT && at->used == BUCKET_TAGS;)
            slots[i] = slot_in(at = next_of(tag_index, at), tags[i]);
        unknown += slots[i] == VACANT;
    }
    return unknown;
}

/* Returns how many of the tags are not first tracers'. Their slots are VACANT. */
ITR_FOR_EACH_CPU static size_t find_first_tracers(const itr_tag_index *tag_index,
                                                  const int64_t *tags, size_t count,
                                                  uint32_t *restrict slots)
{
    const uint64_t least = (uint64_t)tag_index->least_first_tracer,
                   span = tag_index->first_tracer_span;
    size_t others = 0;
    if (span == tag_index->first_tracers) { /* no tag is skipped, as is usual on a lone rank */
#pragma omp simd reduction(+ : others)
        for (size_t i = 0; i < count; i++) {
            uint64_t offset = (uint64_t)tags[i] - least;
            slots[i] = offset < span ? (uint32_t)offset : VACANT;
            others += offset >= span;
        }
        return others;
    }
    const struct itr_tag_index_word *bitmap = tag_index->bitmap;
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = (uint64_t)tags[i] - least;
        /* Its own bit comes to the top, above those of the first tracers before it in the word. */
        const struct itr_tag_index_word *word = &bitmap[offset < span ? offset / WORD_TAGS : 0];
        uint32_t members = word->members << (WORD_TAGS - 1 - offset % WORD_TAGS);
        if (offset < span && members >> (WORD_TAGS - 1)) {
            slots[i] = word->before + (uint32_t)__builtin_popcount(members) - 1;
        } else {
            slots[i] = VACANT;
            others++;
        }
    }
    return others;
}

bool itr_tag_index_look_up(const itr_tag_index *tag_index, const int64_t *tags, size_t count,
                           uint32_t *slots)
{
    size_t unknown = find_first_tracers(tag_index, tags, count, slots);
    if (unknown > 0 && tag_index->buckets > 0)
        unknown = find_others(tag_index, tags, count, slots);
    return unknown == 0;
}

void itr_tag_index_apply(itr_tag_index *tag_index, const int64_t *tags, size_t count,
                         const uint32_t *slots)
{
    size_t bytes = (tag_index->applicant_count + count) * sizeof(itr_tag_slot);
    tag_index->overrun =
        tag_index->overrun || !itr_region_try_reserve(&tag_index->applicants, bytes);
    itr_tag_slot *applicants = tag_index->applicants.bytes;
    for (size_t i = 0; i < count && !tag_index->overrun; i++)
        if (!slots || slots[i] == VACANT)
            applicants[tag_index->applicant_count++] = (itr_tag_slot){tags[i], VACANT};
}

bool itr_tag_index_find(itr_tag_index *tag_index, const int64_t *tags, size_t count,
                        uint32_t *slots)
{
    bool known = itr_tag_index_look_up(tag_index, tags, count, slots);
    if (!known)
        itr_tag_index_apply(tag_index, tags, count, slots);
    return known;
}

typedef struct {
    int64_t least;
    uint64_t width; /* the greatest tag less the least */
    bool sorted;
} tag_range;

static tag_range range_of(const itr_tag_slot *entries, size_t count)
{
    int64_t least = INT64_MAX, most = INT64_MIN;
    bool sorted = true;
    for (size_t i = 0; i < count; i++) {
        sorted &= entries[i].tag >= most;
        least = MIN(least, entries[i].tag);
        most = MAX(most, entries[i].tag);
    }
    return (tag_range){least, (uint64_t)most - (uint64_t)least, sorted};
}

/* The bitmap also sorts the first applicants and drops repeats. False if they are too far apart. */
static bool admit_first_tracers(itr_tag_index *tag_index)
{
    const itr_tag_slot *applicants = tag_index->applicants.bytes;
    size_t count = tag_index->applicant_count;
    tag_range range = range_of(applicants, count);
    size_t words = range.width / WORD_TAGS + 1;
    if (words > MOST_WORDS_PER_FIRST_TRACER * count || count > ITR_MAX_SLOTS)
        return false;
    tag_index->least_first_tracer = range.least;
    tag_index->first_tracer_span = range.width + 1;
    tag_index->bitmap = g_new0(struct itr_tag_index_word, words);
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = (uint64_t)(applicants[i].tag - range.least);
        tag_index->bitmap[offset / WORD_TAGS].members |= 1U << offset % WORD_TAGS;
    }
    tag_index->tag = g_new(int64_t, count);
    for (size_t word = 0; word < words; word++) {
        tag_index->bitmap[word].before = (uint32_t)tag_index->count;
        for (uint32_t left = tag_index->bitmap[word].members; left; left &= left - 1)
            tag_index->tag[tag_index->count++] =
                range.least + (int64_t)(word * WORD_TAGS) + __builtin_ctz(left);
    }
    tag_index->first_tracers = tag_index->count;
    return true;
}

/* Enter the slots from `first` on in the hash table. It is made half full, and anew at 70%. */
static void index_from(itr_tag_index *tag_index, size_t first)
{
    const size_t others = tag_index->count - tag_index->first_tracers;
    if (10 * others > 7 * (size_t)BUCKET_TAGS * tag_index->buckets) {
        tag_index->buckets = MAX(2 * others / BUCKET_TAGS, FEWEST_BUCKETS);
        itr_region_clear(&tag_index->index);
        itr_region_reserve(&tag_index->index, tag_index->buckets * sizeof(bucket));
        first = tag_index->first_tracers;
    }
    const int64_t *tag = tag_index->tag;
    for (size_t slot = first; slot < tag_index->count; slot++) {
        __builtin_prefetch(
            home_of(tag_index, tag[MIN(slot + PREFETCH_AHEAD, tag_index->count - 1)]));
        bucket *at = home_of(tag_index, tag[slot]);
        while (at->used == BUCKET_TAGS)
            at = next_of(tag_index, at);
        at->tag[at->used] = tag[slot];
        at->slot_plus_1[at->used++] = (uint32_t)slot + 1;
    }
}

static bool admit_others(itr_tag_index *tag_index)
{
    itr_tag_slot *applicants = tag_index->applicants.bytes;
    size_t first = tag_index->count, distinct = 0;
    itr_sort_by_tag(applicants, tag_index->applicant_count);
    for (size_t i = 0; i < tag_index->applicant_count; i++)
        if (i == 0 || applicants[i].tag != applicants[distinct - 1].tag)
            applicants[distinct++] = applicants[i];
    if (first + distinct > ITR_MAX_SLOTS)
        return false;
    tag_index->tag = g_renew(int64_t, tag_index->tag, first + distinct);
    for (size_t i = 0; i < distinct; i++)
        tag_index->tag[tag_index->count++] = applicants[i].tag;
    index_from(tag_index, first);
    return true;
}

/* At most what admitting takes: the tags, room to sort them, and a bitmap or a hash table. */
static size_t bytes_to_admit(const itr_tag_index *tag_index)
{
    size_t others = tag_index->count - tag_index->first_tracers + tag_index->applicant_count;
    return (tag_index->count + tag_index->applicant_count) * sizeof *tag_index->tag +
           4 * others * sizeof(itr_tag_slot);
}

bool itr_tag_index_admit(itr_tag_index *tag_index)
{
    if (tag_index->overrun || !itr_memory_allows(bytes_to_admit(tag_index)))
        return false;
    bool admitted =
        (tag_index->count == 0 && admit_first_tracers(tag_index)) || admit_others(tag_index);
    itr_region_clear(&tag_index->applicants);
    tag_index->applicant_count = 0;
    return admitted;
}

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEW_ENTRIES = 32 };

static void sort_few(itr_tag_slot *entries, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const itr_tag_slot moved = entries[i];
        size_t place = i;
        for (; place > 0 && entries[place - 1].tag > moved.tag; place--)
            entries[place] = entries[place - 1];
        entries[place] = moved;
    }
}

static uint64_t digits_from(int shift, int64_t tag, tag_range range)
{
    return ((uint64_t)tag - (uint64_t)range.least) >> shift;
}

static void sort_by_digit(const itr_tag_slot *from, itr_tag_slot *to, size_t count, tag_range range,
                          int shift)
{
    size_t start[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        start[digits_from(shift, from[i].tag, range) % DIGITS + 1]++;
    for (int digit = 1; digit < DIGITS; digit++)
        start[digit] += start[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[start[digits_from(shift, from[i].tag, range) % DIGITS]++] = from[i];
}

/* Sorts by the highest two digits, which tell most tags apart, and then those that share them. */
static void sort_with(itr_tag_slot *spare, itr_tag_slot *entries, size_t count)
{
    if (count <= FEW_ENTRIES) {
        sort_few(entries, count);
        return;
    }
    const tag_range range = range_of(entries, count);
    if (range.sorted)
        return;
    const int shift = MAX(64 - __builtin_clzll(range.width) - 2 * DIGIT_BITS, 0);
    sort_by_digit(entries, spare, count, range, shift);
    sort_by_digit(spare, entries, count, range, shift + DIGIT_BITS);
    for (size_t first = 0, end = 1; shift > 0 && first < count; first = end++) {
        const uint64_t shared = digits_from(shift, entries[first].tag, range);
        while (end < count && digits_from(shift, entries[end].tag, range) == shared)
            end++;
        sort_with(spare, entries + first, end - first);
    }
}

/* A radix sort, since qsort would take longer than reading several snapshots. */
void itr_sort_by_tag(itr_tag_slot *entries, size_t count)
{
    if (range_of(entries, count).sorted)
        return;
    itr_region spare = {0};
    sort_with(itr_region_reserve(&spare, count * sizeof *entries), entries, count);
    itr_region_clear(&spare);
}
