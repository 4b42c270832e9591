/** A whole run: from histories on disk or a stream, through the reducers, to a result directory. */
#ifndef ITR_PIPELINE_RUN_RUN_H
#define ITR_PIPELINE_RUN_RUN_H

#include "core/team.h"
#include "pipeline/loop/request.h"

/** Every table of settings that a run reads, then NULL. The caller frees the list with g_free. */
const itr_setting **itr_run_settings(void);

/** Collective; ranks agree on the outcome. Writes the frames, final.h5, config.ini and
 *  summary.json, and leaves showing `report` to the caller. Only the calling thread uses MPI, so
 *  MPI_THREAD_FUNNELED is enough. */
itr_status itr_run(const itr_run_request *request, itr_team team, itr_report *report,
                   itr_error *err);

/** The inputs of the run that wrote a config.ini. The caller frees them with g_strfreev. */
itr_status itr_run_inputs(const char *config, char ***inputs, itr_error *err);

#endif
