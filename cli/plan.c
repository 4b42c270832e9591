#include "cli/commands.h"
#include "cli/outputs.h"
#include "cli/ranks.h"
#include "cli/terminal.h"
#include "core/files.h"
#include "core/units.h"
#include "pipeline/plan/advice.h"

#include <math.h>
#include <string.h>

enum { MOST_NODES = 16384, MOST_CORES = 1024 };

/* The options as they were typed. */
typedef struct {
    int nodes, cores;
    double trial_s;
    char *memory, *out, *script, *scheduler, *limit, *account, *queue, *launcher;
    gboolean json, force, resume, quiet;
} typed_options;

static itr_status read_node(const typed_options *given, itr_node *node, itr_error *err)
{
    if (given->nodes < 1 || given->nodes > MOST_NODES)
        return itr_misuse(err, "--nodes takes 1 to %d", MOST_NODES);
    if (given->cores < 1 || given->cores > MOST_CORES)
        return itr_misuse(err, "--cores takes 1 to %d", MOST_CORES);
    *node = (itr_node){given->cores, itr_this_node().memory_bytes};
    double gigabytes = 0;
    if (!given->memory)
        return ITR_OK;
    if (itr_amount_parse(given->memory, "GB", &gigabytes, err) != ITR_OK)
        return itr_error_in("--memory", ITR_BAD_USAGE, err);
    node->memory_bytes = 1e9 * gigabytes;
    return gigabytes > 0 ? ITR_OK : itr_misuse(err, "--memory must be positive");
}

/* A bare number, or one with a single colon, means different times to Slurm and PBS. */
static itr_status read_limit(const char *text, double *seconds, itr_error *err)
{
    const double shortest_s = 0.002, longest_s = 365 * 86400.0;
    g_auto(GStrv) part =
        g_regex_split_simple("^(?:(\\d+)-)?(\\d+):(\\d\\d):(\\d\\d)$", text, G_REGEX_RAW, 0);
    *seconds = 0;
    if (g_strv_length(part) > 4)
        for (int i = 1; i <= 4; i++)
            *seconds = *seconds * (i == 2 ? 24 : 60) + g_ascii_strtod(part[i], NULL);
    else if (*text && g_ascii_isalpha(text[strlen(text) - 1]) &&
             itr_amount_parse(text, "s", seconds, err) != ITR_OK)
        *seconds = 0;
    if (*seconds >= shortest_s && *seconds <= longest_s)
        return ITR_OK;
    return itr_misuse(err, "--time-limit takes a time such as 12h, 30min or 12:00:00, not \"%s\"",
                      text);
}

static itr_status read_script(const typed_options *given, itr_script *script, char ***launcher,
                              itr_error *err)
{
    *script = (itr_script){given->script, .account = given->account, .queue = given->queue};
    if (!given->script &&
        (given->scheduler || given->limit || given->account || given->queue || given->launcher))
        return itr_misuse(err, "--script FILE is missing, which the options of a job are for");
    if (!given->script)
        return ITR_OK;
    if (!given->out || !*given->out)
        return itr_misuse(err, "--out DIR is missing, where the script is to put the result");
    const char *by_name = itr_file_has_suffix(given->script, ".pbs") ? "pbs" : "slurm";
    const char *scheduler = given->scheduler ? given->scheduler : by_name;
    script->pbs = g_ascii_strcasecmp(scheduler, "pbs") == 0;
    if (!script->pbs && g_ascii_strcasecmp(scheduler, "slurm") != 0)
        return itr_misuse(err, "--scheduler takes slurm or pbs, not \"%s\"", scheduler);
    if (given->launcher && !g_shell_parse_argv(given->launcher, NULL, launcher, NULL))
        return itr_misuse(err, "--launcher takes a command, with its quotes closed");
    script->launcher = *launcher;
    ITR_TRY(read_limit(given->limit ? given->limit : "12h", &script->limit_s, err));
    ITR_TRY(itr_script_check(script, err));
    if (!given->force && g_file_test(given->script, G_FILE_TEST_EXISTS))
        return itr_fail(err, "%s: is already there; --force replaces it", given->script);
    return ITR_OK;
}

static itr_status plan(const typed_options *given, const itr_arguments *arguments, itr_error *err)
{
    const itr_run_request request = {.inputs = (const char *const *)arguments->operands,
                                     .out = given->out,
                                     .settings = arguments->settings,
                                     .reducers = arguments->loaded};
    itr_basis basis = {.settings = request.settings};
    itr_script script;
    g_auto(GStrv) launcher = NULL;
    ITR_TRY(read_node(given, &basis.node, err));
    ITR_TRY(read_script(given, &script, &launcher, err));
    if (!(given->trial_s > 0 && isfinite(given->trial_s)))
        return itr_misuse(err, "--trial takes a positive number of seconds");
    int threads = MAX((int)itr_settings_integer(request.settings, "run.threads"), 1);
    if (threads > given->cores)
        return itr_misuse(err, "%d threads need as many --cores", threads);
    ITR_TRY(itr_trial_run(&request, given->nodes * (given->cores / threads), given->trial_s,
                          &basis.trial, err));
    ITR_TRY(itr_disk_try(given->out ? given->out : ".", &basis.disk, err));

    const itr_forecast forecast = itr_forecast_on(&basis, given->nodes);
    const itr_advice advice = {&request, &basis, &forecast,
                               script.path && forecast.fits ? &script : NULL};
    if (advice.script)
        ITR_TRY(itr_script_write(&script, &request, &basis, &forecast, err));
    g_autofree char *text =
        given->json ? itr_advice_to_json(&advice) : itr_advice_to_text(&advice, itr_output_width());
    if (!given->quiet)
        fputs(text, stdout);
    if (script.path && !advice.script)
        return itr_fail(err, "%s: was not written, since the run does not fit in memory",
                        script.path);
    return ITR_OK;
}

itr_status itr_command_plan(int argc, char **argv, itr_error *err)
{
    typed_options given = {.nodes = 1, .trial_s = 5, .cores = itr_this_node().cores};
    const GOptionEntry options[] = {
        {"nodes", 0, 0, G_OPTION_ARG_INT, &given.nodes, "The nodes to plan for. [default: 1]", "N"},
        {"cores", 0, 0, G_OPTION_ARG_INT, &given.cores, "Of a node. [default: this machine's]",
         "N"},
        ITR_TEXT_OPTION("memory", &given.memory, "SIZE",
                        "Of a node, such as 256GB. [default: this machine's]"),
        {"trial", 0, 0, G_OPTION_ARG_DOUBLE, &given.trial_s,
         "How long the trial may be. [default: 5]", "SECONDS"},
        {"out", 'o', 0, G_OPTION_ARG_FILENAME, (void *)&given.out,
         "The directory that the result will be in.", "DIR"},
        ITR_TEXT_OPTION("script", &given.script, "FILE", "Write a batch script that does the run."),
        ITR_TEXT_OPTION("scheduler", &given.scheduler, "slurm|pbs",
                        "Of the script. [default: pbs for *.pbs, or slurm]"),
        ITR_TEXT_OPTION("time-limit", &given.limit, "TIME",
                        "The longest that a job may be. [default: 12h]"),
        ITR_TEXT_OPTION("account", &given.account, "NAME", "The account that jobs are charged to."),
        ITR_TEXT_OPTION("queue", &given.queue, "NAME", "Their queue or partition."),
        ITR_TEXT_OPTION("launcher", &given.launcher, "COMMAND",
                        "What starts the ranks, given -n. [default: srun, or mpiexec for PBS]"),
        {"force", 0, 0, G_OPTION_ARG_NONE, &given.force, "Replace a script that is there.", NULL},
        {"resume", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &given.resume,
         "A script always resumes.", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &given.json, "Print the figures as JSON.", NULL},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &given.quiet, "Print nothing.", NULL},
        {0},
    };
    g_auto(itr_option_texts) texts G_GNUC_UNUSED = options;
    const itr_usage usage = {
        .synopsis = "INPUT... [--nodes N] [--out DIR --script FILE] [OPTION...]",
        .summary = "Try a run for a few seconds, on a sample of its tracers. Predict its time, "
                   "memory and disk, choose ranks and threads, and write a Slurm or PBS script "
                   "that goes on from job to job until the run is done.",
        .examples = "iontrace plan flash_run --elements O,Si,Fe --every 100\n"
                    "iontrace plan flash_run --nodes 4 --cores 128 --memory 256GB --out result "
                    "--script job.sh",
        .least_operands = 1,
        .most_operands = G_MAXINT,
        .options = options,
    };
    itr_team team;
    g_auto(itr_arguments) arguments = {0};
    ITR_TRY(itr_ranks_start_run(usage, argc, argv, &team, &arguments, err));
    if (arguments.answered)
        return ITR_OK;
    return itr_team_agree(team, team.rank == 0 ? plan(&given, &arguments, err) : ITR_OK, err);
}
