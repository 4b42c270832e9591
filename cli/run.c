#include "cli/commands.h"
#include "cli/options.h"
#include "cli/ranks.h"
#include "cli/terminal.h"
#include "core/report.h"

#include <iontrace/run_mpi.h>
#include <math.h>

static itr_status run_and_report(const itr_run_request *request, itr_team team, itr_error *err)
{
    g_autoptr(itr_report) report = itr_report_create();
    ITR_TRY(itr_run_mpi(request, team.comm, report, err));
    if (team.rank == 0 && request->show_progress)
        itr_print_report(report);
    else if (team.rank == 0)
        itr_print_warnings(report);
    return ITR_OK;
}

/* A command without operands listens. */
static itr_status reduce(itr_usage usage, int argc, char **argv, itr_error *err)
{
    g_autofree char *out = NULL;
    gboolean force = FALSE, resume = FALSE, follow = FALSE, quiet = FALSE;
    double stop_after_s = INFINITY;
    const GOptionEntry options[] = {
        {"out", 'o', 0, G_OPTION_ARG_FILENAME, (void *)&out, "The directory of the result.", "DIR"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Replace a result that is there.", NULL},
        {"resume", 0, 0, G_OPTION_ARG_NONE, &resume, "Go on from the checkpoint in DIR, if any.",
         NULL},
        {"stop-after", 0, 0, G_OPTION_ARG_DOUBLE, &stop_after_s,
         "Write a checkpoint and stop after so long, ahead of a batch job's time limit.",
         "SECONDS"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet,
         "Show only warnings. The summary is still in summary.json.", NULL},
        {usage.most_operands ? "follow" : NULL, 0, 0, G_OPTION_ARG_NONE, &follow,
         "Keep up with a store or FLASH directory that is still being written.", NULL},
        {0},
    };
    usage.options = options;

    const char *command = argv[0];
    itr_team team;
    g_auto(itr_arguments) arguments = {0};
    ITR_TRY(itr_ranks_start_run(usage, argc, argv, &team, &arguments, err));
    if (arguments.answered)
        return ITR_OK;
    if (!out || !*out)
        return itr_misuse(err, "--out DIR is missing; usage: iontrace %s %s", command,
                          usage.synopsis);
    if (!(stop_after_s > 0))
        return itr_misuse(err, "--stop-after takes a positive number of seconds");
    const itr_run_request request = {
        .inputs = usage.most_operands == 0 ? NULL : (const char *const *)arguments.operands,
        .out = out,
        .force = force,
        .resume = resume,
        .follow = follow,
        .show_progress = !quiet,
        .catch_signals = true,
        .stop_after_s = stop_after_s,
        .settings = arguments.settings,
        .config = arguments.config,
        .reducers = arguments.loaded,
    };
    return run_and_report(&request, team, err);
}

itr_status itr_command_run(int argc, char **argv, itr_error *err)
{
    const itr_usage usage = {
        .synopsis = "INPUT... --out DIR [OPTION...]",
        .summary = "Solve ionization along the histories of tracers, alone or under mpiexec. An "
                   "INPUT is a store, the directory or files of a FLASH, Gadget, AREPO, GIZMO or "
                   "SWIFT run, an HDF5 file of histories, or a text file with one tracer.",
        .examples = "mpiexec -n 8 iontrace run flash_run --out result\n"
                    "iontrace run flash_run --out result --elements O,Si,Fe --every 10\n"
                    "iontrace run ejecta.h5 --out result --set composition.mass_fractions=Fe:1\n"
                    "iontrace run flash_run --out again --config result/config.ini",
        .least_operands = 1,
        .most_operands = G_MAXINT,
    };
    return reduce(usage, argc, argv, err);
}

itr_status itr_command_listen(int argc, char **argv, itr_error *err)
{
    const itr_usage usage = {
        .synopsis = "--out DIR [OPTION...]",
        .summary = "Solve ionization for a running simulation, as a job of its own, alone or under "
                   "mpiexec. The simulation's plugin needs the settings plugin.mode=insitu and "
                   "insitu.listener=DIR. Either job may start first.",
        .examples = "mpiexec -n 8 iontrace listen --out result --elements O,Si,Fe --every 100\n"
                    "iontrace listen --out result --set listen.interface=all\n"
                    "iontrace listen --out result --resume",
    };
    return reduce(usage, argc, argv, err);
}
