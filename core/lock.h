/** Keeps a second run out of a directory, also across the nodes of a cluster. */
#ifndef ITR_CORE_LOCK_H
#define ITR_CORE_LOCK_H

#include <iontrace/error.h>

typedef struct itr_lock itr_lock;

/** Make the directory if need be, and lock it. If a run on another node was killed there, this
 *  takes some seconds. On failure *out is NULL. */
itr_status itr_lock_take(const char *directory, itr_lock **out, itr_error *err);

/** Leaves no file behind. Accepts NULL. */
void itr_lock_release(itr_lock *lock);

#endif
