/** From a trial's work to the time, memory and disk of a run on some nodes. */
#ifndef ITR_PIPELINE_PLAN_FORECAST_H
#define ITR_PIPELINE_PLAN_FORECAST_H

#include "pipeline/plan/trial.h"

/** All that a forecast rests on. */
typedef struct {
    itr_trial trial;
    itr_node node;
    itr_disk disk;
    const itr_settings *settings;
} itr_basis;

static inline bool itr_basis_has_gpu(const itr_basis *basis)
{
    return itr_settings_is(basis->settings, "run.device", "gpu") ||
           itr_settings_is(basis->settings, "run.device", "both");
}

enum {
    ITR_FOR_STARTING,
    ITR_FOR_TRACING,
    ITR_FOR_READING,
    ITR_FOR_EXCHANGING,
    ITR_FOR_REDUCING,
    ITR_FOR_WRITING,
    ITR_PURPOSES
};

typedef struct {
    int nodes, ranks_per_node, threads;
    double seconds[ITR_PURPOSES], total_s;
    double stopping_s;                     /* the longest that it takes to stop when told to */
    double node_bytes;                     /* of memory */
    double result_bytes, checkpoint_bytes; /* on disk; the second is 0 if none is due */
    double paths_bytes;                    /* on disk until the run ends */
    bool fits;                             /* in memory, with some to spare */
    bool modelled;                         /* it needs more than this machine has */
} itr_forecast;

/** For the best ranks and threads, or those that run.threads calls for. */
itr_forecast itr_forecast_on(const itr_basis *basis, int nodes);

/** The fewest nodes in whose memory the run fits, or 0 if no number will do. */
int itr_forecast_fewest_nodes(const itr_basis *basis);

/** The most that is on disk at once, when a checkpoint replaces another. */
static inline double itr_forecast_disk_bytes(const itr_forecast *forecast)
{
    return forecast->result_bytes + forecast->paths_bytes + 2 * forecast->checkpoint_bytes;
}

#endif
