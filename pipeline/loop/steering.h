/** Steering a run of the reducers. Its settings at any snapshot are those with which it started,
 *  and the changes in its log up to there. Calls are collective unless they say otherwise, and
 *  ranks agree on their outcomes. */
#ifndef ITR_PIPELINE_LOOP_STEERING_H
#define ITR_PIPELINE_LOOP_STEERING_H

#include "control/steering_log.h"
#include "io/input.h"
#include "pipeline/triggers/triggers.h"

#include <iontrace/run.h>

typedef struct itr_steering itr_steering;

extern const itr_setting itr_steering_settings[];

/** What a change of settings reaches. All of it is borrowed. */
typedef struct {
    itr_input *input;
    itr_reducer_setup *setup; /* the reducer set's; gets the new settings */
    itr_reducer_set *reducer_set;
    itr_triggers **triggers; /* are replaced */
} itr_steered;

/** *out is to be closed even after a failure. */
itr_status itr_steering_open(const itr_run_request *request, itr_team team, itr_steering **out,
                             itr_error *err);

/** Not collective. Frees the settings that it has made. */
void itr_steering_close(itr_steering *steering, itr_run_state state, const char *message);

/** Once the run has its parts. Checks the orders that are already in the log. */
itr_status itr_steering_attach(itr_steering *steering, const itr_steered *parts, itr_error *err);

/** Not collective. NULL for NULL. */
itr_steering_log *itr_steering_log_of(const itr_steering *steering);
itr_triggers *itr_steering_triggers(const itr_steering *steering);

/** The run goes on after this snapshot. Says whether that has changed its settings. */
itr_status itr_steering_rewind(itr_steering *steering, int64_t snapshot, bool *changed,
                               itr_error *err);

/** Not collective. Have a listener's status say which host it has, or that it waits for one. */
void itr_steering_show_host(itr_steering *steering);

/** Take a request, if there is one, into the log. If it is `accepted`, the caller obeys what is due
 *  and then calls itr_steering_log_answer. `snapshot` is the last that is done. */
void itr_steering_take(itr_steering *steering, int64_t snapshot, bool *accepted);

/** Not collective. As itr_steering_log_idles, but a paused run first goes on to an ordered frame.
 */
bool itr_steering_idles(const itr_steering *steering, int64_t snapshot);

/** Make the next changes that are due after a snapshot, and give the ITR_DO_ actions that follow
 *  them. More orders may be due after those. */
itr_status itr_steering_obey(itr_steering *steering, int64_t snapshot, unsigned *actions,
                             itr_error *err);

/** Not collective. The settings that repeat the run, which the caller frees. */
itr_settings *itr_steering_replay_settings(const itr_steering *steering);

#endif
