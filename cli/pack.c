#include "pipeline/run/pack.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/ranks.h"
#include "cli/terminal.h"
#include "core/report.h"

itr_status itr_command_pack(int argc, char **argv, itr_error *err)
{
    g_autofree char *out = NULL;
    gboolean force = FALSE, quiet = FALSE;
    const GOptionEntry options[] = {
        {"out", 'o', 0, G_OPTION_ARG_FILENAME, (void *)&out, "The directory of the store.", "DIR"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Replace a store that is there.", NULL},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "Show only warnings.", NULL},
        {0},
    };
    const itr_usage usage = {
        .synopsis = "INPUT... --out DIR [OPTION...]",
        .summary = "Keep what \"iontrace run\" needs of an input in a store, which is far smaller "
                   "and gives the same results. It also collects the pieces that nodes have "
                   "written in direct mode. It runs alone or under mpiexec.",
        .examples = "iontrace pack flash_run --out tracers\n"
                    "mpiexec -n 8 iontrace pack flash_run --out tracers --every 10",
        .least_operands = 1,
        .most_operands = G_MAXINT,
        .options = options,
        .settings = itr_pack_settings,
    };
    itr_team team;
    g_auto(itr_arguments) arguments = {0};
    ITR_TRY(itr_ranks_start(&usage, argc, argv, &team, &arguments, err));
    if (arguments.answered)
        return ITR_OK;
    if (!out || !*out)
        return itr_misuse(err, "--out DIR is missing; usage: iontrace pack %s", usage.synopsis);
    const itr_pack_request request = {(const char *const *)arguments.operands, out, force, quiet,
                                      arguments.settings};
    g_autoptr(itr_report) report = itr_report_create();
    ITR_TRY(itr_pack(&request, team, report, err));
    if (team.rank == 0)
        (quiet ? itr_print_warnings : itr_print_report)(report);
    return ITR_OK;
}
