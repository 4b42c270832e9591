/** What ends a run early: a signal, the clock, or the program that started it. */
#ifndef ITR_CORE_STOP_H
#define ITR_CORE_STOP_H

#include "core/team.h"

#include <glib.h>
#include <stdbool.h>

static inline double itr_clock_s(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

/** From now on note a signal, in place of its usual action. */
void itr_signal_catch(int number);

/** Whether it has come to this rank since the last call. */
bool itr_signal_take(int number);

typedef struct {
    const volatile int *cancel; /* the caller's flag, or NULL */
    double at_s;                /* by itr_clock_s, or 0 for never */
} itr_stop;

typedef enum { ITR_NO_STOP, ITR_BY_SIGTERM, ITR_BY_CALLER, ITR_BY_CLOCK, ITR_STOPS } itr_stop_cause;

/** As in "stopped by SIGTERM". */
extern const char *const itr_stop_names[ITR_STOPS];

/** Why this rank should stop. A signal is told only once. */
itr_stop_cause itr_stop_look(itr_stop stop);

/** Collective: fail if any rank should stop, while `path` still waits for what is `awaited`. */
itr_status itr_stop_waiting(itr_stop stop, itr_team team, const char *path, const char *awaited,
                            itr_error *err);

#endif
