#include "control/signals.h"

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
