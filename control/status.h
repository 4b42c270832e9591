/** What a run says of itself, in live/status.ini: a run of the reducers, or a host. */
#ifndef ITR_CONTROL_STATUS_H
#define ITR_CONTROL_STATUS_H

#include "control/folder.h"
#include "core/stages.h"

#include <iontrace/settings.h>

/** The first three are alive. No run writes ITR_RUN_DIED: the reader concludes it. */
typedef enum {
    ITR_RUN_WAITING, /* for its input, or for the other half of an in situ run */
    ITR_RUN_RUNNING,
    ITR_RUN_PAUSED,
    ITR_RUN_FINISHED,
    ITR_RUN_STOPPED, /* early and in good order, so that it can go on */
    ITR_RUN_FAILED,
    ITR_RUN_DIED,
    ITR_RUN_STATES
} itr_run_state;

/** "waiting", "running", ... */
extern const char *const itr_run_state_names[ITR_RUN_STATES];

/** A live run rewrites its status at least this often, and counts as dead after this silence. */
enum { ITR_HEARTBEAT_S = 10, ITR_SILENCE_S = 120 };

/** Something that can be steered. A key such as "trigger.*.when" stands for any name at the star.
 *  Only the setting's unit and option can be NULL. */
typedef struct {
    itr_setting setting; /* its fallback is the value with which the run started */
    const char *module, *purpose, *value;
} itr_steerable;

/** Text is never NULL, and a number that is not known is NaN. A step is a host's own, or else a
 *  snapshot. */
typedef struct {
    itr_run_state state;
    const char *kind;      /* "run", "listen" or "host" */
    const char *message;   /* why it waits or has failed, or what its owner should know */
    const char *directory; /* where it ran, which a copy tells from its own place; or "" */
    const char *machine;
    int64_t process, ranks;
    double started, updated; /* s since 1970 */

    int64_t step;        /* the last that is done, or -1 */
    double time;         /* s, of that step */
    double time_step;    /* s, the mean since the step before that was noted */
    double progress;     /* from 0 to 1 */
    double seconds_left; /* of wall time */

    double seconds[ITR_STAGES]; /* the first rank's wall time so far; a host books none */

    int64_t restart_step;     /* after which it went on from a checkpoint, or -1 */
    const char *derived_from; /* the directory of the run whose settings it took, or "" */
    const char *listener;     /* of an in situ host: its result directory */
    const char *host;         /* of a listener: its host's plugin.out, once one has come */
    int64_t provisional;      /* 1 while any result in the directory is still an earlier run's */
    GPtrArray *inputs;        /* absolute paths */

    GPtrArray *settings; /* all of them as they are now, each "section.key=value" */
    GArray *parameters;  /* of itr_steerable */
    GPtrArray *actions;  /* the words that it obeys: "pause", "frame", ... */
    GPtrArray *notes;    /* what has come of them, each as "trigger.hot=It fired at ..." */

    bool partner_paused; /* the other half of an in situ run; only readers know this */

    GStringChunk *texts; /* owns all the text */
} itr_run_status;

/** That of this process, which is running and has done nothing. */
itr_run_status *itr_run_status_create(const char *kind);
void itr_run_status_free(itr_run_status *status);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_run_status, itr_run_status_free)

/** A copy of `text`, or "" for NULL, that lives as long as the status. */
char *itr_run_status_keep(itr_run_status *status, const char *text);

/** Add a copy of a parameter. */
void itr_run_status_declare(itr_run_status *status, const itr_steerable *parameter);

/** Replace the list of settings. */
void itr_run_status_list_settings(itr_run_status *status, const itr_settings *settings);

/** The file's text. Free it with g_free. */
char *itr_run_status_to_ini(const itr_run_status *status);

/** Whether a directory has a status file, sound or not. */
bool itr_run_status_exists(const char *directory);

/** Fails if the file is absent or corrupt. A run that cannot go on because its partner is paused or
 *  silent is given as waiting. */
itr_status itr_run_status_read(const char *directory, itr_run_status **out, itr_error *err);

static inline bool itr_run_is_alive(const itr_run_status *status)
{
    return status->state <= ITR_RUN_PAUSED;
}

static inline bool itr_run_is_host(const itr_run_status *status)
{
    return g_str_equal(status->kind, "host");
}

/** The directory of the other half of an in situ run, or "". */
static inline const char *itr_run_partner(const itr_run_status *status)
{
    return itr_run_is_host(status) ? status->listener : status->host;
}

static inline const char *itr_run_step_word(const itr_run_status *status)
{
    return itr_run_is_host(status) ? "step" : "snapshot";
}

#endif
