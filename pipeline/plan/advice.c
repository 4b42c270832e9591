#include "pipeline/plan/advice.h"

#include "core/report.h"
#include "core/text.h"

#include <math.h>
#include <string.h>

enum { FORMAT_VERSION = 1 };

/* Of its samples' bytes, what a store of noisy histories takes. */
#define STORE_RATIO 0.75
/* Beyond this, one writer is taken to hold a simulation up. */
#define SERIAL_SNAPSHOT_BYTES 1e8

static const struct {
    const char *key, *doing;
} purposes[ITR_PURPOSES] = {
    [ITR_FOR_STARTING] = {"start", "starting"},        [ITR_FOR_READING] = {"read", "reading"},
    [ITR_FOR_EXCHANGING] = {"exchange", "exchanging"}, [ITR_FOR_REDUCING] = {"reduce", "solving"},
    [ITR_FOR_WRITING] = {"write", "writing"},          [ITR_FOR_TRACING] = {"trace", "tracing"},
};

/* Short enough to return by value. */
typedef struct {
    char text[64];
} phrase;

/* With no more digits than a forecast deserves. */
static phrase rough(double value, const char *unit)
{
    phrase out;
    int decimals = value >= 9.95 ? 0 : value >= 0.095 ? 1 : 2;
    g_snprintf(out.text, sizeof out.text, "%.*f%s", decimals, value, unit);
    return out;
}

static phrase duration(double s)
{
    if (s < 120)
        return rough(s, " s");
    if (s < 7200)
        return rough(s / 60, " min");
    return s < 72 * 3600 ? rough(s / 3600, " h") : rough(s / 86400, " days");
}

static phrase size(double bytes)
{
    static const char *const units[] = {" kB", " MB", " GB", " TB", " PB"};
    size_t unit = 0;
    while (bytes >= 999.5e3 && unit + 1 < G_N_ELEMENTS(units)) {
        bytes /= 1000;
        unit++;
    }
    return rough(bytes / 1000, units[unit]);
}

/* "1 node", "10,000 tracers" */
static phrase counted(double count, const char *noun)
{
    g_autoptr(GString) digits = g_string_new(NULL);
    g_string_printf(digits, "%.0f", count);
    for (gssize at = (gssize)digits->len - 3; at > 0; at -= 3)
        g_string_insert_c(digits, at, ',');
    phrase out;
    g_snprintf(out.text, sizeof out.text, "%s %s%s", digits->str, noun, itr_plural((int64_t)count));
    return out;
}

typedef struct {
    GString *text;
    int width;
} page;

G_GNUC_PRINTF(3, 4) static void say(page out, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *lead = g_strdup_printf("%-10s", label);
    itr_append_wrapped(out.text, lead, "          ", sentence, out.width);
}

static double store_bytes(const itr_trial *trial)
{
    return STORE_RATIO * trial->samples * trial->sample_bytes;
}

/* The plugin's mode for another simulation like the input's, and why. */
static const char *mode_for(const itr_advice *advice, const char **reason)
{
    const itr_trial *trial = &advice->basis->trial;
    if (store_bytes(trial) + itr_forecast_disk_bytes(advice->forecast) >
        advice->basis->disk.free_bytes) {
        *reason = "would not fit on the disk";
        return "insitu";
    }
    if (trial->tracers * trial->sample_bytes > SERIAL_SNAPSHOT_BYTES) {
        *reason = "is best written by every node";
        return "direct";
    }
    *reason = "is little work for one writer";
    return "serial";
}

static void append_row(page out, const itr_forecast *run, bool asked)
{
    g_string_append_printf(out.text, "%8s%7d%8d%9d%11s%15s%12s", asked ? "->" : "", run->nodes,
                           run->nodes * run->ranks_per_node, run->threads,
                           duration(run->total_s).text, size(run->node_bytes).text,
                           duration(run->total_s * run->nodes).text);
    const char *note = !run->fits ? "  does not fit" : run->modelled ? "  modelled" : "";
    g_string_append_printf(out.text, "%s\n", note);
}

static void append_table(page out, const itr_advice *advice)
{
    g_string_append_printf(out.text, "\n%15s%8s%9s%11s%15s%12s\n", "Nodes", "Ranks", "Threads",
                           "Time", "Memory a node", "Node time");
    int asked = advice->forecast->nodes;
    const int choices[] = {asked / 4, asked / 2, asked, asked * 2, asked * 4};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        if (choices[i] == 0)
            continue;
        itr_forecast run = itr_forecast_on(advice->basis, choices[i]);
        append_row(out, &run, choices[i] == asked);
    }
    g_string_append_c(out.text, '\n');
}

static void say_use(page out, const itr_basis *basis, const itr_forecast *run)
{
    const double slower = 1.25;
    say(out, "Use", "%s of %s%s%s.", counted(run->ranks_per_node, "rank").text,
        counted(run->threads, "thread").text, run->nodes > 1 ? " on each of " : " on ",
        counted(run->nodes, "node").text);
    int enough = run->nodes;
    for (; enough > 1; enough /= 2) {
        itr_forecast half = itr_forecast_on(basis, enough / 2);
        if (!half.fits || half.total_s > slower * run->total_s)
            break;
    }
    if (enough < run->nodes)
        say(out, "", "%s would be about as quick.", counted(enough, "node").text);
}

static void say_time(page out, const itr_forecast *run)
{
    g_autoptr(GString) parts = g_string_new(NULL);
    for (int purpose = 0; purpose < ITR_PURPOSES; purpose++) {
        double percent = 100 * run->seconds[purpose] / run->total_s;
        if (percent >= 0.5)
            g_string_append_printf(parts, "%s%.0f%% %s", parts->len ? ", " : "", percent,
                                   purposes[purpose].doing);
    }
    say(out, "Time", "%s: %s.", duration(run->total_s).text, parts->str);
    if (run->modelled)
        say(out, "",
            "This is modelled, as the run needs more than this machine has. It takes each core to "
            "be as fast as this one, and each node to read and write as fast.");
}

static void say_disk(page out, const itr_basis *basis, const itr_forecast *run)
{
    double frames = basis->trial.frames;
    g_autoptr(GString) more = g_string_new(NULL);
    if (frames > 0)
        g_string_append_printf(more, " and %s", counted(frames, "frame").text);
    if (run->paths_bytes > 0)
        g_string_append_printf(more, ", %s for the paths until the run ends",
                               size(run->paths_bytes).text);
    if (run->checkpoint_bytes > 0)
        g_string_append_printf(more, ", and up to %s for checkpoints",
                               size(2 * run->checkpoint_bytes).text);
    say(out, "Disk", "%s for final.h5%s; %s are free.", size(run->result_bytes).text, more->str,
        size(basis->disk.free_bytes).text);
}

static void say_script(page out, const itr_script *script, const itr_forecast *run)
{
    itr_jobs jobs = itr_script_jobs(script, run);
    say(out, "Script", "It asks for %s at a time, and should need %s. Submit it with:",
        duration(jobs.limit_s).text, counted(jobs.count, "job").text);
    g_string_append_printf(out.text, "%12s%s ", "", itr_script_submitter(script));
    itr_append_shell_word(out.text, script->path);
    g_string_append_c(out.text, '\n');
}

static void say_warnings(page out, const itr_advice *advice)
{
    const itr_basis *basis = advice->basis;
    const itr_forecast *run = advice->forecast;
    int fewest = run->fits ? 0 : itr_forecast_fewest_nodes(basis);
    if (!run->fits)
        say(out, "Warning", "The run does not fit in memory. It needs %s.",
            fewest ? counted(fewest, "node").text : "larger nodes");
    if (itr_forecast_disk_bytes(run) > basis->disk.free_bytes)
        say(out, "Warning", "The run does not fit on the disk. Ask for fewer frames or elements.");
    if (advice->script && itr_script_jobs(advice->script, run).limit_s < 2 * run->stopping_s)
        say(out, "Warning", "Jobs this short may be killed before they have stopped, in %s.",
            duration(run->stopping_s).text);
    if (basis->trial.rough)
        say(out, "Warning", "So few snapshots give only a rough time; a longer --trial helps.");
    if (itr_basis_has_gpu(basis))
        say(out, "Warning", "The times are those of the cores alone, without GPUs.");
    if (strstr(itr_settings_text(basis->settings, "run.reducers"), "map"))
        say(out, "Warning", "The time and the disk leave out the drawing of maps.");
    const char *folder = advice->request->out;
    g_autofree char *final = folder ? g_build_filename(folder, "final.h5", NULL) : NULL;
    if (final && g_file_test(final, G_FILE_TEST_EXISTS))
        say(out, "Warning", "%s holds a result, which a script can extend but never replaces.",
            folder);
}

char *itr_advice_to_text(const itr_advice *advice, int width)
{
    const itr_basis *basis = advice->basis;
    const itr_trial *trial = &basis->trial;
    const itr_forecast *run = advice->forecast;
    page out = {g_string_new(NULL), width};
    say(out, "Input", "%s in %s (%s).", counted(trial->tracers, "tracer").text,
        counted(trial->snapshots, "snapshot").text, trial->format);
    say(out, "Trial", "%s in %s, for %s on one core.", counted(trial->tried_tracers, "tracer").text,
        counted(trial->tried_snapshots, "snapshot").text, duration(trial->tried_s).text);
    say(out, "Node", "%s and %s.", counted(basis->node.cores, "core").text,
        size(basis->node.memory_bytes).text);
    append_table(out, advice);
    say_use(out, basis, run);
    say_time(out, run);
    say(out, "Memory", "%s a node, or %.0f%% of it.", size(run->node_bytes).text,
        ceil(100 * run->node_bytes / basis->node.memory_bytes));
    say_disk(out, basis, run);
    const char *reason, *mode = mode_for(advice, &reason);
    say(out, "Mode", "plugin.mode=%s suits a simulation like this: its store, of about %s, %s.",
        mode, size(store_bytes(trial)).text, reason);
    say_warnings(out, advice);
    if (advice->script)
        say_script(out, advice->script, run);
    return g_string_free(out.text, FALSE);
}

char *itr_advice_to_json(const itr_advice *advice)
{
    const itr_trial *trial = &advice->basis->trial;
    const itr_forecast *run = advice->forecast;
    const struct {
        const char *key;
        double value;
    } figures[] = {
        {"format_version", FORMAT_VERSION},
        {"tracers", trial->tracers},
        {"snapshots", trial->snapshots},
        {"frames", trial->frames},
        {"trial.tracers", trial->tried_tracers},
        {"trial.snapshots", trial->tried_snapshots},
        {"trial.seconds", trial->tried_s},
        {"nodes", run->nodes},
        {"ranks", run->nodes * run->ranks_per_node},
        {"threads", run->threads},
        {"modelled", run->modelled},
        {"fits", run->fits},
        {"bytes.node", round(run->node_bytes)},
        {"bytes.result", run->result_bytes},
        {"bytes.checkpoint", run->checkpoint_bytes},
        {"seconds.total", run->total_s},
    };
    g_autoptr(itr_report) report = itr_report_create();
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        itr_report_number(report, figures[i].key, figures[i].value);
    for (int purpose = 0; purpose < ITR_PURPOSES; purpose++) {
        g_autofree char *key = g_strconcat("seconds.", purposes[purpose].key, NULL);
        itr_report_number(report, key, run->seconds[purpose]);
    }
    const char *reason;
    itr_report_text(report, "mode", mode_for(advice, &reason));
    return itr_report_to_json(report);
}
