#include "pipeline/plan/forecast.h"

#include "mapper/scatter.h"
#include "mapper/schedule.h"

#include <math.h>

/* What a trial on one core cannot measure. docs/plan.md lists those of a cluster. */
#define LAUNCH_S 0.05 /* for each doubling of the ranks */
#define MESSAGE_S 2e-6
#define NETWORK_BYTES_PER_S 5e9
#define COPY_BYTES_PER_S 3e9
#define WAITING 0.05     /* a core's share of time that is lost to the others */
#define MPI_BYTES 14e6   /* of a rank that is not alone */
#define BUFFER_BYTES 8e6 /* of a rank, for stripes of output and the like */
#define THREAD_BYTES 1e6
#define TRACER_BYTES 24 /* in the tag index, and to sort a result's rows */

#define USABLE_MEMORY 0.8 /* the rest is for the system, and for load balancing */
#define WORTHWHILE 0.97   /* more cores or ranks must save the rest of the time */

enum { TRACERS_PER_THREAD = 16, INDEX_BYTES = 16 * ITR_BUCKETS };

static double ranks_of(const itr_forecast *run)
{
    return (double)run->nodes * run->ranks_per_node;
}

/* Of the tracers, on the rank with the most: it has whole buckets, which are filled by chance. */
static double largest_share(const itr_trial *trial, double ranks)
{
    double share = ceil(ITR_BUCKETS / ranks) / ITR_BUCKETS;
    return fmin(share + sqrt(2 * log(ranks) * share / trial->tracers), 1);
}

static double row_in_round_bytes(const itr_trial *trial)
{
    return sizeof(int64_t) + trial->sample_bytes;
}

static double round_snapshots(const itr_trial *trial, double ranks)
{
    double fitting =
        floor((double)itr_round_rows((size_t)trial->sample_bytes, (int)ranks) / trial->tracers);
    return CLAMP(fitting, 1, trial->block_snapshots);
}

static void forecast_memory(const itr_basis *basis, itr_forecast *run)
{
    const itr_trial *trial = &basis->trial;
    double ranks = ranks_of(run);
    double tracers = trial->tracers * largest_share(trial, ranks);
    double round_bytes =
        tracers *
        (trial->parcel_bytes + (round_snapshots(trial, ranks) - 1) * trial->sample_bytes) *
        (2 - 1 / ranks); /* sent, and received from others */
    if (trial->reads_in_parts && round_snapshots(trial, ranks) == 1)
        round_bytes = fmin(round_bytes, ITR_ROUND_BYTES);
    double tracer_bytes =
        trial->kept_bytes + TRACER_BYTES + (trial->block_snapshots - 1) * trial->sample_bytes;
    double rank_bytes = trial->rank_bytes + (ranks > 1 ? MPI_BYTES : 0) +
                        fmin(BUFFER_BYTES, 2 * trial->tracers * trial->row_bytes) +
                        run->threads * THREAD_BYTES + trial->input_bytes / ranks +
                        tracers * tracer_bytes + round_bytes;
    rank_bytes = fmax(rank_bytes, trial->rank_bytes + trial->tracing.rank_bytes +
                                      trial->tracing.memory_bytes / ranks);
    run->node_bytes = run->ranks_per_node * rank_bytes;
    run->fits = run->node_bytes <= USABLE_MEMORY * basis->node.memory_bytes;
}

/* Of an exchange among all ranks, in so many rounds. */
static double exchanging_s(const itr_forecast *run, double bytes, double rounds)
{
    double ranks = ranks_of(run), nodes = run->nodes;
    return bytes / ranks * (1 - 1 / ranks) / COPY_BYTES_PER_S +
           bytes / nodes * (1 - 1 / nodes) / NETWORK_BYTES_PER_S + rounds * (ranks - 1) * MESSAGE_S;
}

/* Ranks share the work, and nodes the waiting. */
static double sharing_s(const itr_forecast *run, itr_cost cost)
{
    return cost.cpu_s / ranks_of(run) + cost.wait_s / run->nodes;
}

static double writing_file_s(const itr_basis *basis, const itr_forecast *run, double bytes)
{
    return itr_cost_total(basis->disk.file) +
           bytes * (sharing_s(run, basis->disk.byte) + 1 / COPY_BYTES_PER_S / ranks_of(run));
}

static void forecast_time(const itr_basis *basis, itr_forecast *run)
{
    const itr_trial *trial = &basis->trial;
    double ranks = ranks_of(run), files = trial->frames + 1;
    double share = largest_share(trial, ranks) * (ranks * run->threads > 1 ? 1 + WAITING : 1);
    double threads = fmin(run->threads, ceil(trial->tracers / ranks / TRACERS_PER_THREAD));
    double file_bytes = trial->head_bytes + trial->tracers * trial->row_bytes;
    double *seconds = run->seconds;
    seconds[ITR_FOR_STARTING] = trial->starting_s + LAUNCH_S * log2(ranks);
    seconds[ITR_FOR_TRACING] = trial->tracing.opening_s + trial->tracing.moving_s * share / threads;
    run->paths_bytes = trial->tracing.disk_bytes;
    seconds[ITR_FOR_READING] = sharing_s(run, trial->work.reading);
    seconds[ITR_FOR_EXCHANGING] = trial->work.placing_s * share +
                                  exchanging_s(run, trial->samples * row_in_round_bytes(trial),
                                               trial->snapshots / round_snapshots(trial, ranks));
    seconds[ITR_FOR_REDUCING] = trial->work.reducing_s * share / threads;
    seconds[ITR_FOR_WRITING] =
        trial->emitting_s * share / threads +
        files * (exchanging_s(run, file_bytes, 1) + writing_file_s(basis, run, file_bytes));
    for (int purpose = 0; purpose < ITR_PURPOSES; purpose++)
        run->total_s += seconds[purpose];

    double checkpoint_bytes = trial->tracers * trial->kept_bytes + INDEX_BYTES;
    double checkpoint_s = writing_file_s(basis, run, checkpoint_bytes);
    run->stopping_s = 2 * run->total_s * trial->block_snapshots / trial->snapshots +
                      seconds[ITR_FOR_WRITING] / files + checkpoint_s;
    run->result_bytes = files * file_bytes;
    double period_s = itr_settings_number(basis->settings, "checkpoint.seconds");
    if (period_s == 0 || run->total_s < period_s)
        return;
    double checkpoints =
        fmin(floor(run->total_s / period_s) + 1, ceil(trial->snapshots / trial->block_snapshots));
    run->checkpoint_bytes = checkpoint_bytes;
    seconds[ITR_FOR_WRITING] += checkpoints * checkpoint_s;
    run->total_s += checkpoints * checkpoint_s;
}

static bool is_better(const itr_forecast *run, const itr_forecast *best)
{
    if (!run->fits || !best->fits)
        return run->node_bytes < best->node_bytes;
    return run->total_s < WORTHWHILE * best->total_s;
}

itr_forecast itr_forecast_on(const itr_basis *basis, int nodes)
{
    const int cores = basis->node.cores;
    const int given = (int)itr_settings_integer(basis->settings, "run.threads");
    itr_forecast best = {.node_bytes = INFINITY};
    for (int ranks = 1; ranks <= cores; ranks++) {
        if (ranks > 1 && (given ? ranks * given > cores : cores % ranks != 0))
            continue;
        itr_forecast run = {nodes, ranks, .threads = given ? given : cores / ranks};
        forecast_memory(basis, &run);
        forecast_time(basis, &run);
        if (is_better(&run, &best))
            best = run;
    }
    itr_node here = itr_this_node();
    best.modelled = nodes > 1 || best.ranks_per_node * best.threads > here.cores ||
                    best.node_bytes > here.memory_bytes;
    return best;
}

int itr_forecast_fewest_nodes(const itr_basis *basis)
{
    for (int nodes = 1; nodes <= ITR_BUCKETS; nodes++)
        if (itr_forecast_on(basis, nodes).fits)
            return nodes;
    return 0;
}
