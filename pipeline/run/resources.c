#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for sched_getaffinity */
#include "pipeline/run/resources.h"

#include <glib.h>
#include <omp.h>
#include <sched.h>

enum { MAX_THREADS = 1024 };

const itr_setting itr_resources_settings[] = {
    {.key = "run.threads",
     .type = ITR_INTEGER,
     .fallback = "0",
     .most = MAX_THREADS,
     .option = "threads",
     .help = "Threads of each rank. 0 takes OMP_NUM_THREADS, or else shares a node's cores among "
             "its ranks."},
    {.key = "run.device",
     .type = ITR_CHOICE,
     .fallback = "auto",
     .choices = "auto|cpu|gpu|both",
     .option = "device",
     .help = "Where to solve. auto is the CPU; with gpu the cores take what its memory cannot, and "
             "with both a share by speed."},
    {0},
};

/* The cores that a node's ranks may run on, divided among them. Collective. */
static int share_of_node(itr_team team, itr_placement *placement)
{
    if (team.size == 1)
        return omp_get_num_procs();
    cpu_set_t cores;
    CPU_ZERO(&cores);
    sched_getaffinity(0, sizeof cores, &cores);
    MPI_Comm comm;
    MPI_Comm_split_type(team.comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    itr_team node = itr_team_of(comm);
    itr_team_reduce(node, &cores, sizeof cores, MPI_BYTE, MPI_BOR);
    MPI_Comm_free(&comm);
    placement->rank = node.rank;
    placement->ranks = node.size;
    return CLAMP(CPU_COUNT(&cores) / node.size, 1, omp_get_num_procs());
}

/* Collective. One rank alone makes no MPI calls. */
static bool mpi_allows_threads(itr_team team)
{
    int level = MPI_THREAD_FUNNELED;
    if (team.size > 1)
        MPI_Query_thread(&level);
    itr_team_reduce(team, &level, 1, MPI_INT, MPI_MIN);
    return level >= MPI_THREAD_FUNNELED;
}

itr_resources itr_resources_choose(const itr_settings *settings, itr_team team, itr_report *report)
{
    itr_resources chosen = {.device = "cpu", .placement.ranks = 1};
    bool both = itr_settings_is(settings, "run.device", "both");
    if (both || itr_settings_is(settings, "run.device", "gpu")) {
        chosen.device = both ? "both" : "gpu";
        chosen.placement.device = both ? ITR_ON_BOTH : ITR_ON_GPU;
    }
    int threads = (int)itr_settings_integer(settings, "run.threads");
    if (threads == 0 || chosen.placement.device != ITR_ON_CPU) {
        int share = share_of_node(team, &chosen.placement);
        if (threads == 0)
            threads = g_getenv("OMP_NUM_THREADS") ? omp_get_max_threads() : share;
    }
    if (!mpi_allows_threads(team) && threads > 1) {
        itr_report_say(report, ITR_WARNING,
                       "This MPI allows no threads (MPI_THREAD_SINGLE), so each rank used 1 and "
                       "not %d. Start a rank for each core.",
                       threads);
        threads = 1;
    }
    chosen.threads = MIN(threads, MAX_THREADS);
    return chosen;
}
