/** What one folder holds: a result, a host's run or a FLASH run. */
#ifndef ITR_DASHBOARD_RUN_H
#define ITR_DASHBOARD_RUN_H

#include "dashboard/http_request.h"

/** An entry of the list of runs, or NULL if the folder is no run. Opens no HDF5 file. Its members
 *  are in docs/dashboard.md. */
json_t *itr_run_describe(const itr_http_request *http, const char *folder);

/** The paths of a run's own frames in order, and then of its final state. Until a run has replaced
 *  an earlier result, that result's are not among them. Opens no HDF5 file. */
GPtrArray *itr_run_frames(const itr_http_request *http, const char *folder);

/** Mark a run as corrupt, because of this file. */
void itr_run_mark_damaged(json_t *run, const char *file);

#endif
