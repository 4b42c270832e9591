#include "pipeline/run/trace.h"

#include "core/files.h"
#include "io/mesh/run.h"
#include "mapper/tracing/tracing.h"
#include "pipeline/output/progress.h"

#include <inttypes.h>

#define LIST "traced_dumps.txt"

enum { LONGEST_LIST_BYTES = 1 << 26 };

/* Saving paths only flushes them, so it can be far more frequent than checkpoints. */
static const double LONGEST_UNSAVED_S = 60;

static char *list_of_dumps(const itr_input *input)
{
    GString *list =
        g_string_new("# The dumps that the tracers went through: snapshot, time [s], file\n");
    for (int64_t dump = 0; dump < input->info.snapshots; dump++) {
        char time[G_ASCII_DTOSTR_BUF_SIZE];
        g_autofree char *name = g_path_get_basename(itr_input_path(input, dump));
        g_autofree char *shown = g_strescape(name, NULL);
        g_string_append_printf(list, "%" PRId64 " %s %s\n", dump,
                               g_ascii_formatd(time, sizeof time, "%.10g", input->time[dump]),
                               shown);
    }
    return g_string_free(list, FALSE);
}

static itr_status check_same_dumps(const itr_input *input, const char *folder, itr_error *err)
{
    g_autofree char *path = g_build_filename(folder, LIST, NULL), *then = NULL,
                    *now = list_of_dumps(input);
    if (itr_file_read_text(path, LONGEST_LIST_BYTES, &then, &(itr_error){0}) != ITR_OK ||
        g_str_equal(then, now))
        return ITR_OK;
    return itr_fail(
        err,
        "%s: was traced through other dumps than there are now (%s lists them). Tracers are seeded "
        "in the last dump, so a new one changes them all; --force without --resume starts over",
        folder, LIST);
}

static itr_status write_list(const itr_input *input, const char *folder, itr_error *err)
{
    g_autofree char *path = g_build_filename(folder, LIST, NULL), *list = list_of_dumps(input);
    return itr_file_write_text(path, list, err);
}

static itr_status go_back(itr_tracing *tracing, const itr_input *input,
                          const itr_trace_request *request, itr_progress *progress, bool *stopped,
                          itr_error *err)
{
    const double period = MIN(request->save_every_s, LONGEST_UNSAVED_S), started = itr_clock_s();
    const int64_t from = itr_tracing_reached(tracing);
    for (double saved = started; itr_tracing_reached(tracing) > 0;) {
        ITR_TRY(itr_tracing_step(tracing, err));
        const int64_t reached = itr_tracing_reached(tracing);
        itr_progress_update(progress,
                            (double)(from - reached) * (double)itr_mesh_run_of(input)->tracers);
        enum { STOP, SAVE, TOPICS };
        int news[TOPICS] = {itr_stop_look(request->stop),
                            period > 0 &&
                                itr_clock_s() >= (reached > 0 ? saved : started) + period};
        itr_team_reduce(input->team, news, TOPICS, MPI_INT, MPI_MAX);
        if (news[STOP] || news[SAVE]) {
            ITR_TRY(itr_tracing_save(tracing, err));
            saved = itr_clock_s();
        }
        if ((*stopped = news[STOP]))
            return itr_fail(err, "%s: stopped by %s with %" PRId64 " dumps left to trace%s",
                            request->folder ? request->folder : input->paths[0],
                            itr_stop_names[news[STOP]], reached,
                            request->folder ? "; --resume goes on" : "");
    }
    return ITR_OK;
}

static void warn_of_unused_settings(const itr_input *input)
{
    for (const itr_setting *each = itr_mesh_settings; each->key; each++)
        if (g_str_has_prefix(each->key, "trace.") &&
            !itr_settings_is(input->settings, each->key, each->fallback))
            itr_report_say(input->report, ITR_WARNING,
                           "%s was not used: it is for mesh dumps, and this input has tracers of "
                           "its own.",
                           each->key);
}

itr_status itr_trace(itr_input *input, const itr_trace_request *request, bool *stopped,
                     itr_error *err)
{
    if (!itr_mesh_run_of(input)) {
        warn_of_unused_settings(input);
        return ITR_OK;
    }
    const itr_team team = input->team;
    const bool lists = request->lists_dumps && team.rank == 0;
    ITR_TRY(itr_team_agree(
        team, lists && request->resume ? check_same_dumps(input, request->folder, err) : ITR_OK,
        err));
    const double started = itr_clock_s();
    g_autofree char *path =
        request->folder ? g_build_filename(request->folder, "paths.partial", NULL) : NULL;
    g_autoptr(itr_tracing) tracing = NULL;
    ITR_TRY(itr_tracing_begin(input, path, &tracing, err));
    ITR_TRY(itr_team_agree(team, lists ? write_list(input, request->folder, err) : ITR_OK, err));
    itr_progress progress = {0};
    if (team.rank == 0 && request->show_progress)
        progress = itr_progress_start((double)itr_tracing_reached(tracing) *
                                      (double)itr_mesh_run_of(input)->tracers);
    progress.label = "tracing ";
    itr_status status = go_back(tracing, input, request, &progress, stopped, err);
    itr_progress_end(&progress);
    ITR_TRY(status);
    ITR_TRY(itr_tracing_end(tracing, err));
    itr_report_number(input->report, "trace.seconds", itr_clock_s() - started);
    return ITR_OK;
}
