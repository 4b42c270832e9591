/** The fast method's main loops on a processor. The including file defines LANES. */
#ifndef ITR_NEI_FAST_KERNEL_H
#define ITR_NEI_FAST_KERNEL_H

#include "nei/fast/control.h"
#include "nei/fast/merge.h"

static void merge(const itr_fast *fast, const itr_tile *tile, itr_history *histories)
{
    unsigned mode = flush_denormals();
    const tile_rows rows = {tile->rows,        tile->ionizes,     tile->first_shock, tile->exposure,
                            tile->temperature, tile->log_density, tile->log_rest,    tile->lag};
    for (int first = 0; first < tile->tracers; first += LANES) {
        int count = tile->tracers - first < LANES ? tile->tracers - first : LANES;
        if (fast->problem->coulomb)
            merge_rows(fast, &rows, first, count, histories + first, true);
        else
            merge_rows(fast, &rows, first, count, histories + first, false);
    }
    restore_denormals(mode);
}

static __attribute__((noinline)) void begin(stepper *s, lane_set fresh)
{
    begin_steps(s, fresh);
}

/* Lanes idle while the last tracers are stepped, so those should be the ones with least to do. */
static void sort_longest_first(itr_history *histories, int count, itr_history **sorted)
{
    int place[ITR_HISTORY_ROOM + 2] = {0};
    for (int i = 0; i < count; i++)
        place[histories[i].end - histories[i].first]++;
    for (int length = ITR_HISTORY_ROOM; length >= 0; length--)
        place[length] += place[length + 1];
    for (int i = 0; i < count; i++)
        sorted[--place[histories[i].end - histories[i].first]] = &histories[i];
}

/* A lane that becomes free takes the next tracer. */
static itr_status step(const itr_fast *fast, itr_history *histories, int count, bool finishing,
                       itr_effort *effort, itr_error *err)
{
    unsigned mode = flush_denormals();
    stepper s;
    open_stepper(&s, fast, finishing, err);
    s.effort = *effort;
    itr_history *sorted[ITR_QUEUE_ROOM], **next = sorted, **end = sorted + count;
    sort_longest_first(histories, count, sorted);
    do {
        lane_set fresh = 0;
        for (; next < end && s.busy != (1U << LANES) - 1; next++) {
            if (!needs_lane(&s, *next))
                continue;
            int lane = __builtin_ctz(~s.busy);
            s.history[lane] = *next;
            seat(&s, lane, (*next)->tracer, (*next)->gas);
            fresh |= 1U << lane;
        }
        begin(&s, fresh);
        if (s.busy)
            begin(&s, try_steps(&s));
    } while (s.busy || next < end);
    restore_denormals(mode);
    *effort = s.effort;
    return s.status;
}

#endif
