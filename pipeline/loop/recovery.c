/* Saving the state, and going back to a saved one or to the start. */
#include "pipeline/checkpoint/checkpoints.h"
#include "pipeline/loop/steps.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>

itr_state itr_loop_state_of(itr_loop *run)
{
    return (itr_state){run->parts.team,
                       run->scatter,
                       run->parts.reducer_set,
                       run->parts.triggers,
                       &run->info->geometry,
                       &run->digest,
                       run->frames,
                       run->files};
}

/* A checkpoint would displace a finished result before the run is known to repeat it. A host's
 * stream is refused at that point, and files are read to the end without any. */
static bool writes_checkpoints(const itr_loop *run)
{
    const itr_destination *destination = run->parts.destination;
    return destination && (run->parts.live || !itr_destination_must_match(destination));
}

itr_status itr_loop_save(itr_loop *run, bool with_host, itr_error *err)
{
    int64_t done = run->schedule.next;
    if (writes_checkpoints(run) && (done > run->saved || (with_host && done > 0))) {
        ITR_TRY(itr_checkpoints_add(run->parts.destination, itr_loop_state_of(run), run->info,
                                    with_host, err));
        run->totals.checkpoints++;
        run->saved_with_host = with_host;
        g_autofree char *path = itr_destination_checkpoint(run->parts.destination,
                                                           (itr_checkpoint_name){done, with_host});
        if (run->parts.team.rank == 0)
            itr_meter_count_file(run->parts.meter, path);
        itr_steering_log_take_over(run->steering_log);
        itr_status_writer_flush(
            itr_steering_log_writer(run->steering_log)); /* the curves so far are not made again */
    }
    run->saved = done;
    run->save_due = false;
    run->saved_at = omp_get_wtime();
    itr_meter_lap(run->parts.meter, ITR_WRITING);
    return ITR_OK;
}

itr_status itr_loop_save_or_stop_if_due(itr_loop *run, itr_error *err)
{
    if (run->save_due || run->stopping)
        ITR_TRY(itr_loop_save(run, false, err));
    if (!run->stopping)
        return ITR_OK;
    const char *cause = itr_stop_names[run->stopping];
    if (!writes_checkpoints(run))
        return itr_fail(err, "stopped by %s", cause);
    run->totals.interrupted = run->saved > 0;
    return itr_fail(err, "%s: stopped by %s after %" PRId64 " snapshots; --resume goes on",
                    itr_destination_path(run->parts.destination), cause, run->saved);
}

/* Collective: whether the restored snapshot is as it was, if the input has it. */
static itr_status compare_last_snapshot(itr_loop *run, bool *same, itr_error *err)
{
    *same = true;
    if (run->schedule.next == run->info->first_snapshot)
        return ITR_OK;
    const itr_block *block = itr_scatter_block(run->scatter);
    size_t tracers = block->tracers;
    float *saved[ITR_HISTORY_FIELDS] = {0};
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        if (block->history[field])
            saved[field] = g_memdup2(block->history[field], tracers * sizeof(float));
    itr_status status = itr_loop_read_last_again(run, false, err);
    int differs = block->tracers != tracers;
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++) {
        for (size_t i = 0; saved[field] && i < tracers; i++) {
            float then = saved[field][i], now = block->history[field][i];
            differs |= isnan(then) ? !isnan(now) : now != then && !(now <= 0); /* or repaired */
        }
        g_free(saved[field]);
    }
    itr_team_reduce(run->parts.team, &differs, 1, MPI_INT, MPI_MAX);
    *same = !differs;
    return status;
}

void itr_loop_start_over(itr_loop *run)
{
    itr_scatter_free(run->scatter);
    run->scatter =
        itr_scatter_create(run->exchange, &itr_reducer_set_setup(run->parts.reducer_set)->fields,
                           itr_input_namer, run->parts.input);
    itr_scatter_use_threads(run->scatter, itr_reducer_set_setup(run->parts.reducer_set)->threads,
                            itr_share_out);
    itr_scatter_sample(run->scatter, itr_settings_number(run->parts.settings, "input.sample"));
    itr_timing_forget(run->timing);
    itr_balance_reset(run->balance);
    run->digest = (itr_input_digest){0};
    run->saved_with_host = false;
    g_array_set_size(run->frames, 0);
    itr_tracer_setup_reset(run->parts.tracer_setup);
    itr_reducer_set_reset(run->parts.reducer_set);
    if (run->parts.triggers)
        itr_triggers_restore(run->parts.triggers, NULL);
}

/* Collective: the latest checkpoint of at most `most` snapshots whose time fits, if any. */
static itr_status load(itr_loop *run, int64_t most, itr_error *err)
{
    itr_loop_start_over(run);
    ITR_TRY(itr_checkpoints_restore(run->parts.destination, itr_loop_state_of(run), run->info, most,
                                    &run->saved, err));
    itr_schedule_seek(&run->schedule, run->saved);
    return ITR_OK;
}

/* Collective: whether all snapshots of the checkpoint are as they were, if the input has them. They
 * are read again only if their files may have changed. Text was read whole when the run began, so
 * the stamps of its files came too late. */
static itr_status compare_all_snapshots(itr_loop *run, bool *same, itr_error *err)
{
    const itr_loop_parts *parts = &run->parts;
    if (parts->live || run->info->first_snapshot > 0)
        return ITR_OK;
    const itr_input_digest then = itr_input_digest_total(run->digest, parts->team);
    itr_input_digest now = {.stamps = itr_input_stamps(parts->input, 0, run->saved, parts->team)};
    if (itr_input_digest_total(now, parts->team).stamps == then.stamps &&
        !run->info->fields.tracer_time)
        return ITR_OK;
    g_autoptr(GArray) frames = g_array_copy(run->frames);
    itr_loop_start_over(run);
    ITR_TRY(itr_loop_skim(run, run->saved, frames, same, err));
    now = run->digest;
    *same &= itr_input_digest_total(now, parts->team).values == then.values;
    ITR_TRY(*same ? load(run, run->saved, err) : ITR_OK);
    run->digest = now;
    return ITR_OK;
}

/* Collective: go back to the latest checkpoint, of at most `most` snapshots, from which the input
 * goes on; or else to the start. */
static itr_status restore(itr_loop *run, int64_t most, itr_error *err)
{
    for (bool same = false; !same; most = run->saved - 1) {
        ITR_TRY(load(run, most, err));
        if (run->saved == 0)
            break;
        ITR_TRY(compare_last_snapshot(run, &same, err));
        if (same)
            ITR_TRY(compare_all_snapshots(run, &same, err));
    }
    run->totals.resumed_snapshots = run->saved;
    run->totals.resumed_samples = itr_reducer_set_counts(run->parts.reducer_set)->samples;
    itr_loop_confer(run);
    itr_meter_lap(run->parts.meter, ITR_STARTING);
    return ITR_OK;
}

itr_status itr_loop_go_back(itr_loop *run, int64_t kept, bool resuming, itr_error *err)
{
    if (!run->parts.destination)
        return itr_fail(err, "%s: the input does not hold the run from its start",
                        itr_input_path(run->parts.input, run->info->first_snapshot));
    ITR_TRY(restore(run, kept, err));
    const itr_destination *destination = run->parts.destination;
    if (run->saved == 0)
        ITR_TRY(itr_team_agree(run->parts.team,
                               itr_checkpoints_allow_start(destination, run->info, resuming, err),
                               err));
    itr_destination_rewind(destination, run->saved);
    if (run->saved > 0)
        itr_steering_log_take_over(run->steering_log);
    bool changed = false;
    ITR_TRY(itr_steering_rewind(run->parts.steering, run->saved - 1, &changed, err));
    itr_loop_follow_steering(run);
    itr_loop_show_progress(run, run->saved);
    /* Triggers that steering had added find their past in the checkpoint. */
    return changed && run->saved > 0 ? restore(run, run->saved, err) : ITR_OK;
}
