/** The part of steering that hosts and reducers share. The first rank takes requests from the
 *  inbox, and all ranks hold the same log. Nothing is obeyed but from the log, which is why a
 *  replay does the same as the run did. Calls are collective unless they say otherwise, and ranks
 *  agree on their outcomes. */
#ifndef ITR_CONTROL_STEERING_LOG_H
#define ITR_CONTROL_STEERING_LOG_H

#include "control/log_file.h"
#include "control/status_writer.h"
#include "core/team.h"

/** In the log, an action that was passed on to the host, which logs it too. */
#define ITR_PASSED_ON "host:"

typedef struct itr_steering_log itr_steering_log;

typedef struct {
    const char *directory;
    const char *replay; /* a log to obey, or "" */
    bool goes_on;       /* from a checkpoint of the run whose files are there */
} itr_steering_log_setup;

/** Takes the status, even if it fails. The files of an earlier run, or only its status if this one
 *  goes on, are set aside until itr_steering_log_take_over. */
itr_status itr_steering_log_open(itr_team team, const itr_steering_log_setup *setup,
                                 itr_run_status *status, itr_steering_log **out, itr_error *err);

/** Not collective. The run has replaced the earlier one for good. */
void itr_steering_log_take_over(itr_steering_log *steering_log);

/** Not collective. Leaves the run's last state, and `message` unless it is NULL. But a run that has
 *  failed before it took over leaves no files, and those of the earlier run come back; unless it
 *  was waiting with a message, for then it has been left alone, and nobody may be there to read its
 *  error. */
void itr_steering_log_close(itr_steering_log *steering_log, itr_run_state state,
                            const char *message);

/** NULL but on the first rank. */
itr_status_writer *itr_steering_log_writer(const itr_steering_log *steering_log);

/** Every rank has one; see itr_status_writer_lock. */
itr_run_status *itr_steering_log_status(const itr_steering_log *steering_log);

/** Not collective. Changes the status. */
void itr_steering_log_set_state(itr_steering_log *steering_log, itr_run_state state);

/** Not collective. Changes the status's message. */
void itr_steering_log_say(itr_steering_log *steering_log, const char *message);

/** The run goes on after `step`. Its later curves are dropped, and with `undo` its later orders. A
 *  parameter that was steered keeps its value, unless the run was restarted with another setting
 *  for it than before. */
itr_status itr_steering_log_rewind(itr_steering_log *steering_log, int64_t step, bool undo,
                                   itr_error *err);

/** Not collective. The whole log, with the orders that are still to come. */
const GArray *itr_steering_log_entries(const itr_steering_log *steering_log);

/** Not collective. How many of its entries are not to come. */
guint itr_steering_log_obeyed(const itr_steering_log *steering_log);

/** Not collective. The step of the first order that is still to come, or INT64_MAX. */
int64_t itr_steering_log_next_step(const itr_steering_log *steering_log);

/** Not collective. The next order that is due after `step`, once; or NULL. */
const char *itr_steering_log_due(itr_steering_log *steering_log, int64_t step);

/** The orders of the next request that passes itr_steer_check, or NULL. Free them with g_strfreev.
 *  The request is then to be answered. */
char **itr_steering_log_take(itr_steering_log *steering_log);

/** Log the orders, changes first, each to be obeyed after its step. "pause" and "resume" act at
 *  once. */
itr_status itr_steering_log_accept(itr_steering_log *steering_log, char *const *orders,
                                   const int64_t *steps, itr_error *err);

/** Not collective. Confirm the request, or refuse it if `why` is not NULL. */
void itr_steering_log_answer(itr_steering_log *steering_log, const char *why);

/** Not collective. Whether the run is paused; if so, after a short sleep. */
bool itr_steering_log_idles(const itr_steering_log *steering_log);

#endif
