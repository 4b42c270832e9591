/** One thread's tiles on their way to the GPU. It fills a batch in pinned memory while the ones
 *  before are copied and solved. */
#ifndef ITR_NEI_GPU_BATCHES_H
#define ITR_NEI_GPU_BATCHES_H

#include "nei/gpu/device.h"
#include "nei/gpu/jobs.h"

enum { ITR_BATCHES = 3, ITR_MAX_BLOCK_SNAPSHOTS = 1 << 12 };

typedef struct {
    itr_device *device;
    uint64_t constants; /* on the device */
    size_t bytes;       /* of each batch */
    itr_queue queues[ITR_BATCHES];
    int filling, jobs;
    size_t filled;
    double waited_s;
} itr_batches;

/** Close them even after a failure. */
itr_status itr_batches_open(itr_device *device, int threads, itr_batches *out, itr_error *err);
void itr_batches_close(itr_batches *batches);

/** Begin a job with room to append `bytes`. */
itr_status itr_batches_begin(itr_batches *batches, size_t bytes, itr_error *err);

/** The job last begun, or NULL if it has been sent. */
itr_gpu_job *itr_batches_job(const itr_batches *batches);

/** Room at the end of the batch, whose offset is `filled`. */
void *itr_batches_append(itr_batches *batches, size_t bytes);

itr_status itr_batches_send(itr_batches *batches, itr_error *err);

/** Until all that was sent is solved. */
itr_status itr_batches_wait(itr_batches *batches, itr_error *err);

#endif
