/** The checks of what a program asks of a run. */
#ifndef ITR_PIPELINE_RUN_REQUEST_H
#define ITR_PIPELINE_RUN_REQUEST_H

#include "core/team.h"

#include <iontrace/run.h>

/** Refuse a request whose parts contradict each other, or that asks for files without a directory
 *  for them. `reducers` are all those of the run, and then NULL. */
itr_status itr_request_check(const itr_run_request *request, const itr_reducer *const *reducers,
                             itr_team team, itr_error *err);

#endif
