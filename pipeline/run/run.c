#include "pipeline/run/run.h"

#include "core/files.h"
#include "core/report.h"
#include "core/settings.h"
#include "core/stop.h"
#include "core/text.h"
#include "io/mesh/run.h"
#include "io/result_reader.h"
#include "mapper/follow.h"
#include "mapper/schedule.h"
#include "mapper/stream/listener.h"
#include "mapper/timing.h"
#include "pipeline/balance/balance.h"
#include "pipeline/checkpoint/checkpoints.h"
#include "pipeline/checkpoint/identity.h"
#include "pipeline/loop/loop.h"
#include "pipeline/loop/steering.h"
#include "pipeline/run/request.h"
#include "pipeline/run/resources.h"
#include "pipeline/run/trace.h"
#include "reducers/ionization/initial.h"
#include "reducers/ionization/settings.h"
#include "reducers/loader.h"
#include "reducers/table.h"

#include <inttypes.h>
#include <iontrace/run_mpi.h>
#include <iontrace/version.h>
#include <signal.h>
#include <string.h>

#define REPEAT(command) "# To repeat it: iontrace " command " --config config.ini --out DIR"

enum { SUMMARY_FORMAT_VERSION = 1, LONGEST_CONFIG_BYTES = 1 << 26 };

const itr_setting **itr_run_settings(void)
{
    GPtrArray *tables = g_ptr_array_new();
    g_ptr_array_add(tables, (void *)itr_input_settings);
    g_ptr_array_add(tables, (void *)itr_mesh_settings);
    g_ptr_array_add(tables, (void *)itr_tracer_setup_settings);
    g_ptr_array_add(tables, (void *)itr_initial_settings);
    for (const itr_reducer *const *reducer = itr_reducers; *reducer; reducer++)
        if ((*reducer)->settings)
            g_ptr_array_add(tables, (void *)(*reducer)->settings);
    g_ptr_array_add(tables, (void *)itr_reducers_settings);
    g_ptr_array_add(tables, (void *)itr_loader_settings);
    g_ptr_array_add(tables, (void *)itr_resources_settings);
    g_ptr_array_add(tables, (void *)itr_schedule_settings);
    g_ptr_array_add(tables, (void *)itr_balance_settings);
    g_ptr_array_add(tables, (void *)itr_steering_settings);
    g_ptr_array_add(tables, (void *)itr_checkpoint_settings);
    g_ptr_array_add(tables, (void *)itr_trigger_settings);
    g_ptr_array_add(tables, (void *)itr_follow_settings);
    g_ptr_array_add(tables, (void *)itr_listener_settings);
    g_ptr_array_add(tables, NULL);
    return (const itr_setting **)g_ptr_array_free(tables, FALSE);
}

itr_settings *itr_run_settings_create(void)
{
    g_autofree const itr_setting **tables = itr_run_settings();
    return itr_settings_create(tables);
}

typedef struct {
    const itr_run_request *request;  /* with its settings and reducers filled in */
    const itr_reducer *only_reducer; /* or NULL */
    itr_result *result;              /* if it is in memory */
    itr_settings *settings;          /* those of the request, in which `auto` is replaced */
    itr_team team;
    itr_report *report;
    itr_meter meter;
    itr_stop stop;
    itr_resources resources;
    const itr_reducer **reducers;
    itr_destination *destination;
    itr_input *input;
    itr_reducer_setup setup;
    char **layouts; /* of the checkpoint's states */
    itr_tracer_setup *tracer_setup;
    itr_reducer_set *reducer_set;
    itr_triggers *triggers;
    itr_steering *steering;
    itr_loop_totals totals;
} run;

static itr_status find_checkpoint(run *job, itr_error *err)
{
    g_autoptr(GKeyFile) head = NULL;
    ITR_TRY(itr_checkpoints_peek(job->destination, job->settings, job->team, &head, err));
    if (head)
        job->layouts = itr_identity_layouts(head, job->reducers);
    return ITR_OK;
}

static bool times_shocks(const run *job, const itr_input_info *info)
{
    bool solves = job->only_reducer;
    for (const itr_reducer **each = job->reducers; *each; each++)
        solves |= *each == &itr_ionization_reducer;
    return solves && !itr_request_listens(job->request) &&
           !itr_settings_is(job->settings, "input.between", "linear") && itr_timing_applies(info);
}

static itr_status create_reducer_set(run *job, const itr_input_info *info, itr_error *err)
{
    job->setup = (itr_reducer_setup){.settings = job->request->settings,
                                     .fields = info->fields,
                                     .threads = job->resources.threads,
                                     .placement = job->resources.placement,
                                     .context = job->request->context};
    job->setup.fields.shock_share |= times_shocks(job, info);
    ITR_TRY(itr_team_agree(
        job->team,
        itr_tracer_setup_create(&job->setup, &info->geometry, job->team, &job->tracer_setup, err),
        err));
    itr_status status =
        itr_reducer_set_create(job->reducers, &job->setup, job->layouts, &job->reducer_set, err);
    ITR_TRY(itr_team_agree(job->team, status, err));
    itr_reducer_set_watch(job->reducer_set, job->request->cancel);
    if (job->destination)
        ITR_TRY(itr_team_agree(job->team,
                               itr_triggers_create(job->reducer_set, &job->triggers, err), err));
    return itr_identity_agree(job->reducer_set, job->team, err);
}

/* A host may come hours later, so the reducers first check their settings on usual fields. */
static itr_status await_host(run *job, itr_error *err)
{
    const itr_run_request *request = job->request;
    bool all_rates = !*itr_settings_text(request->settings, "nei.rates");
    bool column = itr_settings_is(request->settings, "electrons.temperature", "column");
    const itr_input_info usual = {.fields = {.history = {[ITR_TEMPERATURE] = true,
                                                         [ITR_DENSITY] = true,
                                                         [ITR_ELECTRON_TEMPERATURE] = column},
                                             .position_axes = 3,
                                             .velocity_axes = 3,
                                             .origin_axes = 3,
                                             .mass_fractions = all_rates ? ITR_ALL_ELEMENTS : 0},
                                  .geometry.name = "cartesian"};
    ITR_TRY(create_reducer_set(job, &usual, err));
    g_clear_pointer(&job->triggers, itr_triggers_free);
    g_clear_pointer(&job->reducer_set, itr_reducer_set_free);
    g_clear_pointer(&job->tracer_setup, itr_tracer_setup_free);
    if (request->catch_signals) {
        itr_signal_catch(SIGTERM);
        itr_signal_catch(SIGUSR1);
    }
    if (job->team.rank == 0 && request->show_progress) {
        printf("Waiting for a host with plugin.mode=insitu and insitu.listener=%s\n", request->out);
        fflush(stdout);
    }
    return itr_input_open_awaiting(&itr_listener_reader, (const char *[]){request->out, NULL},
                                   request->settings, job->team, job->stop, job->report,
                                   &job->input, err);
}

static itr_status open_input(run *job, itr_error *err)
{
    const itr_run_request *request = job->request;
    if (itr_request_listens(request))
        return await_host(job, err);
    if (request->arrays)
        return itr_input_open_arrays(request->arrays, request->settings, job->team, job->report,
                                     &job->input, err);
    return itr_input_open_awaiting(request->follow ? &itr_follow_reader : NULL, request->inputs,
                                   request->settings, job->team, job->stop, job->report,
                                   &job->input, err);
}

/* The quickest checks come first. */
static itr_status prepare(run *job, itr_error *err)
{
    const itr_run_request *request = job->request;
    const itr_settings *settings = request->settings;
    job->resources = itr_resources_choose(settings, job->team, job->report);
    if (job->only_reducer) {
        job->reducers = g_new0(const itr_reducer *, 2);
        job->reducers[0] = job->only_reducer;
        job->resources.placement.device = ITR_ON_CPU;
    } else {
        ITR_TRY(itr_reducers_choose(settings, request->reducers, &job->reducers, err));
        ITR_TRY(itr_request_check(request, job->reducers, job->team, err));
    }
    if (request->out) {
        itr_earlier_result earlier = {request->force, request->resume};
        ITR_TRY(itr_destination_open(request->out, earlier, job->team, &job->destination, err));
        ITR_TRY(find_checkpoint(job, err));
        ITR_TRY(itr_steering_open(request, job->team, &job->steering, err));
    }
    ITR_TRY(open_input(job, err));
    itr_input_use_threads(job->input, job->resources.threads);
    ITR_TRY(itr_input_check_frames(job->input, "--every",
                                   itr_settings_integer(settings, "output.every"), err));
    ITR_TRY(create_reducer_set(job, itr_input_describe(job->input), err));
    itr_ionization_resolve(&job->setup, job->settings);
    return ITR_OK;
}

static itr_status trace(run *job, itr_error *err)
{
    const itr_run_request *request = job->request;
    const itr_trace_request tracing = {
        .folder = request->out,
        .lists_dumps = request->out,
        .resume = request->resume,
        .show_progress = request->show_progress,
        .save_every_s = itr_settings_number(request->settings, "checkpoint.seconds"),
        .stop = job->stop};
    return itr_trace(job->input, &tracing, &job->totals.interrupted, err);
}

/* Collective. Returns the number of samples. */
static int64_t summarize_tracers(const run *job)
{
    int64_t counts[] = {itr_reducer_set_counts(job->reducer_set)->samples, job->totals.absent};
    itr_team_reduce(job->team, counts, G_N_ELEMENTS(counts), MPI_INT64_T, MPI_SUM);
    int64_t samples = counts[0], absent = counts[1], tracers = job->totals.tracers;
    const itr_input_info *info = itr_input_describe(job->input);
    itr_report *report = job->report;
    itr_report_number(report, "snapshots", (double)job->totals.snapshots);
    if (job->totals.snapshots < info->snapshots || info->growing)
        itr_report_say(report, ITR_READ,
                       "%s ended the run at snapshot %" PRId64 "; --resume goes on.",
                       job->totals.ended_by, job->totals.snapshots - 1);
    itr_report_number(report, "tracers", (double)tracers);
    itr_report_number(report, "tracers_absent_at_end", (double)absent);
    itr_report_number(report, "samples", (double)samples);
    itr_report_say(report, ITR_READ, "%" PRId64 " sample%s of %" PRId64 " tracer%s.", samples,
                   itr_plural(samples), tracers, itr_plural(tracers));
    double sample = itr_settings_number(job->request->settings, "input.sample");
    if (sample < 1)
        itr_report_say(report, ITR_WARNING,
                       "These are a sample of about %g%% of the input's tracers (input.sample).",
                       100 * sample);
    int64_t resumed = job->totals.resumed_snapshots;
    itr_report_number(report, "resumed_snapshots", (double)resumed);
    if (resumed > 0)
        itr_report_say(report, ITR_READ,
                       "A checkpoint gave the state after %" PRId64 " snapshot%s.", resumed,
                       itr_plural(resumed));
    else if (job->request->resume)
        itr_report_say(report, ITR_READ, "There was no checkpoint to resume from.");
    if (absent > 0 && !info->fields.tracer_time)
        itr_report_say(report, ITR_READ,
                       "The last snapshot lacks %" PRId64 " tracer%s, whose last state is kept.",
                       absent, itr_plural(absent));
    return samples;
}

/* Collective. */
static void summarize_work(run *job, int64_t samples)
{
    itr_report *report = job->report;
    int ranks = job->team.size, threads = job->resources.threads;
    itr_report_number(report, "ranks", ranks);
    itr_report_number(report, "threads", threads);
    itr_report_text(report, "device", job->resources.device);
    double seconds = itr_meter_summarize(&job->meter, job->team, report);
    if (job->totals.freeing_host_s > MAX(seconds / 4, 1))
        itr_report_say(report, ITR_WARNING,
                       "Checkpoints that emptied the host's buffer took %.0f%% of the time; a "
                       "larger insitu.buffer_megabytes makes them fewer.",
                       100 * job->totals.freeing_host_s / seconds);
    double rate = (double)samples / seconds;
    g_autofree char *speed =
        rate < 1e5 ? g_strdup_printf("%.0f", rate) : g_strdup_printf("%.2f million", rate / 1e6);
    itr_report_say(report, ITR_SOLVED,
                   "In %.2f s, at %s samples a second, on %d rank%s of %d thread%s (%s).", seconds,
                   speed, ranks, itr_plural(ranks), threads, itr_plural(threads),
                   job->resources.device);
}

static void summarize_files(const run *job)
{
    int64_t frames = itr_destination_count_frames(job->destination);
    itr_report_number(job->report, "checkpoints", (double)job->totals.checkpoints);
    itr_report_number(job->report, "frames", (double)frames);
    g_autofree char *counted = g_strdup_printf("%" PRId64 " frame%s, ", frames, itr_plural(frames));
    itr_report_say(job->report, ITR_WRITTEN, "%s: final.h5, %sconfig.ini and summary.json.",
                   job->request->out, frames > 0 ? counted : "");
}

/* The settings, under a comment with the command that repeats the run. */
static char *config_of(const run *job)
{
    const itr_run_request *request = job->request;
    GString *config = g_string_new(request->arrays   ? "# Its input was arrays in memory."
                                   : request->inputs ? REPEAT("run")
                                                     : REPEAT("listen"));
    for (const char *const *input = request->inputs; input && *input; input++) {
        g_autofree char *path = g_canonicalize_filename(*input, NULL);
        g_autofree char *readable = g_strdelimit(g_utf8_make_valid(path, -1), "\r\n", '?');
        g_autofree char *quoted = g_shell_quote(readable);
        g_string_append_printf(config, " %s", quoted);
    }
    g_autoptr(itr_settings) settings = job->steering ? itr_steering_replay_settings(job->steering)
                                                     : itr_settings_copy(request->settings);
    g_autofree char *ini = itr_settings_to_ini(settings);
    g_string_append_printf(config, "\n\n%s", ini);
    return g_string_free(config, FALSE);
}

itr_status itr_run_inputs(const char *config, char ***inputs, itr_error *err)
{
    g_autofree char *text = NULL;
    ITR_TRY(itr_file_read_text(config, LONGEST_CONFIG_BYTES, &text, err));
    char *line = strstr(text, REPEAT("run"));
    if (line)
        line[strcspn(line, "\r\n")] = '\0';
    if (!line || !g_shell_parse_argv(line + strlen(REPEAT("run")), NULL, inputs, NULL))
        return itr_fail(err, "%s: names no inputs; give them in place of the result, with --config",
                        config);
    return ITR_OK;
}

static itr_status perform(run *job, itr_error *err)
{
    itr_report_text(job->report, "program", "iontrace");
    itr_report_text(job->report, "program_version", ITR_VERSION);
    itr_report_number(job->report, "format_version", SUMMARY_FORMAT_VERSION);
    double stop_after_s = job->request->stop_after_s;
    job->stop =
        (itr_stop){job->request->cancel, stop_after_s > 0 ? itr_clock_s() + stop_after_s : 0};
    job->meter.reads_memory = job->request->arrays;
    itr_meter_begin_reading(&job->meter);
    ITR_TRY(prepare(job, err));
    if (job->request->catch_signals) {
        itr_signal_catch(SIGTERM);
        itr_signal_catch(SIGXFSZ);
    }
    ITR_TRY(trace(job, err));
    itr_meter_end_reading(&job->meter);
    const itr_steered steered = {job->input, &job->setup, job->reducer_set, &job->triggers};
    if (job->steering)
        ITR_TRY(itr_steering_attach(job->steering, &steered, err));
    const itr_loop_parts parts = {.team = job->team,
                                  .settings = job->request->settings,
                                  .input = job->input,
                                  .tracer_setup = job->tracer_setup,
                                  .reducer_set = job->reducer_set,
                                  .triggers = job->triggers,
                                  .steering = job->steering,
                                  .report = job->report,
                                  .meter = &job->meter,
                                  .destination = job->destination,
                                  .result = job->only_reducer ? NULL : &job->result,
                                  .stop = job->stop,
                                  .resume = job->request->resume,
                                  .show_progress = job->request->show_progress,
                                  .live = itr_request_listens(job->request)};
    ITR_TRY(itr_loop_run(&parts, &job->totals, err));
    if (job->only_reducer)
        return ITR_OK;

    int64_t samples = summarize_tracers(job);
    itr_reducer_set_summarize(job->reducer_set, job->team, job->report);
    if (job->triggers)
        itr_triggers_summarize(job->triggers, job->report);
    summarize_work(job, samples - job->totals.resumed_samples);
    if (!job->destination) {
        job->result->config = config_of(job);
        job->result->summary = itr_report_to_json(job->report);
        return ITR_OK;
    }
    summarize_files(job);
    g_autofree char *config = config_of(job), *summary = itr_report_to_json(job->report);
    return itr_destination_publish(job->destination, config, summary, err);
}

static itr_run_state last_state(const run *job, itr_status status)
{
    if (status == ITR_OK)
        return job->totals.ended_by ? ITR_RUN_STOPPED : ITR_RUN_FINISHED;
    return job->totals.interrupted ? ITR_RUN_STOPPED : ITR_RUN_FAILED;
}

static itr_status perform_and_release(run *job, itr_error *err)
{
    itr_status status = perform(job, err);
    if (job->input)
        itr_input_conclude(job->input, status == ITR_OK ? NULL : err->message);
    itr_triggers_free(job->triggers);
    itr_reducer_set_free(job->reducer_set);
    itr_tracer_setup_free(job->tracer_setup);
    g_clear_pointer(&job->input, itr_input_close);
    itr_steering_close(job->steering, last_state(job, status),
                       status == ITR_OK ? NULL : err->message);
    itr_destination_close(job->destination);
    g_strfreev(job->layouts);
    g_free((void *)job->reducers);
    return status;
}

/* Fill in what the caller left open, and run. *result is set only if it is in memory. */
static itr_status complete_and_run(itr_run_request request, const itr_reducer *only_reducer,
                                   itr_team team, itr_report *report, itr_result **result,
                                   itr_error *err)
{
    g_autoptr(itr_report) unread = report ? NULL : itr_report_create();
    run job = {.request = &request,
               .only_reducer = only_reducer,
               .team = team,
               .report = report ? report : unread,
               .meter = itr_meter_start()};
    g_autoptr(itr_settings) settings =
        request.settings ? itr_settings_copy(request.settings) : itr_run_settings_create();
    request.settings = job.settings = settings;
    g_autofree const itr_reducer **loaded = NULL;
    if (!request.reducers && !only_reducer) {
        ITR_TRY(itr_team_agree(team, itr_reducers_load(settings, &loaded, err), err));
        request.reducers = loaded;
    }
    itr_status status = perform_and_release(&job, err);
    if (status == ITR_OK && result)
        *result = g_steal_pointer(&job.result);
    itr_result_close(job.result);
    return status;
}

itr_status itr_run(const itr_run_request *request, itr_report *report, itr_result **result,
                   itr_error *err)
{
    if (result)
        *result = NULL;
    ITR_TRY(complete_and_run(*request, NULL, ITR_TEAM_OF_ONE, report, result, err));
    return result && request->out ? itr_result_open(request->out, result, err) : ITR_OK;
}

itr_status itr_run_mpi(const itr_run_request *request, MPI_Comm comm, itr_report *report,
                       itr_error *err)
{
    return complete_and_run(*request, NULL, itr_team_of(comm), report, NULL, err);
}

itr_status itr_run_reducer(const itr_run_request *request, const itr_reducer *reducer,
                           itr_error *err)
{
    return complete_and_run(*request, reducer, ITR_TEAM_OF_ONE, NULL, NULL, err);
}
