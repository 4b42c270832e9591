/** Steering a live run. A request is a list of orders, which the run obeys together or not at all.
 *  An order is one of the status's actions, or "key=value" for one of its parameters. Requests and
 *  answers are files in live/inbox/, which only the run's owner can enter. */
#ifndef ITR_CONTROL_INBOX_H
#define ITR_CONTROL_INBOX_H

#include "control/status.h"

enum { ITR_LONGEST_REQUEST = 1 << 14 }; /* bytes */

typedef enum { ITR_STEER_PENDING, ITR_STEER_ACCEPTED, ITR_STEER_REFUSED } itr_steer_verdict;

typedef struct {
    itr_steer_verdict verdict;
    int64_t step;  /* if accepted: all ranks obey after this step, which may be yet to come */
    itr_error why; /* if refused */
} itr_steer_answer;

/** Check `orders`, which end with NULL, and leave them for the run. Gives ITR_BAD_USAGE for an
 *  unknown name or a value out of range, and ITR_FAILED if the run is not alive or not ours. Free
 *  the ticket, which is letters, digits and -, with g_free. Does not wait. "stop" also
 *  resumes the other half of an in situ run, if that is paused. */
itr_status itr_steer_send(const char *directory, const char *const *orders, char **ticket,
                          itr_error *err);

/** The answer so far, as often as it is asked for. A request that the run ended without taking is
 *  refused. Does not wait. */
itr_status itr_steer_poll(const char *directory, const char *ticket, itr_steer_answer *answer,
                          itr_error *err);

/** The orders as they are logged, if a run of this status knows them all and their values are in
 *  range. Free them with g_strfreev. */
itr_status itr_steer_check(const itr_run_status *status, const char *const *orders, char ***checked,
                           itr_error *err);

/* The run's side. */

/** Make an empty inbox. */
itr_status itr_inbox_open(const char *directory, itr_error *err);

/** The ticket of the oldest request that has no answer, or NULL. Free it with g_free. */
char *itr_inbox_next(const char *directory);

/** Free the orders with g_strfreev. Fails for a file that is not the owner's. */
itr_status itr_inbox_read(const char *directory, const char *ticket, char ***orders,
                          itr_error *err);

void itr_inbox_answer(const char *directory, const char *ticket, const itr_steer_answer *answer);

#endif
