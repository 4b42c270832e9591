/** The thread of a run's first rank that keeps its status and curves on disk and watches its inbox,
 *  so that the run waits for no file system, and shows signs of life during a long step. It calls
 *  no MPI. A file that cannot be written is tried again, and never fails the run. Every call but
 *  the first accepts NULL. */
#ifndef ITR_CONTROL_STATUS_WRITER_H
#define ITR_CONTROL_STATUS_WRITER_H

#include "control/curves.h"
#include "control/status.h"

typedef struct itr_status_writer itr_status_writer;

/** Borrows the status, which is then changed only between `lock` and `unlock`. Gives NULL, after a
 *  warning, if the folder cannot be made. */
itr_status_writer *itr_status_writer_start(const char *directory, itr_run_status *status);

/** Writes what is left. */
void itr_status_writer_free(itr_status_writer *writer);

void itr_status_writer_lock(itr_status_writer *writer);
void itr_status_writer_unlock(itr_status_writer *writer);

/** Write the status and the curves now. */
void itr_status_writer_flush(itr_status_writer *writer);

/** Note the last step that is done. The time left follows from the pace of `progress`. */
void itr_status_writer_advance(itr_status_writer *writer, int64_t step, double time_s,
                               double progress);

void itr_status_writer_book(itr_status_writer *writer, const double seconds[ITR_STAGES]);

/** Replace the status's notes by a list that ends with NULL. */
void itr_status_writer_note(itr_status_writer *writer, char *const *notes);

void itr_status_writer_plot(itr_status_writer *writer, const char *name, itr_curve_point point);

/** Whether a request has been seen, which may since have been answered. */
bool itr_status_writer_has_mail(const itr_status_writer *writer);

/** itr_inbox_next. */
char *itr_status_writer_take_mail(itr_status_writer *writer);

#endif
