#include "mapper/schedule.h"

#include "core/columns.h"
#include "mapper/timing.h"

#include <math.h>

/* A reducer goes through its states once a block, so blocks are as long as BLOCK_BYTES on each rank
 * allow. Beyond that they grow with the tracers, and stay far smaller than the states. */
enum { BLOCK_BYTES = 32 << 20, SHORTEST_BLOCK = 8, LONGEST_BLOCK = 64 };

const itr_setting itr_schedule_settings[] = {
    {.key = "output.every",
     .type = ITR_INTEGER,
     .fallback = "0",
     .unit = "snapshots",
     .most = INFINITY,
     .option = "every",
     .help = "Write a frame at the first snapshot and then this often. 0 writes none."},
    {.key = "input.sample",
     .type = ITR_NUMBER,
     .fallback = "1",
     .least = 1e-4,
     .most = 1,
     .option = "sample",
     .help =
         "Reduce only about this share of the tracers, chosen by their tags, for a quick look."},
    {.key = "run.block_snapshots",
     .type = ITR_INTEGER,
     .fallback = "0",
     .most = 4096,
     .help = "Snapshots that are reduced together. More are faster, take more memory, and give the "
             "same results. 0 chooses by the number of tracers."},
    {0},
};

itr_schedule itr_schedule_start(const itr_input_info *info, const itr_settings *settings, int ranks)
{
    return (itr_schedule){.info = info,
                          .ranks = ranks,
                          .halt = -1,
                          .every = itr_settings_integer(settings, "output.every"),
                          .tests = itr_triggers_cadence(settings),
                          .block_snapshots = itr_settings_integer(settings, "run.block_snapshots")};
}

bool itr_schedule_writes_frame(const itr_schedule *schedule, int64_t snapshot)
{
    return schedule->every > 0 && snapshot % schedule->every == 0;
}

bool itr_schedule_tests_triggers(const itr_schedule *schedule, int64_t snapshot)
{
    return schedule->tests.every > 0 && snapshot % schedule->tests.every == 0;
}

int64_t itr_schedule_frame_step(const itr_schedule *schedule)
{
    return itr_common_step(schedule->every, schedule->tests.frames ? schedule->tests.every : 0);
}

static bool is_frame(const itr_schedule *schedule, int64_t snapshot)
{
    return (snapshot == schedule->info->snapshots - 1 && !schedule->info->growing) ||
           itr_schedule_writes_frame(schedule, snapshot) ||
           (schedule->tests.frames && itr_schedule_tests_triggers(schedule, snapshot));
}

static bool is_timed(const itr_schedule *schedule, int64_t snapshot)
{
    return schedule->times_shocks && itr_timing_needs(schedule->info, snapshot);
}

int64_t itr_schedule_block_length(const itr_schedule *schedule, int64_t tracers)
{
    int64_t most_samples =
        BLOCK_BYTES / (int64_t)itr_sample_bytes(&schedule->info->fields) * schedule->ranks;
    int64_t fitting = CLAMP(most_samples / MAX(tracers, 1), SHORTEST_BLOCK, LONGEST_BLOCK);
    /* Timing takes memory too. Its snapshots are far apart, and so take long to solve, beside which
     * the start of a block costs little. */
    if (schedule->times_shocks)
        fitting /= 2;
    return schedule->block_snapshots ? schedule->block_snapshots : fitting;
}

static int64_t end_of_block(const itr_schedule *schedule, int64_t tracers)
{
    const itr_input_info *info = schedule->info;
    int64_t longest = itr_schedule_block_length(schedule, tracers);
    for (int64_t length = 1;; length++) {
        int64_t end = schedule->next + length;
        if (end == info->snapshots || end - 1 == schedule->halt || is_frame(schedule, end - 1) ||
            itr_schedule_tests_triggers(schedule, end - 1))
            return end;
        int64_t rows = MAX(info->rows[end - 1], info->rows[end]);
        if (rows > tracers) {
            tracers = rows;
            longest = itr_schedule_block_length(schedule, tracers);
        }
        if (length >= longest)
            return end;
    }
}

int64_t itr_round_rows(size_t sample_bytes, int ranks)
{
    return ITR_ROUND_BYTES / (int64_t)(sizeof(int64_t) + sample_bytes) * ranks;
}

int64_t itr_round_end(const itr_input_info *info, int ranks, bool times_shocks, int64_t first,
                      int64_t limit)
{
    int64_t most_rows = itr_round_rows(itr_sample_bytes(&info->fields), ranks);
    int64_t end = first + 1, rows = info->rows[first];
    while (end < limit && rows + info->rows[end] <= most_rows &&
           !(times_shocks && itr_timing_needs(info, end - 1)))
        rows += info->rows[end++];
    return end;
}

void itr_schedule_seek(itr_schedule *schedule, int64_t next)
{
    schedule->next = schedule->block_end = next;
}

/* Tracers that arrive together get their slots in order of tag, so a snapshot that brings most of
 * them travels whole. */
static int later_parts(const itr_schedule *schedule, int64_t first, int64_t end)
{
    const itr_input_info *info = schedule->info;
    if (!info->reads_in_parts || end > first + 1 || first == info->first_snapshot ||
        info->rows[first] > 2 * info->rows[first - 1])
        return 0;
    const itr_columns columns = itr_columns_of(&info->fields);
    const bool has_frame_fields = is_frame(schedule, first) || is_timed(schedule, first);
    size_t row_bytes = sizeof(int64_t); /* birth fields seldom travel */
    for (const itr_column *each = columns.column; each < columns.column + columns.count; each++)
        row_bytes +=
            each->kind == ITR_HISTORY_COLUMN || (each->kind == ITR_FRAME_COLUMN && has_frame_fields)
                ? each->value_bytes
                : 0;
    row_bytes *= schedule->ranks > 1 ? 3 : 1; /* it takes room here, in MPI, and on another rank */
    return (int)(info->rows[first] / schedule->ranks / (int64_t)(ITR_ROUND_BYTES / row_bytes));
}

itr_round itr_schedule_advance(itr_schedule *schedule, int64_t tracers)
{
    int64_t first = schedule->next;
    bool starts_block = first == schedule->block_end;
    if (starts_block)
        schedule->block_end = end_of_block(schedule, tracers);
    schedule->next = itr_round_end(schedule->info, schedule->ranks, schedule->times_shocks, first,
                                   schedule->block_end);
    return (itr_round){.first_snapshot = first,
                       .snapshots = (int)(schedule->next - first),
                       .time = schedule->info->time + first,
                       .starts_block = starts_block,
                       .frame = is_frame(schedule, schedule->next - 1),
                       .timed = is_timed(schedule, schedule->next - 1),
                       .later_parts = later_parts(schedule, first, schedule->next)};
}
