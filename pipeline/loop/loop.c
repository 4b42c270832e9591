#include "core/columns.h"
#include "pipeline/checkpoint/identity.h"
#include "pipeline/loop/steps.h"

#include <math.h>
#include <omp.h>

static itr_status check_frames_of_tests(const itr_loop *run, itr_error *err)
{
    itr_trigger_cadence tests = run->schedule.tests;
    return itr_input_check_frames(run->parts.input, "triggers.every",
                                  tests.frames ? tests.every : 0, err);
}

/* A stream cannot be read again, so its frames outlast a failure, even in place of an earlier
 * result that --force gave up. */
static void keep_frames_of_stream(itr_loop *run)
{
    itr_destination *destination = run->parts.destination;
    if (!run->parts.live || itr_destination_must_match(destination))
        return;
    int64_t frames = itr_destination_count_frames(destination);
    itr_team_broadcast(run->parts.team, &frames, sizeof frames);
    if (frames > 0 && itr_destination_take_over(destination, &(itr_error){0}) == ITR_OK)
        itr_steering_log_take_over(run->steering_log);
}

static itr_status await(itr_loop *run, itr_error *err)
{
    itr_input_news news;
    itr_status status = itr_input_await(run->parts.input, run->saved, &news, err);
    if (status != ITR_OK)
        keep_frames_of_stream(run);
    ITR_TRY(status);
    itr_steering_show_host(run->parts.steering);
    ITR_TRY(check_frames_of_tests(run, err));
    itr_meter_lap(run->parts.meter, ITR_WAITING);
    if (news.restarted || news.kept < run->schedule.next)
        return itr_loop_go_back(run, news.kept, false, err);
    itr_loop_confer(run);
    if (news.save == ITR_SAVE_NOTHING)
        return ITR_OK;
    double started = omp_get_wtime();
    ITR_TRY(itr_loop_save(run, news.save == ITR_SAVE_WITH_HOST, err));
    if (news.save == ITR_SAVE_PROGRESS)
        run->totals.freeing_host_s += omp_get_wtime() - started;
    return ITR_OK;
}

static int64_t count_absent(const itr_block *block)
{
    const float *last = itr_block_last_temperatures(block);
    int64_t absent = 0;
    for (size_t i = 0; i < block->tracers; i++)
        absent += isnan(last[i]) != 0;
    return absent;
}

static itr_status finish(itr_loop *run, itr_error *err)
{
    if (run->totals.tracers == 0)
        return itr_fail(err, "%s: has no tracers, nor has any other snapshot",
                        itr_input_path(run->parts.input, 0));
    const itr_block *block = itr_scatter_block(run->scatter);
    ITR_TRY(itr_loop_make_frame(run, err));
    /* A long run ends with a checkpoint, so that it can be extended. */
    if (run->saved > 0 || run->save_due || run->totals.checkpoints > 0 || run->parts.live)
        ITR_TRY(itr_loop_save(run, false, err));
    run->totals.snapshots = run->schedule.next;
    run->totals.absent = count_absent(block);
    itr_tracer_setup_summarize(run->parts.tracer_setup, block, run->parts.report);
    itr_balance_summarize(run->balance, block->tracers, run->parts.report);
    return itr_loop_write_state(run, true, err);
}

/* Collective. An input that is growing is expected to go on for as long again. */
static itr_status rebalance(itr_loop *run, itr_error *err)
{
    if (itr_balance_is_due(run->balance))
        itr_loop_confer(run);
    if (itr_balance_is_due(run->balance))
        itr_timing_forget(run->timing);
    int64_t end = run->info->snapshots * (run->info->growing ? 2 : 1);
    ITR_TRY(itr_balance_move(run->balance, itr_loop_state_of(run), end - run->schedule.next, err));
    ITR_TRY(
        itr_tracer_setup_follow(run->parts.tracer_setup, itr_scatter_owners(run->scatter), err));
    itr_meter_lap(run->parts.meter, ITR_BALANCING);
    return ITR_OK;
}

/* Collective. */
static itr_status check_input(const itr_loop *run, itr_error *err)
{
    const itr_loop_parts *parts = &run->parts;
    return itr_tracer_setup_suit(parts->tracer_setup, parts->reducer_set,
                                 parts->live ? NULL : parts->input, err);
}

static itr_status run_to_end(itr_loop *run, itr_error *err)
{
    const itr_input_info *info = run->info;
    const bool was_growing = info->growing; /* so its values can be judged only at its end */
    ITR_TRY(check_input(run, err));
    ITR_TRY(check_frames_of_tests(run, err));
    if (run->parts.resume || info->first_snapshot > 0)
        ITR_TRY(itr_loop_go_back(run, info->snapshots, true, err));
    if (run->parts.team.rank == 0 && run->parts.show_progress && !info->growing)
        run->progress =
            itr_progress_start(itr_input_rows_in(info, run->saved, info->snapshots - run->saved));
    ITR_TRY(itr_loop_steer(run, err));
    while (!run->totals.ended_by && (run->schedule.next < info->snapshots || info->growing)) {
        ITR_TRY(itr_loop_save_or_stop_if_due(run, err));
        if (run->schedule.next == info->snapshots) {
            ITR_TRY(await(run, err));
            ITR_TRY(itr_loop_steer(run, err));
            continue;
        }
        ITR_TRY(rebalance(run, err));
        ITR_TRY(itr_loop_advance(run, err));
        ITR_TRY(itr_loop_act(run, err));
        ITR_TRY(itr_loop_steer(run, err));
    }
    if (was_growing)
        ITR_TRY(check_input(run, err));
    return finish(run, err);
}

void itr_loop_begin(itr_loop *run, const itr_loop_parts *parts)
{
    const itr_input_info *info = itr_input_describe(parts->input);
    *run = (itr_loop){.parts = *parts,
                      .info = info,
                      .schedule = itr_schedule_start(info, parts->settings, parts->team.size),
                      .exchange = itr_exchange_create(parts->team),
                      .frames = g_array_new(FALSE, FALSE, sizeof(itr_frame_digest)),
                      .steering_log = itr_steering_log_of(parts->steering),
                      .saved_at = omp_get_wtime()};
    const itr_fields *fields = &itr_reducer_set_setup(parts->reducer_set)->fields;
    run->schedule.times_shocks = fields->shock_share && !info->fields.shock_share;
    run->timing = itr_timing_create(fields, &info->geometry);
    run->balance = itr_balance_create(parts->input, parts->reducer_set, run->exchange);
    run->files = itr_identity_of_files(parts->settings, parts->team);
    itr_loop_start_over(run);
}

void itr_loop_clear(itr_loop *run)
{
    itr_scatter_free(run->scatter);
    itr_timing_free(run->timing);
    g_clear_pointer(&run->files, g_key_file_unref);
    g_clear_pointer(&run->frames, g_array_unref);
    g_clear_pointer(&run->balance, itr_balance_free);
    itr_exchange_free(run->exchange);
}

itr_status itr_loop_run(const itr_loop_parts *parts, itr_loop_totals *totals, itr_error *err)
{
    itr_loop run;
    itr_loop_begin(&run, parts);
    itr_meter_lap(parts->meter, ITR_STARTING);
    itr_status status = run_to_end(&run, err);
    itr_progress_end(&run.progress);
    *totals = run.totals;
    itr_loop_clear(&run);
    return status;
}
