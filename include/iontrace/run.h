/** A run: from histories in files or in memory to a result, with all the physics and settings of
 *  `iontrace run`, and the same bits. docs/library.md has the rules for all calls. */
#ifndef IONTRACE_RUN_H
#define IONTRACE_RUN_H

#include <iontrace/configure.h>
#include <iontrace/reducer.h>
#include <iontrace/result.h>
#include <iontrace/summary.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Start from zeros, and set `inputs` or `arrays`. It borrows all that it points to. */
typedef struct {
    const char *const *inputs;    /* paths, and then NULL */
    const itr_array *arrays;      /* named and shaped as the datasets of a histories file */
    const itr_settings *settings; /* from itr_run_settings_create; NULL for the defaults */

    /* The result's directory, which is made if need be. With NULL nothing is written. With neither
     * inputs nor arrays, the run listens there for a simulation. */
    const char *out;
    bool force;          /* replace a result that is already there */
    bool resume;         /* go on from its checkpoint */
    bool follow;         /* wait for more input, until its writer ends */
    double stop_after_s; /* write a checkpoint and fail after so long; 0 for never */
    const char *config;  /* the file that the settings came from, for the dashboard; or NULL */

    bool show_progress; /* on standard error, if that is a terminal */
    /* From now on, SIGTERM makes the process's runs write a checkpoint and fail, and a limit on the
     * size of files is an error like a full disk. */
    bool catch_signals;
    /* Another thread or a signal handler may set this to 1, and the run soon fails. Or NULL. */
    const volatile int *cancel;

    /* Reducers of your own, and then NULL. With NULL itself, those that the settings name are
     * loaded. They get `context` in their setup. */
    const itr_reducer *const *reducers;
    void *context;
} itr_run_request;

static inline bool itr_request_listens(const itr_run_request *request)
{
    return !request->inputs && !request->arrays;
}

/** Every setting of a run, at its default. Free them with itr_settings_free. */
itr_settings *itr_run_settings_create(void);

/** Run in this process, on its threads, without MPI. `report` gets the summary, and *result the
 *  final state, which the caller closes. Either may be NULL. After a failure *result is NULL. */
itr_status itr_run(const itr_run_request *request, itr_report *report, itr_result **result,
                   itr_error *err);

#ifdef __cplusplus
}
#endif
#endif
