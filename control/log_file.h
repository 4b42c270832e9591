/** What was done to a run, in live/steering.log, from which the run can be repeated. */
#ifndef ITR_CONTROL_LOG_FILE_H
#define ITR_CONTROL_LOG_FILE_H

#include "control/folder.h"

#include <string.h>

typedef struct {
    int64_t step;  /* it was obeyed after this step or snapshot */
    char *date;    /* ISO 8601 */
    char *order;   /* "hydro.cfl=0.2" or "pause" */
    char *initial; /* of a change: the value with which the run had started or restarted */
} itr_log_entry;

/** Whether an order is "key=value", and not an action. */
static inline bool itr_order_is_change(const char *order)
{
    return strchr(order, '=') != NULL;
}

/** An empty list of itr_log_entry, which owns their text. */
GArray *itr_log_create(void);

/** Add an entry of this moment, after all that are not of later steps. */
void itr_log_add(GArray *log, int64_t step, const char *order, const char *initial);

/** The same with an entry's own date. */
void itr_log_copy(GArray *log, const itr_log_entry *entry);

/** A run's log, which is empty if it was never steered. */
itr_status itr_log_read(const char *directory, GArray **log, itr_error *err);

/** The same, for a run that will obey it: fails if the file is another user's. */
itr_status itr_log_read_own(const char *directory, GArray **log, itr_error *err);

/** The same from a file that a user names. */
itr_status itr_log_load(const char *path, GArray **log, itr_error *err);

/** Replace a run's log, and flush it to disk. Only its owner can write to it. */
itr_status itr_log_write(const char *directory, const GArray *entries, itr_error *err);

#endif
