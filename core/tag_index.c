#include "core/tag_index.h"

#include "cpu.h"

#include <glib.h>
#include <string.h>

#define VACANT UINT32_MAX
enum { FIRST_BITS = 10, PREFETCH_AHEAD = 24, WORD_TAGS = 32, MOST_WORDS_PER_FIRST_TRACER = 2 };

/* The first tracers' slots are in order of tag, so a slot counts the bits set before its own. */
struct itr_tag_index_word {
    uint32_t members, before;
};

void itr_tag_index_clear(itr_tag_index *tag_index)
{
    g_free(tag_index->tag);
    g_free(tag_index->bitmap);
    itr_region_clear(&tag_index->index);
    itr_region_clear(&tag_index->applicants);
    *tag_index = (itr_tag_index){0};
}

/* Fibonacci hashing (Knuth, TAOCP 6.4): consecutive tags seldom collide. */
static size_t home_of(const itr_tag_index *tag_index, int64_t tag)
{
    return ((uint64_t)tag * 0x9e3779b97f4a7c15U) >> (64 - tag_index->bits);
}

/* The place that holds tags[i], or where it belongs. */
static inline itr_tag_slot *probe(const itr_tag_index *tag_index, const int64_t *tags, size_t i,
                                  size_t count)
{
    itr_tag_slot *index = tag_index->index.bytes;
    if (i + PREFETCH_AHEAD < count)
        __builtin_prefetch(&index[home_of(tag_index, tags[i + PREFETCH_AHEAD])]);
    size_t place = home_of(tag_index, tags[i]), mask = ((size_t)1 << tag_index->bits) - 1;
    while (index[place].tag != tags[i] && index[place].slot != VACANT)
        place = (place + 1) & mask;
    return &index[place];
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
    for (size_t i = 0; i < count && unknown > 0 && tag_index->bits > 0; i++)
        if (slots[i] == VACANT) {
            slots[i] = probe(tag_index, tags, i, count)->slot;
            unknown -= slots[i] != VACANT;
        }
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

/* Enter the slots from `first` on in the hash table, which is kept at most two thirds full. */
static void index_from(itr_tag_index *tag_index, size_t first)
{
    int bits = MAX(tag_index->bits, FIRST_BITS);
    while (tag_index->count - tag_index->first_tracers > ((size_t)2 << bits) / 3)
        bits++;
    if (bits > tag_index->bits) {
        size_t bytes = sizeof(itr_tag_slot) << bits;
        memset(itr_region_reserve(&tag_index->index, bytes), 0xff, bytes); /* all vacant */
        tag_index->bits = bits;
        first = tag_index->first_tracers;
    }
    for (size_t slot = first; slot < tag_index->count; slot++)
        *probe(tag_index, tag_index->tag, slot, tag_index->count) =
            (itr_tag_slot){tag_index->tag[slot], (uint32_t)slot};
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

/* At most what admitting takes: the tags, and a bitmap or a hash table of up to 3 places a tag,
 * whose region may grow by a quarter more. */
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

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static size_t digit_of(int64_t tag, int64_t least, int shift)
{
    return (((uint64_t)tag - (uint64_t)least) >> shift) % DIGITS;
}

/* A radix sort, since qsort would take longer than reading several snapshots. */
void itr_sort_by_tag(itr_tag_slot *entries, size_t count)
{
    tag_range range = range_of(entries, count);
    if (range.sorted)
        return;
    itr_region spare = {0};
    itr_tag_slot *from = entries, *to = itr_region_reserve(&spare, count * sizeof *entries);
    for (int shift = 0; shift < 64 && range.width >> shift; shift += DIGIT_BITS) {
        size_t start[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            start[digit_of(from[i].tag, range.least, shift) + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            start[digit] += start[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[start[digit_of(from[i].tag, range.least, shift)]++] = from[i];
        itr_tag_slot *emptied = from;
        from = to;
        to = emptied;
    }
    if (from != entries)
        memcpy(entries, from, count * sizeof *entries);
    itr_region_clear(&spare);
}
