/** The stage that mesh dumps need before they can be read: tracing, with its progress bar, its
 *  saving and its stopping. */
#ifndef ITR_PIPELINE_RUN_TRACE_H
#define ITR_PIPELINE_RUN_TRACE_H

#include "core/stop.h"
#include "io/input.h"

typedef struct {
    const char *folder; /* for the paths, which all ranks see; NULL for temporary files */
    bool lists_dumps; /* in the folder, so that a run that resumes can tell whether they changed */
    bool resume;
    bool show_progress;
    double save_every_s; /* 0 for only when it is stopped */
    itr_stop stop;
} itr_trace_request;

/** Collective; ranks agree on the outcome. It does nothing for an input that has tracers. *stopped
 *  is set if it fails because it was asked to stop. */
itr_status itr_trace(itr_input *input, const itr_trace_request *request, bool *stopped,
                     itr_error *err);

#endif
