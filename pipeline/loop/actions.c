/* What settings, triggers and steering call for between blocks. */
#include "mapper/stream/listener.h"
#include "pipeline/loop/steps.h"
#include "pipeline/output/output.h"

itr_status itr_loop_write_state(itr_loop *run, bool final, itr_error *err)
{
    const itr_destination *destination = run->parts.destination;
    if (!destination && !(final && run->parts.result))
        return ITR_OK;
    g_autofree char *path = !destination ? NULL
                            : final      ? itr_destination_final(destination)
                                    : itr_destination_frame(destination, run->schedule.next - 1);
    itr_scatter_keep_last(run->scatter); /* which makes room for the rows */
    const itr_block *block = itr_scatter_block(run->scatter);
    g_autoptr(itr_means) means =
        itr_means_create(itr_reducer_set_schema(run->parts.reducer_set), block);
    itr_output output = {path, run->parts.result, &run->info->geometry, block, final, means};
    ITR_TRY(itr_output_write(&output, run->parts.reducer_set, run->exchange, err));
    itr_meter_lap(run->parts.meter, ITR_WRITING);
    if (!destination)
        return ITR_OK;
    itr_team team = run->parts.team;
    if (team.rank == 0)
        itr_meter_count_file(run->parts.meter, path);
    itr_means_plot(means, team, itr_steering_log_writer(run->steering_log));
    if (!final) {
        itr_frame_digest frame = itr_frame_digest_of(run->parts.input, block, team);
        g_array_append_val(run->frames, frame);
    }
    if (!final && !itr_destination_replaces(destination))
        itr_steering_log_take_over(run->steering_log);
    ITR_TRY(itr_team_agree(
        team,
        team.rank == 0 ? itr_reducer_set_written(run->parts.reducer_set, path, final, err) : ITR_OK,
        err));
    itr_meter_lap(run->parts.meter, ITR_WRITING);
    return ITR_OK;
}

/* Collective: take actions at the snapshot last reduced, on behalf of `who`. Without a host, the
 * run itself checkpoints or stops. */
static itr_status carry_out(itr_loop *run, unsigned actions, const char *who, itr_error *err)
{
    const itr_loop_parts *parts = &run->parts;
    if (actions & (ITR_DO_FRAME | ITR_DO_MAP))
        ITR_TRY(itr_loop_write_state(run, false, err));
    if (actions & ITR_DO_MAP) {
        g_autofree char *frame = itr_destination_frame(parts->destination, run->schedule.next - 1);
        ITR_TRY(
            itr_team_agree(parts->team,
                           parts->team.rank == 0
                               ? itr_triggers_draw(parts->triggers, parts->reducer_set, frame, err)
                               : ITR_OK,
                           err));
    }
    itr_request request = {.checkpoint = true, .stop = (actions & ITR_DO_STOP) != 0};
    if (!(actions & (ITR_DO_CHECKPOINT | ITR_DO_STOP)) || itr_input_ask_host(parts->input, request))
        return ITR_OK;
    if (request.stop)
        run->totals.ended_by = who;
    return itr_loop_save(run, false, err);
}

itr_status itr_loop_act(itr_loop *run, itr_error *err)
{
    const itr_loop_parts *parts = &run->parts;
    int64_t snapshot = run->schedule.next - 1;
    unsigned actions = 0;
    if (parts->triggers && itr_schedule_tests_triggers(&run->schedule, snapshot))
        ITR_TRY(itr_triggers_test(parts->triggers, itr_scatter_block(run->scatter), parts->team,
                                  itr_steering_log_writer(run->steering_log), &actions, err));
    itr_meter_lap(run->parts.meter, ITR_REDUCING);
    if (itr_schedule_writes_frame(&run->schedule, snapshot))
        actions |= ITR_DO_FRAME;
    return carry_out(run, actions, "A trigger", err);
}

void itr_loop_follow_steering(itr_loop *run)
{
    run->parts.settings = itr_reducer_set_setup(run->parts.reducer_set)->settings;
    run->parts.triggers = itr_steering_triggers(run->parts.steering);
    int64_t next = run->schedule.next;
    bool times_shocks = run->schedule.times_shocks;
    run->schedule = itr_schedule_start(run->info, run->parts.settings, run->parts.team.size);
    run->schedule.times_shocks = times_shocks;
    itr_schedule_seek(&run->schedule, next);
    run->schedule.halt = itr_steering_log_next_step(run->steering_log);
    itr_triggers_show(run->parts.triggers, itr_steering_log_writer(run->steering_log));
}

static itr_status obey(itr_loop *run, itr_error *err)
{
    int64_t snapshot = run->schedule.next - 1;
    do {
        unsigned actions;
        ITR_TRY(itr_steering_obey(run->parts.steering, snapshot, &actions, err));
        itr_loop_follow_steering(run);
        if (actions & (ITR_DO_FRAME | ITR_DO_MAP | ITR_DO_STOP))
            ITR_TRY(itr_loop_make_frame(run, err));
        ITR_TRY(carry_out(run, actions, "Steering", err));
    } while (itr_steering_log_next_step(run->steering_log) <= snapshot);
    return ITR_OK;
}

itr_status itr_loop_steer(itr_loop *run, itr_error *err)
{
    if (!run->steering_log)
        return ITR_OK;
    ITR_TRY(obey(run, err));
    while (!run->totals.ended_by && !run->stopping) {
        bool accepted = false;
        if (run->mail)
            itr_steering_take(run->parts.steering, run->schedule.next - 1, &accepted);
        run->mail = false;
        if (accepted) {
            ITR_TRY(obey(run, err));
            itr_steering_log_answer(run->steering_log, NULL);
        }
        if (!itr_steering_idles(run->parts.steering, run->schedule.next - 1))
            break;
        if (run->parts.live)
            itr_listener_hold(run->parts.input);
        itr_loop_confer(run);
        itr_meter_lap(run->parts.meter, ITR_WAITING);
    }
    return ITR_OK;
}
