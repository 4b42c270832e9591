#include "pipeline/output/progress.h"

#include <glib.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define REDRAW_S 0.2
#define ERASE_TO_END "\033[K"

/* A rank's standard error is a pipe to its launcher, which passes it on to its own. The launcher
 * is the rank's parent, or with MPICH its grandparent. */
static bool launcher_is_on_terminal(void)
{
    long process = getppid();
    for (int generation = 0; generation < 2; generation++) {
        g_autofree char *status_path = g_strdup_printf("/proc/%ld/status", process), *status = NULL;
        if (!g_file_get_contents(status_path, &status, NULL, NULL))
            return false;
        if (g_regex_match_simple("^Name:\\s(mpiexec|mpirun|orterun|prterun)", status, G_REGEX_RAW,
                                 0)) {
            g_autofree char *link = g_strdup_printf("/proc/%ld/fd/2", process);
            g_autofree char *target = g_file_read_link(link, NULL);
            return target && g_regex_match_simple("^/dev/(pts/|tty)", target, G_REGEX_RAW, 0);
        }
        const char *parent = strstr(status, "\nPPid:");
        process = parent ? strtol(parent + strlen("\nPPid:"), NULL, 10) : 0;
    }
    return false;
}

itr_progress itr_progress_start(double total_samples)
{
    bool on_terminal = isatty(STDERR_FILENO) || launcher_is_on_terminal();
    return (itr_progress){.shown = on_terminal && g_strcmp0(g_getenv("TERM"), "dumb") != 0,
                          .total = total_samples,
                          .started = omp_get_wtime(),
                          .drawn = -INFINITY};
}

void itr_progress_update(itr_progress *progress, double samples_done)
{
    double now = omp_get_wtime();
    if (!progress->shown || samples_done <= 0 || now < progress->drawn + REDRAW_S)
        return;
    progress->drawn = now;
    const char bar[] = "########################";
    const int width = sizeof bar - 1;
    double share = samples_done / progress->total, elapsed = now - progress->started;
    long left = lround(elapsed * (1 - share) / share);
    fprintf(stderr, "\r%s[%-*.*s] %3.0f%%  %.3g M samples/s  %ld:%02ld:%02ld left" ERASE_TO_END,
            progress->label ? progress->label : "", width, (int)(share * width), bar,
            floor(100 * share), samples_done / elapsed / 1e6, left / 3600, left / 60 % 60,
            left % 60);
}

void itr_progress_end(itr_progress *progress)
{
    if (progress->shown)
        fputs("\r" ERASE_TO_END, stderr);
    progress->shown = false;
}
