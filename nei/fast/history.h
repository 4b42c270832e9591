/** One tracer's unsolved segments: taking them from its state and putting them back, deciding when
 *  a step is due, and moving the solution along them. */
#ifndef ITR_NEI_FAST_HISTORY_H
#define ITR_NEI_FAST_HISTORY_H

#include "nei/fast/fast.h"

#include <string.h>

/* A step is due once the view is full, or holds this many segments and so many times the exposure
 * that the step will try. It leaves the last few alone, whose exposure will damp its errors. */
enum { ITR_FEWEST_IN_VIEW = ITR_COULOMB_VIEW, ITR_STEPS_IN_VIEW = 8, ITR_UNTOUCHED = 2 };

static inline void itr_history_open(itr_history *history, itr_tracer *tracer, const itr_gas *gas)
{
    history->tracer = tracer;
    history->gas = gas;
    history->unpacked = history->levelling = false;
    history->first = history->end = 0;
}

static inline char *itr_stored_segment(const itr_fast *fast, itr_tracer *tracer, int k)
{
    return (char *)(tracer->above + fast->table.links) + k * fast->segment_bytes;
}

/* Sizes are constants in each branch, so that the copies are single moves. */
#define ITR_COPY_SEGMENT(fast, to, from)                                                           \
    ((fast)->tracks > 1 ? memcpy(to, from, offsetof(itr_segment, events))                          \
                        : memcpy(to, from, offsetof(itr_segment, end[1])))

static inline void itr_history_unpack(const itr_fast *fast, itr_history *history)
{
    itr_tracer *tracer = history->tracer;
    if (history->unpacked)
        return;
    history->unpacked = true;
    history->first = 0;
    history->end = tracer->pending;
    for (int k = 0; k < tracer->pending; k++) {
        ITR_COPY_SEGMENT(fast, &history->segment[k], itr_stored_segment(fast, tracer, k));
        history->segment[k].events = (tracer->ionizes >> k & 1) * ITR_IONIZES +
                                     (tracer->ends_at_shock >> k & 1) * ITR_ENDS_AT_SHOCK;
    }
}

/** No step may be due. Unused room is cleared, so that equal states have equal bytes. */
static inline void itr_history_pack(const itr_fast *fast, itr_history *history)
{
    itr_tracer *tracer = history->tracer;
    if (!history->unpacked)
        return;
    history->unpacked = false;
    int count = history->end - history->first;
    uint32_t ionizes = 0, ends_at_shock = 0;
    for (int k = 0; k < count; k++) {
        const itr_segment *segment = &history->segment[history->first + k];
        ITR_COPY_SEGMENT(fast, itr_stored_segment(fast, tracer, k), segment);
        ionizes |= (uint32_t)((segment->events & ITR_IONIZES) != 0) << k;
        ends_at_shock |= (uint32_t)((segment->events & ITR_ENDS_AT_SHOCK) != 0) << k;
    }
    if (count < tracer->pending)
        memset(itr_stored_segment(fast, tracer, count), 0,
               (tracer->pending - count) * fast->segment_bytes);
    tracer->ionizes = ionizes;
    tracer->ends_at_shock = ends_at_shock;
    tracer->pending = count;
    history->first = history->end = 0;
}

/** An empty open segment at the end of the last. */
static inline void itr_open_afresh(itr_open_segment *open)
{
    open->segment.exposure = open->excess = 0;
    open->segment.events = 0;
    for (int t = 0; t < ITR_SLOPES; t++) {
        open->start[t] = open->segment.end[t];
        open->least_slope[t] = -INFINITY;
        open->most_slope[t] = INFINITY;
    }
}

/** Before finishing, the open segment joins the others. */
static inline void itr_history_close(const itr_fast *fast, itr_history *history)
{
    itr_open_segment *open = &history->tracer->open;
    itr_history_unpack(fast, history);
    if (open->segment.exposure > 0)
        history->segment[history->end++] = open->segment;
    itr_open_afresh(open);
}

/** How many segments the next step looks at, or 0 if it must wait for more. Later segments cannot
 *  change the answer, which is why results do not depend on how samples are grouped. */
static inline int itr_history_view(const itr_fast *fast, const itr_history *history, bool finishing)
{
    int count = history->end - history->first;
    if (finishing)
        return count;
    if (count < ITR_FEWEST_IN_VIEW)
        return 0;
    if (fast->view == ITR_FEWEST_IN_VIEW)
        return fast->view;
    float lacking = ITR_STEPS_IN_VIEW * history->tracer->advice[ITR_NEXT_EXPOSURE];
    for (int k = 1; k <= count; k++) {
        lacking -= history->segment[history->first + k - 1].exposure;
        if (k == fast->view || (k >= ITR_FEWEST_IN_VIEW && lacking <= 0))
            return k;
    }
    return 0;
}

/** Move the solution's point past `whole` segments, and then the share `cut` of the next. */
static inline void itr_history_consume(const itr_fast *fast, itr_history *history, int whole,
                                       float cut)
{
    itr_tracer *tracer = history->tracer;
    itr_segment *next = &history->segment[history->first += whole];
    if (whole > 0) {
        for (int t = 0; t < fast->tracks; t++)
            tracer->at[t] = next[-1].end[t];
        tracer->attempts = 0;
        if (next[-1].events & ITR_ENDS_AT_SHOCK) {
            tracer->age_before_shock += (float)tracer->age;
            tracer->age = 0;
        }
    }
    if (cut > 0) {
        for (int t = 0; t < fast->tracks; t++)
            tracer->at[t] += cut * (next->end[t] - tracer->at[t]);
        next->exposure -= cut * next->exposure;
    }
}

#endif
