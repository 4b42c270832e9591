/** What the host hands to the kernels. */
#ifndef ITR_NEI_GPU_JOBS_H
#define ITR_NEI_GPU_JOBS_H

#include "nei/fast/fast.h"
#include "nei/ion_temperatures.h"

/* A group of threads takes a tile's tracers. */
enum { ITR_GROUP_THREADS = ITR_TILE_TRACERS, ITR_LAUNCH_THREADS = 64 };

/** The method's constants, whose pointers lead to device memory. */
typedef struct {
    itr_layout layout;
    itr_layouts layouts;
    itr_fast fast;
    itr_problem problem;
    itr_ion_table ion_table;
    size_t record_bytes;
} itr_gpu_constants;

/** A tracer's record on the device is its state, and ends with these. */
typedef struct {
    itr_gas gas;
    bool abandoned; /* the method could not finish one of its segments */
} itr_gpu_extras;

static inline itr_gpu_extras *itr_gpu_extras_of(char *record, size_t record_bytes)
{
    return (itr_gpu_extras *)(record + record_bytes) - 1;
}

/** Is followed by the used rows of an itr_tile's arrays, of the first two unless the problem is
 *  `coulomb`. */
typedef struct {
    uint32_t ionizes[ITR_TILE_TRACERS];
    int32_t first_shock[ITR_TILE_TRACERS];
    int32_t rows, padding;
} itr_gpu_tile;

static inline size_t itr_gpu_tile_bytes(const itr_problem *problem, int rows)
{
    return sizeof(itr_gpu_tile) +
           (problem->coulomb ? 5 : 2) * sizeof(float[ITR_TILE_TRACERS]) * rows;
}

/** Consecutive tiles of the same tracers. A batch starts with its jobs, and offsets count from
 *  there. */
typedef struct {
    uint64_t records; /* the device address of the first tracer's */
    uint64_t arrivals_at, tiles_at;
    uint32_t arrivals; /* bit i is set if the batch brings tracer i's record */
    int32_t tracers, tiles;
} itr_gpu_job;

#endif
