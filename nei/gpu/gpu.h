/** The fast method on a GPU and the cores beside it. Tiles are known by where their states lie, and
 *  a state on the host is out of date from its first tile on the GPU until it is recalled. The
 *  calls are those of solver.h. */
#ifndef ITR_NEI_GPU_GPU_H
#define ITR_NEI_GPU_GPU_H

#include "nei/fast/fast.h"

typedef struct itr_gpu itr_gpu;

/** `host` outlives *out, which is to be freed even after a failure. */
itr_status itr_gpu_create(itr_fast *host, itr_gpu **out, itr_error *err);
void itr_gpu_free(itr_gpu *gpu);

/** The method's part of tracer i's state is at states + i * stride. */
itr_status itr_gpu_open_block(itr_gpu *gpu, char *states, size_t stride, size_t tracers,
                              int snapshots, itr_error *err);

/** The host has just started this state. */
void itr_gpu_replace(itr_gpu *gpu, const void *state);

/** Send a tile to the GPU, or solve it on this thread. */
itr_status itr_gpu_advance(itr_gpu *gpu, int thread, const itr_tile *tile, itr_error *err);
itr_status itr_gpu_close_block(itr_gpu *gpu, itr_error *err);
itr_status itr_gpu_recall(itr_gpu *gpu, bool last, itr_error *err);
itr_solver_work itr_gpu_work(const itr_gpu *gpu);

#endif
