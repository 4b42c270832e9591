#include "cli/commands.h"
#include "cli/launcher.h"
#include "cli/ranks.h"
#include "core/region.h"

#include <errno.h>
#include <glib.h>
#include <iontrace/version.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name, *summary;
    itr_status (*run)(int argc, char **argv, itr_error *err);
} command;

static const command commands[] = {
    {"run", "Solve ionization along the histories of tracers.", itr_command_run},
    {"pack", "Filter and compress histories into a store.", itr_command_pack},
    {"listen", "Solve along with a running simulation, without files.", itr_command_listen},
    {"sweep", "Run one input with each combination of some settings.", itr_command_sweep},
    {"plan", "Predict a run's time, memory and disk, and write its batch script.",
     itr_command_plan},
    {"steer", "Show the state of a live run, or change it.", itr_command_steer},
    {"info", "Describe an input or a result.", itr_command_info},
    {"map", "Draw a slice, projection or radial profile of a result.", itr_command_map},
    {"distribution", "Bin the emission measure by temperature and age.", itr_command_distribution},
    {"spectrum", "Compute a result's X-ray spectrum.", itr_command_spectrum},
    {"lines", "Measure a line complex: luminosity, centroid, equivalent width.", itr_command_lines},
    {"track", "Plot or tabulate the full histories of chosen tracers.", itr_command_track},
    {"export", "Write a result for yt, pyXSIM or ParaView, or as CSV.", itr_command_export},
    {"serve", "Watch, compare and steer runs in a browser.", itr_command_serve},
    {"rates", "Describe or compute atomic rates, and print equilibria.", itr_command_rates},
    {0},
};

static void print_help(void)
{
    puts("Usage: iontrace COMMAND [ARGUMENT...]\n\n"
         "Non-equilibrium ionization along the tracer particles of a hydro simulation.\n\n"
         "Commands:");
    for (const command *each = commands; each->name; each++)
        printf("  %-14s%s\n", each->name, each->summary);
    puts("\nFrom a FLASH run's directory to a map of over- and under-ionized iron:\n"
         "  mpiexec -n 8 iontrace run DIR --out result\n"
         "  iontrace map result --quantity di/Fe --out fe.png\n\n"
         "\"iontrace COMMAND --help\" explains a command; \"iontrace --version\" gives the "
         "version.\n"
         "Exit status: 0 done, 1 bad input or a failed run, 2 bad usage.");
}

static itr_status answer_without_command(const char *word, itr_error *err)
{
    if (itr_launcher_repeats_command())
        return ITR_OK;
    if (!*word)
        return itr_misuse(err, "no command given; see \"iontrace --help\"");
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, word))
        print_help();
    else if (strcmp(word, "--version") == 0)
        puts("iontrace " ITR_VERSION);
    else
        return itr_misuse(err, "unknown command \"%s\"; see \"iontrace --help\"", word);
    return ITR_OK;
}

static itr_status dispatch(int argc, char **argv, itr_error *err)
{
    if (argc == 3 && strcmp(argv[1], "help") == 0) {
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    const char *word = argc > 1 ? argv[1] : "";
    for (const command *each = commands; each->name; each++)
        if (strcmp(each->name, word) == 0)
            return each->run(argc - 1, argv + 1, err);
    return answer_without_command(word, err);
}

/* GLib would abort, and dump a core as large as the memory. A launcher stops the other ranks. */
static void end_if_out_of_memory(const char *domain, GLogLevelFlags level, const char *message,
                                 void *data)
{
    if (level & G_LOG_LEVEL_ERROR &&
        (strstr(message, "allocat") || strstr(message, "out of memory"))) {
        fputs("iontrace: " ITR_OUT_OF_MEMORY "\n", stderr);
        _Exit(ITR_FAILED);
    }
    g_log_default_handler(domain, level, message, data);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, ""); /* GOption decodes text arguments by it; numbers keep their point */
    g_log_set_default_handler(end_if_out_of_memory, NULL);
    itr_error err = {0};
    itr_status status = dispatch(argc, argv, &err);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == ITR_OK)
        status = itr_fail(&err, "standard output: %s", g_strerror(errno));
    /* Before MPI ends, since a launcher may stop every rank as soon as one has exited. */
    if (status != ITR_OK && itr_ranks_prints())
        fprintf(stderr, "iontrace: %s\n", err.message);
    itr_ranks_finish();
    return (int)status;
}
