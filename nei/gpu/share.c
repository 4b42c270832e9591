#include "nei/gpu/share.h"

#include <math.h>
#include <stdlib.h>

/* Each side keeps enough for its speed to be measured. The cores start with no more than that, as
 * a large GPU may be tens of times faster. */
static const double LEAST_SHARE = 1. / 128;
static const double LEAST_GAIN = 0.05;

int itr_share_device(const double *speed, int devices, int rank, int ranks, int *sharers)
{
    int load[ITR_MAX_DEVICES] = {0}, own = 0;
    for (int r = 0; r < ranks; r++) {
        int best = 0;
        for (int d = 1; d < devices; d++)
            if ((load[d] + 1) * speed[best] < (load[best] + 1) * speed[d])
                best = d;
        load[best]++;
        own = r == rank ? best : own;
    }
    *sharers = load[own];
    return own;
}

/* Machine code runs on later GPUs of its own generation, with any driver of the toolkit's major
 * version. PTX is compiled by the driver, which must then be as new as the toolkit. */
int itr_oldest_driver(int toolkit, const char *built, int capability)
{
    long last = 0;
    for (char *end; *built; built = end + (*end != '\0')) {
        long each = strtol(built, &end, 10);
        if (each / 10 == capability / 10 && each <= capability)
            return toolkit / 1000 * 1000;
        last = each > 0 ? each : last;
    }
    return capability >= last ? toolkit : 0;
}

int itr_share_within(int share, size_t tiles, size_t room)
{
    return itr_share_before(share, tiles) <= room ? share : (int)(room * ITR_ALL_TILES / tiles);
}

itr_split itr_split_start(void)
{
    return (itr_split){.wanted = (int)((1 - LEAST_SHARE) * ITR_ALL_TILES), .patience = 1};
}

bool itr_split_review(itr_split *split, int share, itr_timing block)
{
    if (split->blocks++ == 0) /* it also carried the states over */
        return false;
    itr_timing sum = {split->sum.gpu + block.gpu, split->sum.cores + block.cores,
                      split->sum.solving + block.solving};
    split->sum = sum;
    if (split->blocks <= split->patience || sum.gpu <= 0 || sum.solving <= 0)
        return false;

    /* The seconds that each side would need for all tiles give the share at which both end. */
    double now = (double)share / ITR_ALL_TILES;
    double all_on_gpu = sum.gpu / now, all_on_cores = sum.solving / (1 - now);
    double best = now + (sum.cores - sum.gpu) / (all_on_gpu + all_on_cores);
    best = fmin(fmax(best, LEAST_SHARE), 1 - LEAST_SHARE);
    double foreseen = fmax(best * all_on_gpu, sum.cores - (best - now) * all_on_cores);
    bool gpu_is_full = share < split->wanted && best > now;
    bool pays = foreseen < (1 - LEAST_GAIN) * fmax(sum.gpu, sum.cores) && !gpu_is_full;
    *split = (itr_split){.wanted = pays ? (int)(best * ITR_ALL_TILES) : split->wanted,
                         .blocks = !pays,
                         .patience = split->patience << pays};
    return pays;
}
