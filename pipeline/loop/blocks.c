/* Rounds and blocks: reading, exchanging and reducing. */
#include "core/columns.h"
#include "core/stop.h"
#include "pipeline/loop/steps.h"

#include <math.h>
#include <omp.h>
#include <signal.h>

static void tell_observer(const itr_loop *run, itr_loop_step step)
{
    if (run->parts.after_step)
        run->parts.after_step(run->parts.observer, step);
}

static itr_status put(void *context, const itr_block *block, itr_error *err G_GNUC_UNUSED)
{
    itr_loop *run = context;
    itr_balance_count_reading(run->balance, itr_meter_lap(run->parts.meter, ITR_READING));
    run->rows_read += (double)block->tracers * block->snapshots;
    itr_scatter_put(run->scatter, block);
    itr_balance_count_reading(run->balance, itr_meter_lap(run->parts.meter, ITR_EXCHANGING));
    return ITR_OK;
}

/* Few runs gain tracers, so birth fields stay behind until one is seen to. */
static itr_births births_of(const itr_loop *run, const itr_round *round)
{
    if (!run->info->repeats_births || run->gains_tracers)
        return ITR_BIRTHS_IF_NEW_TO_RANK;
    return round->first_snapshot > run->info->first_snapshot ? ITR_BIRTHS_NEVER : ITR_BIRTHS_ALWAYS;
}

/* Collective: read a part of a round and set it on its way, unless some rank has failed. */
static itr_status send(itr_loop *run, const itr_round *round, int part, itr_status status,
                       itr_error *err)
{
    itr_meter *meter = run->parts.meter;
    itr_meter_begin_reading(meter);
    const itr_read_scope scope = {part, round->later_parts, births_of(run, round)};
    if (status == ITR_OK)
        status = itr_input_read_some(run->parts.input, round->first_snapshot, round->snapshots,
                                     itr_round_has_frame_fields(round), scope, put, run, err);
    itr_meter_end_reading(meter);
    tell_observer(run, ITR_STEP_READ);
    itr_balance_count_reading(run->balance, itr_meter_lap(run->parts.meter, ITR_READING));
    itr_scatter_flush(run->scatter);
    itr_meter_lap(meter, ITR_EXCHANGING);
    for (int rank = 0; rank < run->parts.team.size; rank++) {
        double bytes = (double)itr_exchange_appended(run->exchange, rank);
        meter->bytes_scattered += bytes;
        meter->bytes_sent += rank == run->parts.team.rank ? 0 : bytes;
    }
    status = itr_exchange_start(run->exchange, status, err);
    itr_meter_lap(run->parts.meter, ITR_WAITING);
    return status;
}

/* A run does at least one block if it has one, so that a chain of them comes to an end. */
static itr_stop_cause cause_to_stop(const itr_loop *run)
{
    itr_stop stop = run->parts.stop;
    if (!run->has_advanced && run->schedule.next < run->info->snapshots)
        stop.at_s = 0;
    return itr_stop_look(stop);
}

void itr_loop_confer(itr_loop *run)
{
    enum { TRACERS, SAVE_DUE, STOP_HOST, MAIL, SPAN, STOP, TOPICS = STOP + ITR_STOPS };
    double period = itr_settings_number(run->parts.settings, "checkpoint.seconds");
    int64_t sums[TOPICS] = {
        [TRACERS] = (int64_t)itr_scatter_block(run->scatter)->tracers,
        [SAVE_DUE] = period > 0 && omp_get_wtime() >= run->saved_at + period,
        [STOP_HOST] = itr_signal_take(SIGUSR1),
        [MAIL] = itr_status_writer_has_mail(itr_steering_log_writer(run->steering_log)),
        [SPAN] = itr_balance_has_span(run->balance, run->totals.tracers)};
    sums[STOP + cause_to_stop(run)] = 1;
    itr_team_reduce(run->parts.team, sums, TOPICS, MPI_INT64_T, MPI_SUM);
    run->totals.tracers = sums[TRACERS];
    run->save_due = sums[SAVE_DUE] > 0;
    for (int cause = ITR_NO_STOP + 1; cause < ITR_STOPS; cause++)
        run->stopping = sums[STOP + cause] > 0 ? (itr_stop_cause)cause : run->stopping;
    run->mail = sums[MAIL] > 0;
    if (sums[SPAN] > 0)
        itr_balance_compare(run->balance);
    if (sums[STOP_HOST] > 0)
        itr_input_ask_host(run->parts.input, (itr_request){.checkpoint = true, .stop = true});
}

/* A block keeps frame fields only if it ends in a frame. */
static void time_shocks(itr_loop *run, const itr_round *round)
{
    itr_block *block = (itr_block *)itr_scatter_block(run->scatter);
    itr_timing_take(run->timing, block);
    const itr_columns columns = itr_columns_of(&run->info->fields);
    if (!round->frame)
        itr_block_drop(block, &columns, ITR_FRAME_COLUMN);
}

/* Collective. A part that brings new tracers without their birth fields is sent again. */
static itr_status take(itr_loop *run, const itr_round *round, int part, itr_status status,
                       itr_error *err)
{
    itr_exchange_finish(run->exchange);
    itr_meter_lap(run->parts.meter, ITR_WAITING);
    int has_new = status == ITR_OK && !itr_scatter_take(run->scatter);
    itr_meter_lap(run->parts.meter, ITR_EXCHANGING);
    if (births_of(run, round) != ITR_BIRTHS_NEVER)
        return status;
    itr_team_reduce(run->parts.team, &has_new, 1, MPI_INT, MPI_MAX);
    itr_meter_lap(run->parts.meter, ITR_WAITING);
    run->gains_tracers = has_new;
    return has_new ? take(run, round, part, send(run, round, part, status, err), err) : status;
}

static itr_status receive(itr_loop *run, const itr_round *round, int part, itr_status status,
                          itr_error *err)
{
    const bool is_whole = part == round->later_parts;
    status = take(run, round, part, status, err);
    if (status == ITR_OK)
        status = itr_scatter_place(run->scatter, part == 0 ? round : NULL, err);
    if (status == ITR_OK && is_whole && round->timed)
        time_shocks(run, round);
    if (round->first_snapshot == run->info->first_snapshot) /* it took more room than others will */
        itr_exchange_release(run->exchange);
    tell_observer(run, ITR_STEP_PLACED);
    itr_meter_lap(run->parts.meter, ITR_EXCHANGING);
    if (is_whole && run->schedule.next == run->schedule.block_end)
        itr_loop_confer(run);
    itr_meter_lap(run->parts.meter, ITR_WAITING);
    return status;
}

/* Collective: bring a round into the block, with nothing to do meanwhile. */
static itr_status fetch(itr_loop *run, const itr_round *round, itr_error *err)
{
    itr_status status = ITR_OK;
    for (int part = 0; part <= round->later_parts; part++) {
        ITR_TRY(send(run, round, part, status, err));
        status = receive(run, round, part, ITR_OK, err);
    }
    return itr_team_agree(run->parts.team, status, err);
}

void itr_loop_show_progress(const itr_loop *run, int64_t done)
{
    const itr_input_info *info = run->info;
    itr_status_writer_book(itr_steering_log_writer(run->steering_log), run->parts.meter->seconds);
    itr_status_writer_advance(itr_steering_log_writer(run->steering_log), done - 1,
                              done > 0 ? info->time[done - 1] : NAN,
                              info->growing ? NAN : (double)done / (double)info->snapshots);
}

static itr_status take_in(itr_loop *run, const itr_block *block, itr_error *err)
{
    itr_input_digest_add(&run->digest, run->parts.input, block, run->parts.team,
                         itr_reducer_set_setup(run->parts.reducer_set)->threads);
    return itr_tracer_setup_apply(run->parts.tracer_setup, block, err);
}

static itr_status reduce(itr_loop *run, itr_error *err)
{
    const itr_block *block = itr_scatter_block(run->scatter);
    ITR_TRY(take_in(run, block, err));
    tell_observer(run, ITR_STEP_SET_UP);
    ITR_TRY(itr_balance_reduce(run->balance, block, err));
    tell_observer(run, ITR_STEP_REDUCED);
    run->rows_done += itr_input_rows_in(run->info, block->first_snapshot, block->snapshots);
    itr_progress_update(&run->progress, run->rows_done);
    itr_loop_show_progress(run, block->first_snapshot + block->snapshots);
    itr_meter_lap(run->parts.meter, ITR_REDUCING);
    return ITR_OK;
}

static itr_status reduce_and_recall(itr_loop *run, itr_error *err)
{
    ITR_TRY(reduce(run, err));
    bool last = run->schedule.next == run->info->snapshots && !run->info->growing;
    ITR_TRY(itr_reducer_set_recall(run->parts.reducer_set, last, err));
    itr_meter_lap(run->parts.meter, ITR_REDUCING);
    return ITR_OK;
}

static bool must_pause(const itr_loop *run, const itr_round *round)
{
    const itr_schedule *schedule = &run->schedule;
    return schedule->next == schedule->block_end &&
           (round->frame || schedule->next == run->info->snapshots || run->save_due ||
            run->stopping || run->mail || schedule->next - 1 == schedule->halt ||
            itr_balance_is_due(run->balance) ||
            itr_schedule_tests_triggers(schedule, schedule->next - 1));
}

/* Collective. Checkpoints and moves between ranks leave out what timing keeps of the last snapshot,
 * so that is read again. */
static itr_status resume_timing(itr_loop *run, itr_error *err)
{
    int64_t last = run->schedule.next - 1;
    if (!run->schedule.times_shocks || !itr_timing_needs(run->info, last) ||
        itr_timing_has_taken(run->timing, last))
        return ITR_OK;
    ITR_TRY(itr_loop_read_last_again(run, true, err));
    itr_timing_take(run->timing, itr_scatter_block(run->scatter));
    return ITR_OK;
}

itr_status itr_loop_advance(itr_loop *run, itr_error *err)
{
    ITR_TRY(resume_timing(run, err));
    itr_status status = ITR_OK;
    itr_round round = {0};
    run->has_advanced = true;
    for (bool first = true; first || !must_pause(run, &round); first = false) {
        round = itr_schedule_advance(&run->schedule, run->totals.tracers);
        for (int part = 0; part <= round.later_parts; part++) {
            ITR_TRY(send(run, &round, part, status, err));
            status = part == 0 && round.starts_block && !first ? reduce(run, err) : ITR_OK;
            status = receive(run, &round, part, status, err);
        }
    }
    ITR_TRY(itr_team_agree(run->parts.team, status, err));
    itr_meter_lap(run->parts.meter, ITR_WAITING);
    status = itr_team_agree(run->parts.team, reduce_and_recall(run, err), err);
    itr_meter_lap(run->parts.meter, ITR_WAITING);
    return status;
}

/* Collective: go on to a snapshot, which is read with its positions if it is a `frame`. */
static itr_status skim_to(itr_loop *run, itr_schedule *schedule, int64_t last, bool frame,
                          itr_error *err)
{
    itr_team team = run->parts.team;
    for (schedule->halt = last; schedule->next <= last;) {
        itr_round round = itr_schedule_advance(schedule, run->totals.tracers);
        round.frame = frame && schedule->next > last;
        ITR_TRY(fetch(run, &round, err));
        if (schedule->next == schedule->block_end)
            ITR_TRY(itr_team_agree(team, take_in(run, itr_scatter_block(run->scatter), err), err));
    }
    return ITR_OK;
}

itr_status itr_loop_skim(itr_loop *run, int64_t end, const GArray *frames, bool *same,
                         itr_error *err)
{
    itr_team team = run->parts.team;
    itr_schedule schedule = itr_schedule_start(run->info, run->parts.settings, team.size);
    schedule.every = schedule.tests.every = 0;
    for (guint i = 0; i < frames->len && *same; i++) {
        itr_frame_digest then = g_array_index(frames, itr_frame_digest, i);
        bool readable = then.snapshot >= schedule.next && then.snapshot < end &&
                        (!run->info->frame || run->info->frame[then.snapshot]);
        if (!readable)
            continue;
        ITR_TRY(skim_to(run, &schedule, then.snapshot, true, err));
        const itr_block *block = itr_scatter_block(run->scatter);
        *same = itr_frame_digest_of(run->parts.input, block, team).digest == then.digest;
    }
    return *same ? skim_to(run, &schedule, end - 1, false, err) : ITR_OK;
}

itr_status itr_loop_read_last_again(itr_loop *run, bool frame, itr_error *err)
{
    int64_t last = run->schedule.next - 1;
    const itr_round round = {last, 1, run->info->time + last, .starts_block = true, .frame = frame};
    ITR_TRY(fetch(run, &round, err));
    itr_tracer_setup_rescale(run->parts.tracer_setup, itr_scatter_block(run->scatter));
    return ITR_OK;
}

itr_status itr_loop_make_frame(itr_loop *run, itr_error *err)
{
    const itr_block *block = itr_scatter_block(run->scatter);
    bool needs_frame = run->info->fields.position_axes || run->info->fields.velocity_axes;
    if (needs_frame && !block->position[0] && !block->velocity[0]) {
        ITR_TRY(itr_loop_read_last_again(run, true, err));
        /* Another beside a host's would be pruned at once, unless the input lacks its start. */
        if (!run->saved_with_host || run->info->first_snapshot > 0)
            run->saved = MIN(run->saved, run->schedule.next - 1);
    }
    return ITR_OK;
}
