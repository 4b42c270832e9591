#include "cli/ranks.h"

#include "cli/launcher.h"
#include "core/files.h"
#include "pipeline/run/run.h"

#include <glib.h>

/* The ranks that share this process's job, once MPI has been started. */
static itr_team job;

/* What tells one job from another: its --out, or without one its operands. */
static char *name_of_job(const itr_usage *usage, const itr_arguments *arguments)
{
    for (const GOptionEntry *option = usage->options; option && option->long_name; option++)
        if (g_str_equal(option->long_name, "out") && *(char **)option->arg_data)
            return g_strdup(*(char **)option->arg_data);
    return g_strjoinv("\n", arguments->operands);
}

/* Collective: the ranks whose job has the same name. They are all, unless the launcher's tasks each
 * have a command of their own. */
static itr_team ranks_of_job(itr_team all, const char *name)
{
    g_autoptr(GPtrArray) mine = g_ptr_array_new();
    g_ptr_array_add(mine, (char *)name);
    g_autoptr(GPtrArray) names = itr_team_gather_texts(all, mine);
    int first = -1, same = 0;
    for (int rank = all.size - 1; rank >= 0; rank--)
        if (g_str_equal(names->pdata[rank], name)) {
            first = rank;
            same++;
        }
    if (same == all.size)
        return all;
    MPI_Comm own;
    MPI_Comm_split(all.comm, first, all.rank, &own);
    return itr_team_of(own);
}

itr_status itr_ranks_start(const itr_usage *usage, int argc, char **argv, itr_team *team,
                           itr_arguments *arguments, itr_error *err)
{
    if (itr_launcher_rank() < 0) {
        *team = ITR_TEAM_OF_ONE;
        return itr_arguments_parse(usage, argc, argv, arguments, err);
    }
    int provided = 0; /* a run asks for it again, and does without threads if it must */
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    job = itr_team_of(MPI_COMM_WORLD);
    ITR_TRY(itr_team_agree(job, itr_arguments_parse(usage, argc, argv, arguments, err), err));
    g_autofree char *name = name_of_job(usage, arguments);
    *team = job = ranks_of_job(job, name);
    return ITR_OK;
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
    arguments->answered |= itr_launcher_repeats_command();
    if (itr_launcher_rank() > 0)
        itr_files_draft_as_task(itr_launcher_rank());
    return ITR_OK;
}

void itr_ranks_finish(void)
{
    if (job.size > 0)
        MPI_Finalize();
}

bool itr_ranks_prints(void)
{
    return job.rank == 0;
}
