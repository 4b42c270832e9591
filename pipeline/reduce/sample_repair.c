#include "pipeline/reduce/sample_repair.h"

#include "core/filter.h"
#include "core/text.h"
#include "cpu.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>

enum { SEEN = 1, LEFT = SEEN << 1, RETURNED = LEFT << 1 };

void itr_sample_repair_clear(itr_sample_repair *repair)
{
    itr_region_clear(&repair->time);
    itr_region_clear(&repair->repaired);
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        itr_region_clear(&repair->last[field]);
    *repair = (itr_sample_repair){.lowest_temperature = repair->lowest_temperature};
}

void itr_sample_repair_grow(itr_sample_repair *repair, const itr_block *block)
{
    repair->tracers = block->tracers;
    itr_region_reserve(&repair->time, block->tracers * sizeof(double));
    itr_region_reserve(&repair->repaired, block->tracers * sizeof(itr_repairs));
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        if (block->history[field])
            itr_region_reserve(&repair->last[field], block->tracers * sizeof(float));
}

void itr_sample_repair_list_arrays(const itr_sample_repair *repair, GArray *arrays)
{
    const itr_tracer_array common[] = {{repair->time.bytes, sizeof(double)},
                                       {repair->repaired.bytes, sizeof(itr_repairs)}};
    g_array_append_vals(arrays, common, G_N_ELEMENTS(common));
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        if (repair->last[field].bytes)
            g_array_append_vals(arrays,
                                &(itr_tracer_array){repair->last[field].bytes, sizeof(float)}, 1);
}

ITR_FOR_EACH_CPU static bool all_positive(const itr_block *slice, itr_history_field field)
{
    int unfit[ITR_SAMPLE_REPAIR_MAX_SLICE] = {0}, any = 0;
    for (int snapshot = 0; snapshot < slice->snapshots; snapshot++) {
        const float *row = slice->history[field] + (size_t)snapshot * slice->stride;
#pragma omp simd
        for (size_t i = 0; i < slice->tracers; i++)
            unfit[i] |= !(row[i] > 0);
    }
    for (size_t i = 0; i < ITR_SAMPLE_REPAIR_MAX_SLICE; i++)
        any |= unfit[i];
    return !any;
}

/* Keep a row's positive values, and count those <= 0. NaN, an absent tracer, is neither. */
ITR_FOR_EACH_CPU static int keep_positive(float *last, const float *row, size_t count)
{
    int bad = 0;
#pragma omp simd reduction(+ : bad)
    for (size_t i = 0; i < count; i++) {
        float value = row[i], kept = last[i];
        last[i] = value > 0 ? value : kept;
        bad += value <= 0;
    }
    return bad;
}

/* Fields come one after another, so a later call may bring an earlier time. */
static void note_repair(itr_repairs *repairs, itr_history_field field, float time)
{
    repairs->first_time = repairs->fields ? fminf(repairs->first_time, time) : time;
    repairs->count++;
    repairs->fields |= 1U << field;
}

static void mend_field(itr_sample_repair *repair, const itr_block *slice, size_t first,
                       itr_history_field field, int from_snapshot)
{
    itr_repairs *repaired = (itr_repairs *)repair->repaired.bytes + first;
    int64_t repairs = 0;
    for (int snapshot = from_snapshot; snapshot < slice->snapshots; snapshot++) {
        float *row = (float *)slice->history[field] + (size_t)snapshot * slice->stride;
        int bad = keep_positive((float *)repair->last[field].bytes + first, row, slice->tracers);
        repairs += bad;
        for (size_t i = 0; bad > 0; i++)
            if (row[i] <= 0) {
                row[i] = itr_sample_repair_value(repair, field, first + i);
                note_repair(&repaired[i], field, (float)itr_block_time(slice, snapshot, i));
                bad--;
            }
    }
#pragma omp atomic
    repair->counts.repairs[field] += repairs;
}

/* Find each tracer's last snapshot from `from_snapshot` on, or -1, and count the samples. */
ITR_FOR_EACH_CPU static int64_t find_last_snapshots(const itr_block *slice, int from_snapshot,
                                                    int *last)
{
    for (size_t i = 0; i < slice->tracers; i++)
        last[i] = -1;
    int samples = 0;
    for (int snapshot = from_snapshot; snapshot < slice->snapshots; snapshot++) {
        const float *row = slice->history[ITR_TEMPERATURE] + (size_t)snapshot * slice->stride;
#pragma omp simd reduction(+ : samples)
        for (size_t i = 0; i < slice->tracers; i++) {
            int present = !isnan(row[i]);
            last[i] += (snapshot - last[i]) & -present;
            samples += present;
        }
    }
    return samples;
}

ITR_FOR_EACH_CPU static void note_presence(itr_repairs *tracers, const itr_block *slice,
                                           int from_snapshot)
{
    unsigned marks[ITR_SAMPLE_REPAIR_MAX_SLICE];
    for (size_t i = 0; i < slice->tracers; i++)
        marks[i] = tracers[i].presence;
    for (int snapshot = from_snapshot; snapshot < slice->snapshots; snapshot++) {
        const float *row = slice->history[ITR_TEMPERATURE] + (size_t)snapshot * slice->stride;
#pragma omp simd
        for (size_t i = 0; i < slice->tracers; i++)
            marks[i] |= isnan(row[i]) ? (marks[i] & SEEN) << 1 : SEEN | (marks[i] & LEFT) << 1;
    }
    for (size_t i = 0; i < slice->tracers; i++)
        tracers[i].presence = marks[i];
}

void itr_sample_repair_enter(itr_sample_repair *repair, const itr_block *slice, size_t first)
{
    /* Where all is present and positive, as it usually is, only the last snapshot matters. */
    int skipped[ITR_HISTORY_FIELDS] = {0};
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        if (slice->history[field]) {
            skipped[field] = all_positive(slice, field) ? slice->snapshots - 1 : 0;
            mend_field(repair, slice, first, field, skipped[field]);
        }
    if (!slice->tracer_time) /* or else snapshots are no moments, and nothing leaves */
        note_presence((itr_repairs *)repair->repaired.bytes + first, slice,
                      skipped[ITR_TEMPERATURE]);
    int last[ITR_SAMPLE_REPAIR_MAX_SLICE];
    int64_t samples = skipped[ITR_TEMPERATURE] * (int64_t)slice->tracers +
                      find_last_snapshots(slice, skipped[ITR_TEMPERATURE], last);
    double *time = (double *)repair->time.bytes + first;
    for (size_t i = 0; i < slice->tracers; i++)
        if (last[i] >= 0)
            time[i] = itr_block_time(slice, last[i], i);
#pragma omp atomic
    repair->counts.samples += samples;
}

itr_status itr_sample_repair_check(const itr_sample_repair *repair, itr_team team,
                                   const char *source, itr_error *err)
{
    enum { UNSEEN, NEVER_POSITIVE, POSITIVE };
    int found[ITR_HISTORY_FIELDS] = {UNSEEN};
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++) {
        const float *last = repair->last[field].bytes;
        for (size_t slot = 0; last && slot < repair->tracers && found[field] != POSITIVE; slot++)
            found[field] = last[slot] > 0 ? POSITIVE : NEVER_POSITIVE;
    }
    itr_team_reduce(team, found, ITR_HISTORY_FIELDS, MPI_INT, MPI_MAX);
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        if (found[field] == NEVER_POSITIVE)
            return itr_filter_refuse_column(source, field, err);
    return ITR_OK;
}

static void count_returns(const itr_sample_repair *repair, itr_team team, itr_report *report)
{
    int64_t returned = 0;
    for (size_t slot = 0; slot < repair->tracers; slot++)
        returned += (itr_sample_repair_total(repair, slot).presence & RETURNED) != 0;
    itr_team_reduce(team, &returned, 1, MPI_INT64_T, MPI_SUM);
    itr_report_number(report, "tracers_returned", (double)returned);
    if (returned > 0)
        itr_report_say(report, ITR_ASSUMED,
                       "Tags that come back after an absence (%" PRId64 ") are the same tracers, "
                       "interpolated across the gap. That is wrong if the tags were reused for new "
                       "particles.",
                       returned);
}

void itr_sample_repair_summarize(const itr_sample_repair *repair, itr_team team, itr_report *report)
{
    count_returns(repair, team, report);
    enum { SAMPLES, TRACERS, NEVER_POSITIVE, COUNTS };
    int64_t counts[ITR_HISTORY_FIELDS][COUNTS] = {{0}};
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++) {
        counts[field][SAMPLES] = repair->counts.repairs[field];
        for (size_t slot = 0; repair->last[field].bytes && slot < repair->tracers; slot++) {
            counts[field][TRACERS] += itr_sample_repair_total(repair, slot).fields >> field & 1;
            counts[field][NEVER_POSITIVE] += ((const float *)repair->last[field].bytes)[slot] == 0;
        }
    }
    itr_team_reduce(team, counts, ITR_HISTORY_FIELDS * COUNTS, MPI_INT64_T, MPI_SUM);
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++) {
        if (!repair->last[field].bytes)
            continue;
        const int64_t *count = counts[field];
        for (int c = 0; c <= TRACERS; c++) {
            g_autofree char *key = g_strdup_printf("repaired.%s.%s", itr_quantity_name(field),
                                                   c == SAMPLES ? "samples" : "tracers");
            itr_report_number(report, key, (double)count[c]);
        }
        if (count[SAMPLES] > 0)
            itr_report_say(report, ITR_REPAIRED,
                           "The %s was <= 0 in %" PRId64 " sample%s of %" PRId64
                           " tracer%s; the tracer's last positive value stood in.",
                           itr_quantity_name(field), count[SAMPLES], itr_plural(count[SAMPLES]),
                           count[TRACERS], itr_plural(count[TRACERS]));
        if (count[NEVER_POSITIVE] > 0)
            itr_report_say(report, ITR_WARNING,
                           "The %s of %" PRId64 " tracer%s was never positive, so nothing that "
                           "depends on it means anything for them.",
                           itr_quantity_name(field), count[NEVER_POSITIVE],
                           itr_plural(count[NEVER_POSITIVE]));
    }
}
