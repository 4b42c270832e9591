/** The main loop: read, exchange, reduce, and write frames, checkpoints and the final state. */
#ifndef ITR_PIPELINE_LOOP_LOOP_H
#define ITR_PIPELINE_LOOP_LOOP_H

#include "core/stop.h"
#include "io/input.h"
#include "pipeline/loop/steering.h"
#include "pipeline/output/destination.h"
#include "pipeline/output/meter.h"
#include "pipeline/reduce/reducer_set.h"
#include "pipeline/setup/tracer_setup.h"
#include "pipeline/triggers/triggers.h"

/** The steps that snapshots go through. The first two come once a round, the others once a block.
 */
typedef enum { ITR_STEP_READ, ITR_STEP_PLACED, ITR_STEP_SET_UP, ITR_STEP_REDUCED } itr_loop_step;

typedef struct {
    itr_team team;
    const itr_settings *settings;
    itr_input *input;
    itr_tracer_setup *tracer_setup;
    itr_reducer_set *reducer_set;
    itr_triggers *triggers;       /* NULL if there is no destination */
    itr_steering *steering;       /* likewise */
    itr_destination *destination; /* NULL writes nothing */
    itr_result **result;          /* without a destination, gets the final state; or NULL */
    itr_report *report;
    itr_meter *meter;
    itr_stop stop;
    bool resume, show_progress;
    bool live;                                              /* the input cannot be read again */
    void (*after_step)(void *observer, itr_loop_step step); /* or NULL */
    void *observer;
} itr_loop_parts;

typedef struct {
    int64_t snapshots;         /* fewer than the input's if the run was ended early */
    const char *ended_by;      /* "A trigger" or "Steering", or NULL */
    bool interrupted;          /* by SIGTERM or the clock, after a checkpoint */
    int64_t tracers;           /* of the whole run */
    int64_t absent;            /* this rank's tracers that the last snapshot lacks */
    int64_t resumed_snapshots; /* those that the checkpoint last read had covered */
    int64_t resumed_samples;   /* in them, on the first rank */
    int64_t checkpoints;       /* written */
    double freeing_host_s;     /* spent on those for which the host's buffer called */
} itr_loop_totals;

/** Collective; ranks agree on the outcome. A stop makes it write a checkpoint
 *  and fail. */
itr_status itr_loop_run(const itr_loop_parts *parts, itr_loop_totals *totals, itr_error *err);

#endif
