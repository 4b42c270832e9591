/** What the parts of the fast method share. docs/solver.md explains the method. */
#ifndef ITR_NEI_FAST_FAST_H
#define ITR_NEI_FAST_FAST_H

#include "nei/fast/layout.h"
#include "nei/fast/margins.h"
#include "nei/fast/state.h"

typedef struct itr_fast itr_fast;

enum { ITR_HISTORY_ROOM = 128, ITR_QUEUE_ROOM = 16 * ITR_TILE_TRACERS };

/** A tracer's unsolved segments while it is being worked on. */
typedef struct {
    itr_tracer *tracer;
    const itr_gas *gas;
    bool unpacked;  /* the pending segments are here, and not in the state */
    bool levelling; /* the ions' temperatures are due for an update */
    int first, end;
    itr_segment segment[ITR_HISTORY_ROOM];
} itr_history;

/** Counts, for measuring the method. An attempt that looks too rough gets no sweep. */
typedef struct {
    int64_t rounds, attempts, sweeps, repeats, steps;
} itr_effort;

/** The tracers that a thread has taken in and not yet stepped. */
typedef struct {
    _Alignas(64) itr_effort effort;
    int count;
    itr_history history[ITR_QUEUE_ROOM];
    itr_gas gas[ITR_QUEUE_ROOM];
} itr_tracer_queue;

/** The method, compiled for one instruction set. */
typedef struct {
    const char *name;
    int lanes;

    /** Add a tile's intervals to the histories of its tracers, which have room for them. */
    void (*merge)(const itr_fast *fast, const itr_tile *tile, itr_history *histories);

    /** Take the steps that are due, or if `finishing` all that are left. */
    itr_status (*step)(const itr_fast *fast, itr_history *histories, int count, bool finishing,
                       itr_effort *effort, itr_error *err);
} itr_kernel;

extern const itr_kernel itr_kernel_avx512, itr_kernel_avx2, itr_kernel_portable;

struct itr_fast {
    const itr_problem *problem;
    const itr_kernel *kernel;
    itr_tracer_queue *queues; /* [thread] */
    itr_layouts *layouts;
    itr_table table; /* a copy of theirs */
    itr_margins margins;
    float tolerance;
    int most_attempts; /* at one segment, after which the reference takes it */
    int view, tracks;
    size_t segment_bytes, ion_offset, state_bytes;
};

/** Whether or not this processor can run it. */
bool itr_is_fast_kernel(const char *name);

#ifndef itr_fast_rescue /* a GPU has its own */
/** Have the reference cross the history's first segment. */
itr_status itr_fast_rescue(const itr_fast *fast, itr_history *history, itr_error *err);
#endif

#endif
