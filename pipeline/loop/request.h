/** What a run is asked to do. */
#ifndef ITR_PIPELINE_LOOP_REQUEST_H
#define ITR_PIPELINE_LOOP_REQUEST_H

#include <iontrace/reducer.h>

typedef struct {
    const char *const *inputs; /* ends with NULL; NULL itself to listen for a simulation */
    const char *out;           /* the result directory, which is made if need be */
    bool force;                /* replace a result that is already there */
    bool resume;               /* go on from its checkpoint */
    bool follow;               /* wait for more input, until its writer ends */
    bool quiet;                /* show no progress bar */
    double stop_after_s;       /* checkpoint and fail after so long; 0 for never */
    const itr_settings *settings;
    const char *config;               /* the file that they came from, or NULL */
    const itr_reducer *const *loaded; /* users' reducers and then NULL, or NULL itself */
    /* If set, the run's only reducer. It gets `context` in its setup, and nothing is written. */
    const itr_reducer *in_memory_reducer;
    void *context;
} itr_run_request;

#endif
