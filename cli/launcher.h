/** What a process can learn of mpiexec or srun without starting MPI. */
#ifndef ITR_CLI_LAUNCHER_H
#define ITR_CLI_LAUNCHER_H

#include <stdbool.h>

/** The rank that a launcher gave this process, or -1. */
int itr_launcher_rank(void);

/** Whether the first rank is sure to have been given this very command, so that this process need
 *  not repeat it. When in doubt it is false, since tasks may each have a command of their own. */
bool itr_launcher_repeats_command(void);

#endif
