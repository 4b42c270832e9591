/** Signals, noted for the main loop to act on between blocks. */
#ifndef ITR_CONTROL_SIGNALS_H
#define ITR_CONTROL_SIGNALS_H

#include <stdbool.h>

/** From now on note a signal, in place of its usual action. */
void itr_signal_catch(int number);

/** Whether it has come to this rank since the last call. */
bool itr_signal_take(int number);

#endif
