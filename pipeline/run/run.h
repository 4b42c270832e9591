/** What the commands need of a run, beyond <iontrace/run.h>. */
#ifndef ITR_PIPELINE_RUN_RUN_H
#define ITR_PIPELINE_RUN_RUN_H

#include "core/team.h"

#include <iontrace/run.h>

/** Every table of settings that a run reads, then NULL. The caller frees the list with g_free. */
const itr_setting **itr_run_settings(void);

/** Run `reducer` in place of those that the settings name, on the CPU and without MPI. The request
 *  has no `out`, and nothing is written. */
itr_status itr_run_reducer(const itr_run_request *request, const itr_reducer *reducer,
                           itr_error *err);

/** The inputs of the run that wrote a config.ini. The caller frees them with g_strfreev. */
itr_status itr_run_inputs(const char *config, char ***inputs, itr_error *err);

#endif
