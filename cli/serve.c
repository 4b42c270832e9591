/* iontrace serve: the runs under a directory, in a browser. */
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/ranks.h"
#include "dashboard/server.h"
#include "dashboard/workers.h"

#include <stdlib.h>

itr_status itr_command_serve(int argc, char **argv, itr_error *err)
{
    if (argc == 3 && g_str_equal(argv[1], ITR_WORKER_FLAG))
        exit((int)itr_worker_main(argv[2])); /* its message has gone to the page */
    int port = 0;
    const GOptionEntry options[] = {{"port", 0, 0, G_OPTION_ARG_INT, &port,
                                     "Listen on this port. [default: 0, which picks a free one]",
                                     "N"},
                                    {0}};
    const itr_usage usage = {
        .synopsis = "DIR [--port N]",
        .summary = "Watch, compare and steer the runs under DIR in a browser. The server listens "
                   "on this machine only, and prints a URL with the token that it asks for. No "
                   "run depends on it.",
        .examples = "iontrace serve .\n"
                    "iontrace serve /scratch/remnants --port 8642",
        .least_operands = 1,
        .most_operands = 1,
        .options = options};
    g_auto(itr_arguments) arguments = {0};
    ITR_TRY(itr_ranks_start_alone(&usage, argc, argv, &arguments, err));
    if (arguments.answered)
        return ITR_OK;
    if (port < 0 || port > G_MAXUINT16)
        return itr_misuse(err, "--port: must be from 0 to %d, not %d", G_MAXUINT16, port);
    return itr_serve(arguments.operands[0], port, err);
}
