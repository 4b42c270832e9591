/** Each request is answered by a process of its own. So a damaged file that crashes HDF5 costs one
 *  answer, and neither HDF5 nor PLplot ever sees two threads. */
#ifndef ITR_DASHBOARD_WORKERS_H
#define ITR_DASHBOARD_WORKERS_H

#include "dashboard/answers.h"

/** The hidden argument of `iontrace serve` that makes it a worker. Its folder follows. */
#define ITR_WORKER_FLAG "--answer-in"

typedef struct {
    unsigned code; /* HTTP's */
    char *json;    /* free it with g_free */
} itr_reply;

itr_reply itr_refusal(unsigned code, const char *why);

typedef struct itr_workers itr_workers;

itr_workers *itr_workers_create(void);
void itr_workers_free(itr_workers *workers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_workers, itr_workers_free)

/** Wait for the answer, or recall it. Any thread may call this. */
itr_reply itr_workers_ask(itr_workers *workers, const itr_route *route, json_t *http);

/** End the workers, and start no more. */
void itr_workers_stop(itr_workers *workers);

/** Be a worker: answer the request that lies in `folder`. */
itr_status itr_worker_main(const char *folder);

#endif
