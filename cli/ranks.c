#include "cli/ranks.h"

#include "pipeline/run/run.h"

#include <glib.h>

int itr_ranks_launched(void)
{
    const char *const variables[] = {
        "PMI_RANK",    "PMI_ID",      "PMIX_RANK",      "OMPI_COMM_WORLD_RANK", "MPIRUN_RANK",
        "PALS_RANKID", "ALPS_APP_PE", "FLUX_TASK_RANK", "SLURM_PROCID"};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (g_getenv(variables[i]))
            return (int)g_ascii_strtoll(g_getenv(variables[i]), NULL, 10);
    return -1;
}

/* MPI spends most of its start-up surveying processors and networks, which a lone process has
 * no use for. What the user has set stays. */
static void skip_hardware_survey(void)
{
#ifdef MPICH
    g_setenv("HWLOC_PLUGINS_PATH", "", FALSE);
    g_setenv("HWLOC_COMPONENTS", "no_os,stop", FALSE);
    g_setenv("UCX_TLS", "self", FALSE);
#elif defined OPEN_MPI
    g_setenv("HWLOC_PLUGINS_PATH", "", FALSE);
    g_setenv("OMPI_MCA_ess_singleton_isolated", "1", FALSE); /* starts no daemon */
    g_setenv("OMPI_MCA_pml", "ob1", FALSE);
    g_setenv("OMPI_MCA_btl", "self", FALSE);
#endif
}

itr_status itr_ranks_start(const itr_usage *usage, int argc, char **argv, itr_team *team,
                           itr_arguments *arguments, itr_error *err)
{
    if (itr_ranks_launched() < 0)
        skip_hardware_survey();
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    *team = itr_team_of(MPI_COMM_WORLD);
    return itr_team_agree(*team, itr_arguments_parse(usage, argc, argv, arguments, err), err);
}

itr_status itr_ranks_start_run(itr_usage usage, int argc, char **argv, itr_team *team,
                               itr_arguments *arguments, itr_error *err)
{
    g_autofree const itr_setting **tables = itr_run_settings();
    usage.settings = tables;
    usage.loads_reducers = true;
    return itr_ranks_start(&usage, argc, argv, team, arguments, err);
}

itr_status itr_ranks_start_alone(const itr_usage *usage, int argc, char **argv,
                                 itr_arguments *arguments, itr_error *err)
{
    ITR_TRY(itr_arguments_parse(usage, argc, argv, arguments, err));
    arguments->answered |= itr_ranks_launched() > 0;
    return ITR_OK;
}

static bool started(void)
{
    int initialized = 0;
    MPI_Initialized(&initialized);
    return initialized;
}

void itr_ranks_finish(void)
{
    if (started())
        MPI_Finalize();
}

bool itr_ranks_speaker(void)
{
    return !started() || itr_team_of(MPI_COMM_WORLD).rank == 0;
}
