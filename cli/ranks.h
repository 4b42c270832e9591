/** The program's life under MPI. Only commands that use ranks start it, and only under a launcher;
 * main ends it. */
#ifndef ITR_CLI_RANKS_H
#define ITR_CLI_RANKS_H

#include "cli/options.h"
#include "core/team.h"

#include <stdbool.h>

/** Start MPI if there is a launcher, for the calling thread alone, and parse the command line on
 * each rank. They agree on the outcome, since a config file may be readable on some nodes only. The
 * team is the ranks that were given the same job. */
itr_status itr_ranks_start(const itr_usage *usage, int argc, char **argv, itr_team *team,
                           itr_arguments *arguments, itr_error *err);

/** The same, with the settings and the users' reducers of a run added to the usage. */
itr_status itr_ranks_start_run(itr_usage usage, int argc, char **argv, itr_team *team,
                               itr_arguments *arguments, itr_error *err);

/** Parse the command line without MPI. The arguments count as answered if a launcher has given
 *  the first rank the same. */
itr_status itr_ranks_start_alone(const itr_usage *usage, int argc, char **argv,
                                 itr_arguments *arguments, itr_error *err);

/** End MPI if it was started. */
void itr_ranks_finish(void);

/** Whether this process prints: it is the first rank of its job, or has not started MPI. */
bool itr_ranks_prints(void);

#endif
