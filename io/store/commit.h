/** Flushes a draft to the disk and gives it its name, as itr_file_commit does, but on a thread, so
 *  that a host computes while the disk works. */
#ifndef ITR_IO_STORE_COMMIT_H
#define ITR_IO_STORE_COMMIT_H

#include <iontrace/error.h>

typedef struct itr_commit itr_commit;

itr_commit *itr_commit_start(const char *path);

/** Wait for it, free it, and set it to NULL, which it may already be. A draft that has failed is
 *  removed. */
itr_status itr_commit_finish(itr_commit **commit, itr_error *err);

#endif
