#include "cli/launcher.h"

#include "core/files.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

int itr_launcher_rank(void)
{
    const char *const variables[] = {
        "PMI_RANK",    "PMI_ID",      "PMIX_RANK",      "OMPI_COMM_WORLD_RANK", "MPIRUN_RANK",
        "PALS_RANKID", "ALPS_APP_PE", "FLUX_TASK_RANK", "SLURM_PROCID"};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (g_getenv(variables[i]))
            return (int)g_ascii_strtoll(g_getenv(variables[i]), NULL, 10);
    return -1;
}

/* A file of proc(5) about a process, with a line for each of its strings. Empty if it is gone. */
static char *lines_of(long process, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%ld/%s", process, name);
    char *text = NULL;
    gsize length = 0;
    if (!g_file_get_contents(path, &text, &length, NULL))
        return g_strdup("");
    for (gsize i = 0; i < length; i++)
        text[i] = text[i] ? text[i] : '\n';
    return text;
}

static long parent_of(long process)
{
    g_autofree char *status = lines_of(process, "status");
    const char *line = strstr(status, "\nPPid:");
    return line ? g_ascii_strtoll(line + strlen("\nPPid:"), NULL, 10) : 0;
}

/* Whether a process is an mpiexec in our directory, whose only command is ours. */
static bool launches_only_this(long process)
{
    g_autofree char *own = lines_of(getpid(), "cmdline"), *ending = g_strconcat("\n", own, NULL);
    g_autofree char *command = lines_of(process, "cmdline");
    g_autofree char *directory = g_strdup_printf("/proc/%ld/cwd", process);
    return g_regex_match_simple("^(.*/)?(mpiexec|mpirun|[op]rterun)[^/\n]*\n", command, G_REGEX_RAW,
                                0) &&
           g_str_has_suffix(command, ending) && !strstr(command, "\n:\n") &&
           itr_file_is_same(directory, ".");
}

/* MPICH has a proxy between its mpiexec and the ranks. */
bool itr_launcher_repeats_command(void)
{
    return itr_launcher_rank() > 0 &&
           (launches_only_this(getppid()) || launches_only_this(parent_of(getppid())));
}
