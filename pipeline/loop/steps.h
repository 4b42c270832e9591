/** The steps of the loop. loop.c puts them in order, and a plan's trial takes some of them. */
#ifndef ITR_PIPELINE_LOOP_STEPS_H
#define ITR_PIPELINE_LOOP_STEPS_H

#include "mapper/schedule.h"
#include "mapper/timing.h"
#include "pipeline/balance/balance.h"
#include "pipeline/loop/loop.h"
#include "pipeline/output/progress.h"

typedef struct {
    itr_loop_parts parts;
    const itr_input_info *info;
    itr_schedule schedule;
    itr_exchange *exchange;
    itr_scatter *scatter;
    itr_timing *timing;
    itr_balance *balance;
    itr_progress progress;
    double rows_read, rows_done; /* by this rank, and by all */
    int64_t saved;               /* the snapshots that the latest checkpoint covers */
    double saved_at;             /* s */
    itr_input_digest digest;     /* of the snapshots that have been reduced */
    GArray *frames;              /* of itr_frame_digest, for those that have been written */
    GKeyFile *files;             /* digests of those that the settings name */
    bool saved_with_host;        /* the latest checkpoint, which this run wrote, is a host's */
    bool has_advanced;
    bool gains_tracers; /* some have come after the first snapshot */
    bool save_due;
    itr_stop_cause stopping;
    itr_steering_log *steering_log; /* or NULL */
    bool mail;                      /* a request waits */
    itr_loop_totals totals;
} itr_loop;

/* loop.c */

/** Collective: a loop at its start, without tracers. It must stay where it is. */
void itr_loop_begin(itr_loop *run, const itr_loop_parts *parts);

/** Accepts one that is all zeros. */
void itr_loop_clear(itr_loop *run);

/* blocks.c */

/** Collective, between blocks: count the tracers, and agree on clocks, signals and mail. */
void itr_loop_confer(itr_loop *run);

/** Tell the status that so many snapshots are done. */
void itr_loop_show_progress(const itr_loop *run, int64_t done);

/** Collective: reduce blocks until there is something to write, or nothing to read. A block is
 *  reduced while the first round of the next one travels. A rank that fails tells the others at the
 *  next send. */
itr_status itr_loop_advance(itr_loop *run, itr_error *err);

/** Collective: read the snapshots up to `end` into the digest, without reducing them. Clears *same
 *  if one of `frames` has changed. */
itr_status itr_loop_skim(itr_loop *run, int64_t end, const GArray *frames, bool *same,
                         itr_error *err);

/** Collective: make a block of the last snapshot that was reduced, without reducing it again. */
itr_status itr_loop_read_last_again(itr_loop *run, bool frame, itr_error *err);

/** Collective: give the block the positions of its last snapshot, if it lacks them. */
itr_status itr_loop_make_frame(itr_loop *run, itr_error *err);

/* recovery.c */

itr_state itr_loop_state_of(itr_loop *run);

/** Collective: write a checkpoint, unless the latest covers as much. */
itr_status itr_loop_save(itr_loop *run, bool with_host, itr_error *err);

/** Collective: write a checkpoint if one is due. After SIGTERM or --stop-after, do so and fail. */
itr_status itr_loop_save_or_stop_if_due(itr_loop *run, itr_error *err);

/** Drop all tracers. */
void itr_loop_start_over(itr_loop *run);

/** Collective: resume, or follow a host that has gone back to `kept` snapshots. */
itr_status itr_loop_go_back(itr_loop *run, int64_t kept, bool resuming, itr_error *err);

/* actions.c */

/** Collective: write a frame, or final.h5. */
itr_status itr_loop_write_state(itr_loop *run, bool final, itr_error *err);

/** Collective: do what the settings and the triggers call for at the snapshot last reduced. */
itr_status itr_loop_act(itr_loop *run, itr_error *err);

/** After steering may have changed the settings or planned an order. */
void itr_loop_follow_steering(itr_loop *run);

/** Collective, between blocks: obey the orders that are due, take new ones, and wait if paused. */
itr_status itr_loop_steer(itr_loop *run, itr_error *err);

#endif
