/* The fast method on a GPU. A group of 16 threads stands for a vector of 16 lanes: each thread
 * merges one tracer's samples and chooses its steps, and all make each tracer's sweeps together. */
#include <float.h>
#include <iontrace/error.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

/* The method is C, and all that it defines is static. Here that puts it on the device. */
#define static static __device__
#define restrict __restrict__
#define _Alignas alignas
#define __builtin_ctz(bits) (__ffs(bits) - 1)
#define __builtin_popcount __popc
#define itr_fast_rescue abandon
#define LANES 16
#include "nei/gpu/jobs.h"

/* The reference does not run here, so the segment is skipped, and the host is told. */
static itr_status abandon(const itr_fast *fast, itr_history *history, itr_error *err);

#include "nei/fast/control.h"
#include "nei/fast/merge.h"

static itr_status abandon(const itr_fast *fast, itr_history *history, itr_error *)
{
    ((itr_gpu_extras *)history->gas)->abandoned = true;
    itr_history_consume(fast, history, 1, 0);
    return ITR_OK;
}

INLINE size_t own_group()
{
    return ((size_t)blockIdx.x * ITR_LAUNCH_THREADS + threadIdx.x) / LANES;
}

INLINE itr_tracer *tracer_of(const itr_gpu_constants *constants, char *records, int i)
{
    return (itr_tracer *)(records + i * constants->record_bytes);
}

INLINE const itr_gas *gas_of(const itr_gpu_constants *constants, char *records, int i)
{
    return &itr_gpu_extras_of(records + i * constants->record_bytes, constants->record_bytes)->gas;
}

INLINE void open_own_history(const itr_gpu_constants *constants, char *records,
                             itr_history *history)
{
    itr_history_open(history, tracer_of(constants, records, own_lane()),
                     gas_of(constants, records, own_lane()));
}

/** Take the steps that are due for a tile's records. `history` is this thread's. */
static __attribute__((noinline)) void step_together(const itr_gpu_constants *constants,
                                                    char *records, itr_history *history,
                                                    bool finishing)
{
    const itr_fast *fast = &constants->fast;
    stepper s;
    open_stepper(&s, fast, finishing, NULL);
    s.history[0] = history;
    lane_set due = lanes_where(-(int)needs_lane(&s, history));
    wait_for_lanes();
    FOR_LANES (lane, due)
        seat(&s, lane, tracer_of(constants, records, lane), gas_of(constants, records, lane));
    for (begin_steps(&s, due); s.busy;)
        begin_steps(&s, try_steps(&s));
    itr_history_pack(fast, history);
}

INLINE void unpack_arrivals(const itr_gpu_job *job, const char *batch, size_t record_bytes)
{
    const char *from = batch + job->arrivals_at;
    for (unsigned left = job->arrivals; left; left &= left - 1, from += record_bytes) {
        char *to = (char *)job->records + __builtin_ctz(left) * record_bytes;
        for (size_t at = 8 * own_lane(); at < record_bytes; at += 8 * LANES)
            *(uint64_t *)(to + at) = *(const uint64_t *)(from + at);
    }
    wait_for_lanes();
}

extern "C" __global__ void __launch_bounds__(ITR_LAUNCH_THREADS)
    itr_advance(const itr_gpu_constants *constants, const char *batch, int count)
{
    if (own_group() >= (size_t)count)
        return;
    const itr_gpu_job &job = ((const itr_gpu_job *)batch)[own_group()];
    unpack_arrivals(&job, batch, constants->record_bytes);
    itr_history history;
    open_own_history(constants, (char *)job.records, &history);
    const char *next = batch + job.tiles_at;
    for (int left = job.tiles; left > 0; left--) {
        const itr_gpu_tile *tile = (const itr_gpu_tile *)next;
        auto array = (const float(*)[ITR_TILE_TRACERS])(tile + 1);
        int n = tile->rows;
        const tile_rows rows = {n,         tile->ionizes, tile->first_shock, array,
                                array + n, array + 2 * n, array + 3 * n,     array + 4 * n};
        if (constants->problem.coulomb)
            merge_rows(&constants->fast, &rows, 0, job.tracers, &history, true);
        else
            merge_rows(&constants->fast, &rows, 0, job.tracers, &history, false);
        next += itr_gpu_tile_bytes(&constants->problem, n);
        if (left == 1 || lanes_where(-(history.end + ITR_TILE_ROWS > ITR_HISTORY_ROOM)))
            step_together(constants, (char *)job.records, &history, false);
    }
}

/** Solve all that is pending in `count` tiles, so that the host has no steps to take when it reads
 *  the states. */
extern "C" __global__ void __launch_bounds__(ITR_LAUNCH_THREADS)
    itr_finish(const itr_gpu_constants *constants, char *records, int count)
{
    if (own_group() >= (size_t)count)
        return;
    records += own_group() * LANES * constants->record_bytes;
    itr_history history;
    open_own_history(constants, records, &history);
    itr_history_close(&constants->fast, &history);
    step_together(constants, records, &history, true);
}
