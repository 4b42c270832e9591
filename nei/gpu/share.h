/** Who solves what: which GPU a rank takes, and which of its tiles go there. Only arithmetic. */
#ifndef ITR_NEI_GPU_SHARE_H
#define ITR_NEI_GPU_SHARE_H

#include <stdbool.h>
#include <stddef.h>

enum { ITR_MAX_DEVICES = 64, ITR_ALL_TILES = 1 << 16 };

/** Each of a node's ranks in turn takes the device that is then the least loaded for its speed.
 *  Returns that of `rank`, and sets how many ranks have it. */
int itr_share_device(const double *speed, int devices, int rank, int ranks, int *sharers);

/** The oldest driver that can run a program on a GPU, or 0 if none can. Versions are CUDA's, such
 *  as 12040, and compute capabilities are as in sm_90. `built` lists those that the program has
 *  machine code for, and it has PTX for the last. */
int itr_oldest_driver(int toolkit, const char *built, int capability);

/** A share counts the GPU's tiles among ITR_ALL_TILES. They are spread evenly among the others, so
 *  that both sides have work all through a block. This many come before `tile`. */
static inline size_t itr_share_before(int share, size_t tile)
{
    return tile * share / ITR_ALL_TILES;
}

static inline bool itr_share_has(int share, size_t tile)
{
    return itr_share_before(share, tile + 1) > itr_share_before(share, tile);
}

/** The share, or the largest below it that puts at most `room` of the tiles on the GPU. */
int itr_share_within(int share, size_t tiles, size_t room);

/** In seconds. Those of the cores are means over the threads. */
typedef struct {
    double gpu;     /* with work in flight */
    double cores;   /* on anything but waiting for the GPU */
    double solving; /* the part of that spent on their own tiles */
} itr_timing;

typedef struct {
    int wanted; /* the share */
    int blocks, patience;
    itr_timing sum;
} itr_split;

itr_split itr_split_start(void);

/** Take in the timing of a block that was solved with `share`. True if `wanted` has changed, which
 *  becomes rarer with each change, since the states must then move. */
bool itr_split_review(itr_split *split, int share, itr_timing block);

#endif
