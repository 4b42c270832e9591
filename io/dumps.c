#include "io/dumps.h"

#include "core/text.h"
#include "cpu.h"

#include <math.h>

itr_status itr_dumps_scan(const itr_input *input, size_t files, size_t header_bytes,
                          itr_header_reader read, void **headers, itr_error *err)
{
    if (files > G_MAXINT / header_bytes)
        return itr_fail(err, "%s: %zu files are more than iontrace reads", input->paths[0], files);
    char *all = *headers = g_malloc0_n(files, header_bytes);
    itr_share share = itr_input_share(input, (int64_t)files);
    itr_status status = ITR_OK;
    for (size_t i = (size_t)share.begin; i < (size_t)share.end && status == ITR_OK; i++)
        status = read(input, i, all + i * header_bytes, err);
    ITR_TRY(itr_team_agree(input->team, status, err));
    itr_team_reduce(input->team, all, (int)(files * header_bytes), MPI_BYTE, MPI_BOR);
    return ITR_OK;
}

void itr_dumps_supersede(GArray *moments, itr_report *report)
{
    enum { MOST_SENTENCES = 5 };
    itr_dump_moment *moment = (itr_dump_moment *)moments->data;
    int restarts = 0;
    guint kept = 0;
    for (guint i = 0; i < moments->len; i++) {
        guint count = 0;
        for (; kept > 0 && moment[kept - 1].time >= moment[i].time; kept--)
            count++;
        if (count > 0 && restarts++ < MOST_SENTENCES)
            itr_report_say(report, ITR_READ,
                           "%s goes back to %.4g s, and supersedes %u snapshot%s.", moment[i].path,
                           moment[i].time, count, itr_plural(count));
        moment[kept++] = moment[i];
    }
    guint superseded = moments->len - kept;
    if (restarts > MOST_SENTENCES)
        itr_report_say(report, ITR_READ,
                       "In all, time goes back %d times, and %u snapshots are superseded.",
                       restarts, superseded);
    itr_report_number(report, "input.superseded_snapshots", superseded);
    g_array_set_size(moments, kept);
}

void itr_dump_walk_begin(itr_dump_walk *walk, const itr_input *input, int64_t first, int count)
{
    /* Whoever goes back needs the birth fields again. */
    if (first < walk->next && input->scope.part == 0)
        itr_dump_walk_clear(walk);
    walk->next = first + count;
    /* A rank may meet every tracer in time, so with many ranks the index would outgrow its share.
     */
    enum { FEW_RANKS = 4 };
    walk->keeps_far = input->team.size <= FEW_RANKS;
    walk->births = input->scope.births;
    if ((walk->far.applicant_count > 0 || walk->far.overrun) && !itr_tag_index_admit(&walk->far))
        itr_tag_index_clear(&walk->far);
    int64_t total = 0;
    for (int s = 0; s < count; s++)
        total += input->rows[first + s];
    walk->mine = itr_input_part_of(input, itr_input_share(input, total));
}

itr_share itr_dump_walk_rows(itr_dump_walk *walk, int64_t rows_in_file)
{
    itr_share rows = {MAX(walk->mine.begin, 0), MIN(walk->mine.end, rows_in_file)};
    walk->mine.begin -= rows_in_file;
    walk->mine.end -= rows_in_file;
    return rows;
}

ITR_FOR_EACH_CPU static bool all_from_1_to(uint64_t most, const int64_t *tag, size_t count)
{
    uint64_t outside = 0;
#pragma omp simd reduction(| : outside)
    for (size_t i = 0; i < count; i++)
        outside |= (uint64_t)tag[i] - 1 >= most;
    return !outside;
}

static bool has_met(const itr_dump_walk *walk, uint64_t tag)
{
    return tag / 8 < walk->met.size &&
           ((const uint64_t *)walk->met.bytes)[tag / 64] >> tag % 64 & 1;
}

static bool meets_far_tags(itr_dump_walk *walk, const itr_block *block)
{
    if (!walk->keeps_far)
        return true;
    g_autofree uint32_t *slots = g_new(uint32_t, block->tracers);
    return !itr_tag_index_find(&walk->far, block->tag, block->tracers, slots);
}

bool itr_dump_walk_meets(itr_dump_walk *walk, const itr_block *block)
{
    const uint64_t most_tags = UINT64_C(1) << 26; /* the bitmap must not grow with the whole run */
    if (walk->births != ITR_BIRTHS_IF_NEW_TO_RANK)
        return walk->births == ITR_BIRTHS_ALWAYS;
    while (has_met(walk, walk->met_in_full + 1))
        walk->met_in_full++;
    if (all_from_1_to(walk->met_in_full, block->tag, block->tracers))
        return false;
    bool fresh = false;
    for (size_t i = 0; i < block->tracers; i++) {
        uint64_t tag = (uint64_t)block->tag[i], bit = UINT64_C(1) << tag % 64;
        if (tag >= most_tags)
            return meets_far_tags(walk, block) || fresh;
        if (tag / 8 >= walk->met.size)
            itr_region_reserve(&walk->met, tag / 8 + 1);
        uint64_t *word = (uint64_t *)walk->met.bytes + tag / 64;
        if (!(*word & bit)) {
            *word |= bit;
            fresh = true;
        }
    }
    return fresh;
}

void itr_dump_walk_clear(itr_dump_walk *walk)
{
    itr_region_clear(&walk->met);
    itr_tag_index_clear(&walk->far);
    walk->met_in_full = 0;
}

static bool is_present(const itr_block *block, size_t tracer)
{
    for (int s = 0; s < block->snapshots; s++)
        if (!isnan(block->history[ITR_TEMPERATURE][(size_t)s * block->stride + tracer]))
            return true;
    return false;
}

itr_status itr_deliver_present(const itr_block *block, const itr_columns *columns,
                               itr_block_sink sink, void *context, itr_error *err)
{
    for (size_t first = 0, end = 0; first < block->tracers; first = ++end) {
        while (end < block->tracers && is_present(block, end))
            end++;
        itr_block slice = itr_block_slice(block, columns, first, end - first);
        if (end > first)
            ITR_TRY(sink(context, &slice, err));
    }
    return ITR_OK;
}
