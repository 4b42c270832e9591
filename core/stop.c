#include "core/stop.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_bool noted[NSIG];

static void note(int number)
{
    noted[number] = true;
}

void itr_signal_catch(int number)
{
    sigaction(number, &(struct sigaction){.sa_handler = note, .sa_flags = SA_RESTART}, NULL);
}

bool itr_signal_take(int number)
{
    return atomic_exchange(&noted[number], false);
}

const char *const itr_stop_names[ITR_STOPS] = {NULL, "SIGTERM", "the caller", "--stop-after"};

itr_stop_cause itr_stop_look(itr_stop stop)
{
    if (itr_signal_take(SIGTERM))
        return ITR_BY_SIGTERM;
    if (stop.cancel && *stop.cancel)
        return ITR_BY_CALLER;
    return stop.at_s > 0 && itr_clock_s() >= stop.at_s ? ITR_BY_CLOCK : ITR_NO_STOP;
}

itr_status itr_stop_waiting(itr_stop stop, itr_team team, const char *path, const char *awaited,
                            itr_error *err)
{
    int cause = itr_stop_look(stop);
    itr_team_reduce(team, &cause, 1, MPI_INT, MPI_MAX);
    return cause ? itr_fail(err, "%s: stopped by %s before %s came", path, itr_stop_names[cause],
                            awaited)
                 : ITR_OK;
}
