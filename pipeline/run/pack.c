#include "pipeline/run/pack.h"

#include "core/columns.h"
#include "core/files.h"
#include "core/text.h"
#include "io/mesh/run.h"
#include "io/plausible.h"
#include "io/store/folders.h"
#include "mapper/archive.h"
#include "mapper/schedule.h"
#include "mapper/timing.h"
#include "pipeline/output/progress.h"
#include "pipeline/run/trace.h"

#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

const itr_setting *const itr_pack_settings[] = {itr_input_settings, itr_mesh_settings,
                                                itr_archive_settings, NULL};

typedef struct {
    const itr_pack_request *request;
    itr_team team;
    itr_input *input;
    const itr_input_info *info;
    bool times_shocks;
    itr_fields fields; /* of the store */
    itr_archive *archive;
} packing;

static itr_status put(void *archive, const itr_block *block, itr_error *err G_GNUC_UNUSED)
{
    itr_archive_put(archive, block);
    return ITR_OK;
}

/* A store keeps the frames that it has, since it cannot be given others. */
static bool is_frame(const packing *job, int64_t snapshot)
{
    int64_t every = itr_settings_integer(job->request->settings, "store.every");
    if (job->info->frame)
        return job->info->frame[snapshot];
    return snapshot == 0 || snapshot == job->info->snapshots - 1 ||
           (every > 0 && snapshot % every == 0);
}

static itr_round round_from(const packing *job, int64_t first)
{
    const itr_input_info *info = job->info;
    int64_t length = itr_settings_integer(job->request->settings, "store.block_snapshots");
    int64_t limit = first + 1;
    while (limit < MIN(info->snapshots, first + ITR_ARCHIVE_LONGEST_ROUND) &&
           !is_frame(job, limit - 1) &&
           (length == 0 || (limit - info->first_snapshot) % length != 0))
        limit++;
    int64_t end = itr_round_end(info, job->team.size, job->times_shocks, first, limit);
    return (itr_round){.first_snapshot = first,
                       .snapshots = (int)(end - first),
                       .time = info->time + first,
                       .frame = is_frame(job, end - 1),
                       .timed = job->times_shocks && itr_timing_needs(info, end - 1)};
}

static double all_rows(const itr_input_info *info)
{
    return itr_input_rows_in(info, info->first_snapshot, info->snapshots - info->first_snapshot);
}

static itr_status copy(const packing *job, itr_progress *progress, itr_error *err)
{
    double rows = 0;
    for (int64_t first = job->info->first_snapshot; first < job->info->snapshots;) {
        itr_round round = round_from(job, first);
        itr_status status =
            itr_input_read(job->input, first, round.snapshots, itr_round_has_frame_fields(&round),
                           put, job->archive, err);
        ITR_TRY(itr_archive_add(job->archive, round, first, status, err));
        first += round.snapshots;
        rows += itr_input_rows_in(job->info, round.first_snapshot, round.snapshots);
        itr_progress_update(progress, rows);
    }
    return itr_archive_end(job->archive, err);
}

/* A store would replace the files that are about to be read, or hide them from later runs. */
static itr_status check_apart(const packing *job, itr_error *err)
{
    const itr_pack_request *request = job->request;
    for (const char *const *path = request->inputs; *path; path++) {
        g_autofree char *parent = g_build_filename(*path, "..", NULL);
        if (itr_file_is_same(*path, request->out) ||
            (itr_store_recognise(*path) && itr_store_recognise(request->out) &&
             itr_file_is_same(parent, request->out)))
            return itr_fail(err, "%s: is part of the input; choose another --out", request->out);
    }
    return ITR_OK;
}

static void summarize(const packing *job, itr_report *report)
{
    int64_t end, bytes = 0;
    g_autoptr(GArray) blocks = itr_store_list(job->request->out, &end);
    for (guint i = 0; i < blocks->len; i++) {
        g_autofree char *path =
            itr_store_block_path(job->request->out, g_array_index(blocks, int64_t, i));
        struct stat found;
        bytes += stat(path, &found) == 0 ? found.st_size : 0;
    }
    itr_report_say(report, ITR_WRITTEN, "%s: %.3g MB in %u file%s, %.3g bytes a sample.",
                   job->request->out, (double)bytes / 1e6, blocks->len, itr_plural(blocks->len),
                   (double)bytes / MAX(all_rows(job->info), 1));
}

static itr_status open_archive(const packing *job, const char *directory, itr_archive **archive,
                               itr_error *err)
{
    const itr_archive_setup setup = {.team = job->team,
                                     .settings = job->request->settings,
                                     .fields = &job->fields,
                                     .geometry = &job->info->geometry,
                                     .directory = directory,
                                     .name = itr_input_namer,
                                     .source = job->input};
    return itr_archive_open(&setup, archive, err);
}

static itr_status fill(const packing *job, itr_error *err)
{
    ITR_TRY(itr_archive_begin(job->archive, 0, err));
    ITR_TRY(itr_archive_begin(job->archive, job->info->first_snapshot, err));
    itr_progress progress = {0};
    if (job->team.rank == 0 && !job->request->quiet)
        progress = itr_progress_start(all_rows(job->info));
    itr_status status = copy(job, &progress, err);
    itr_progress_end(&progress);
    itr_error second_failure;
    if (status != ITR_OK) /* a part could pass for the whole */
        itr_archive_begin(job->archive, 0, &second_failure);
    return status;
}

/* The earlier store may be all that is left of a run, so it stays until the new one is whole. */
static itr_status replace(packing *job, itr_error *err)
{
    const char *out = job->request->out;
    g_autoptr(itr_archive) earlier = g_steal_pointer(&job->archive);
    g_autofree char *waiting = g_build_filename(out, "pack.partial", NULL);
    itr_status status = open_archive(job, waiting, &job->archive, err);
    if (status == ITR_OK)
        status = fill(job, err);
    g_clear_pointer(&job->archive, itr_archive_free);
    if (status == ITR_OK)
        status = itr_archive_begin(earlier, 0, err);
    if (job->team.rank == 0) {
        if (status == ITR_OK)
            status = itr_store_move(waiting, out, err);
        rmdir(waiting);
    }
    return itr_team_agree(job->team, status, err);
}

/* Collective. A store states its units and molecular weight, so neither may be in doubt. */
static itr_status settle_doubts(packing *job, itr_error *err)
{
    job->fields = job->info->fields;
    ITR_TRY(itr_input_given_mu(job->request->settings, &job->fields.mu, err));
    if (itr_mesh_run_of(job->input)) /* which has asked for its units, and cannot be read yet */
        return ITR_OK;
    return itr_input_check_values(job->input, ITR_FOR_A_STORE, err);
}

static itr_status pack(packing *job, itr_report *report, itr_error *err)
{
    const itr_pack_request *request = job->request;
    ITR_TRY(
        itr_input_open(request->inputs, request->settings, job->team, report, &job->input, err));
    job->info = itr_input_describe(job->input);
    job->times_shocks = itr_timing_applies(job->info);
    ITR_TRY(itr_team_agree(job->team, check_apart(job, err), err));
    ITR_TRY(settle_doubts(job, err));
    job->fields.shock_share |= job->times_shocks;
    ITR_TRY(open_archive(job, request->out, &job->archive, err));
    bool taken = itr_archive_is_taken(job->archive);
    if (taken && !request->force)
        return itr_fail(err, "%s: already holds a store; --force replaces it", request->out);
    const itr_trace_request tracing = {
        .folder = request->out, .show_progress = !request->quiet, .save_every_s = INFINITY};
    ITR_TRY(itr_trace(job->input, &tracing, &(bool){false}, err));
    ITR_TRY(taken ? replace(job, err) : fill(job, err));
    itr_input_conclude(job->input, NULL);
    if (job->team.rank == 0)
        summarize(job, report);
    return ITR_OK;
}

itr_status itr_pack(const itr_pack_request *request, itr_team team, itr_report *report,
                    itr_error *err)
{
    packing job = {.request = request, .team = team};
    itr_status status = pack(&job, report, err);
    itr_archive_free(job.archive);
    itr_input_close(job.input);
    return status;
}
