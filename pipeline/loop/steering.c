#include "pipeline/loop/steering.h"

#include "core/files.h"
#include "core/settings.h"
#include "mapper/schedule.h"
#include "mapper/stream/listener.h"
#include "pipeline/triggers/map_check.h"

#include <inttypes.h>
#include <string.h>

/* A growing input is searched this far for a frame. */
enum { FARTHEST_FRAME = 100000 };
/* A run that is paused or stopped first goes on to a frame that is at most this far. */
enum { NEAR_FRAME = 256 };

const itr_setting itr_steering_settings[] = {
    {.key = "run.replay",
     .type = ITR_PATH,
     .fallback = "",
     .option = "replay",
     .help = "The steering.log of an earlier run, whose orders are obeyed at the same snapshots."},
    {0},
};

/* None of these changes what a tracer's state is. */
static const struct {
    const char *prefix, *module, *purpose;
} STEERABLE[] = {{"output.every", "output", "cadence"},
                 {"checkpoint.seconds", "output", "cadence"},
                 {"triggers.", "triggers", "cadence"},
                 {"trigger.", "triggers", "conditions"},
                 {"map.", "map", "pictures"}};

static const struct {
    const char *word;
    unsigned bit;
} ACTIONS[] = {{"pause", 0},
               {"resume", 0},
               {"frame", ITR_DO_FRAME},
               {"map", ITR_DO_MAP},
               {"checkpoint", ITR_DO_CHECKPOINT},
               {"stop", ITR_DO_STOP}};

struct itr_steering {
    const itr_run_request *request;
    itr_team team;
    itr_steering_log *steering_log;
    itr_steered parts;
    GPtrArray *versions; /* of the settings; reducers keep pointers into them */
    guint changes;       /* in the present version */
    int64_t awaited;     /* the snapshot of a near frame that was ordered, or -1 */
};

static unsigned bit_of(const char *order)
{
    for (size_t a = 0; a < G_N_ELEMENTS(ACTIONS); a++)
        if (g_str_equal(order, ACTIONS[a].word))
            return ACTIONS[a].bit;
    return 0;
}

static const itr_log_entry *entry_at(const itr_steering *steering, guint index)
{
    const GArray *log = itr_steering_log_entries(steering->steering_log);
    return index < log->len ? &g_array_index(log, itr_log_entry, index) : NULL;
}

static const char *initial_value(const itr_settings *initial, const itr_setting *wanted)
{
    return itr_settings_has(initial, wanted->key) ? itr_settings_text(initial, wanted->key) : "";
}

static void describe(itr_run_status *status, const itr_settings *initial, const itr_settings *now)
{
    itr_run_status_list_settings(status, now);
    g_array_set_size(status->parameters, 0);
    for (size_t s = 0; s < G_N_ELEMENTS(STEERABLE); s++) {
        const itr_setting *setting;
        for (size_t i = 0; (setting = itr_settings_declared(now, i)); i++) {
            if (!g_str_has_prefix(setting->key, STEERABLE[s].prefix))
                continue;
            itr_steerable parameter = {*setting, STEERABLE[s].module, STEERABLE[s].purpose,
                                       itr_settings_text(now, setting->key)};
            parameter.setting.fallback = initial_value(initial, setting);
            itr_run_status_declare(status, &parameter);
        }
    }
}

/* The run whose config.ini this one has read. One that goes on keeps its origin. */
static const char *origin_of(const itr_run_request *request, itr_run_status *status)
{
    g_autofree char *folder = g_path_get_dirname(request->config ? request->config : "");
    if (request->config && g_str_has_suffix(request->config, "config.ini") &&
        itr_run_status_exists(folder) && !itr_file_is_same(folder, request->out)) {
        g_autofree char *whole = g_canonicalize_filename(folder, NULL);
        return itr_run_status_keep(status, whole);
    }
    g_autoptr(itr_run_status) before = NULL;
    itr_error none;
    bool known = request->resume && itr_run_status_read(request->out, &before, &none) == ITR_OK;
    return itr_run_status_keep(status, known ? before->derived_from : "");
}

itr_status itr_steering_open(const itr_run_request *request, itr_team team, itr_steering **out,
                             itr_error *err)
{
    itr_steering *steering = *out = g_new(itr_steering, 1);
    *steering = (itr_steering){
        .request = request,
        .team = team,
        .awaited = -1,
        .versions = g_ptr_array_new_with_free_func((GDestroyNotify)itr_settings_free)};
    itr_run_status *status = itr_run_status_create(itr_request_listens(request) ? "listen" : "run");
    if (itr_request_listens(request) || request->follow)
        status->state = ITR_RUN_WAITING;
    for (const char *const *input = request->inputs; input && *input; input++) {
        g_autofree char *path = g_canonicalize_filename(*input, NULL);
        g_ptr_array_add(status->inputs, itr_run_status_keep(status, path));
    }
    for (size_t a = 0; a < G_N_ELEMENTS(ACTIONS); a++)
        g_ptr_array_add(status->actions, (char *)ACTIONS[a].word);
    if (team.rank == 0)
        status->derived_from = origin_of(request, status);
    describe(status, request->settings, request->settings);
    const itr_steering_log_setup setup = {
        request->out, itr_settings_text(request->settings, "run.replay"), request->resume};
    return itr_steering_log_open(team, &setup, status, &steering->steering_log, err);
}

void itr_steering_close(itr_steering *steering, itr_run_state state, const char *message)
{
    if (!steering)
        return;
    itr_steering_log_close(steering->steering_log, state, message);
    g_ptr_array_unref(steering->versions);
    g_free(steering);
}

itr_steering_log *itr_steering_log_of(const itr_steering *steering)
{
    return steering ? steering->steering_log : NULL;
}

itr_triggers *itr_steering_triggers(const itr_steering *steering)
{
    return *steering->parts.triggers;
}

/* An empty value removes a trigger. */
static itr_status change(itr_settings *settings, const char *order, itr_error *err)
{
    g_auto(GStrv) sides = g_strsplit(order, "=", 2);
    if (*sides[1] || !g_str_has_prefix(order, "trigger."))
        return itr_settings_set(settings, sides[0], sides[1], NULL, err);
    *strrchr(sides[0], '.') = '\0';
    itr_settings_remove_member(settings, sides[0]);
    return ITR_OK;
}

/* The settings after the log's first so many entries, and how many changes made them. */
static itr_status settings_after(const itr_steering *steering, guint entries, itr_settings **out,
                                 guint *changes, itr_error *err)
{
    *out = itr_settings_copy(steering->request->settings);
    *changes = 0;
    const itr_log_entry *entry;
    for (guint e = 0; e < entries && (entry = entry_at(steering, e)); e++)
        if (itr_order_is_change(entry->order)) {
            ITR_TRY(change(*out, entry->order, err));
            ++*changes;
        }
    return ITR_OK;
}

/* Whether the run could go on with these settings. Not collective. */
static itr_status try_out(const itr_steering *steering, const itr_settings *settings, bool maps,
                          itr_error *err)
{
    const itr_steered *parts = &steering->parts;
    const itr_settings *present = parts->setup->settings;
    parts->setup->settings = settings;
    itr_triggers *triggers = NULL;
    itr_status status = itr_triggers_create(parts->reducer_set, &triggers, err);
    if (status == ITR_OK && maps)
        status = itr_map_check(parts->reducer_set, err);
    itr_triggers_free(triggers);
    parts->setup->settings = present;
    ITR_TRY(status);
    itr_trigger_cadence tests = itr_triggers_cadence(settings);
    ITR_TRY(itr_input_check_frames(parts->input, "triggers.every", tests.frames ? tests.every : 0,
                                   err));
    return itr_input_check_frames(parts->input, "output.every",
                                  itr_settings_integer(settings, "output.every"), err);
}

/* Have a host send the frames that these settings need. Gives the snapshot after which it does. */
static int64_t order_frames(const itr_steering *steering, const itr_settings *settings)
{
    if (!itr_request_listens(steering->request))
        return -1;
    itr_schedule schedule = itr_schedule_start(NULL, settings, 1);
    return itr_listener_want_frames(steering->parts.input, itr_schedule_frame_step(&schedule)) - 1;
}

/* Changes in a row at one step are made together. */
static itr_status check_log(const itr_steering *steering, itr_error *err)
{
    const itr_log_entry *entry;
    bool maps = false;
    for (guint e = 0; (entry = entry_at(steering, e)); e++) {
        const itr_log_entry *next = entry_at(steering, e + 1);
        if (entry->step < 0 && (bit_of(entry->order) & ~ITR_DO_CHECKPOINT))
            return itr_fail(err, "%s cannot come before snapshot 0", entry->order);
        maps |= g_str_has_prefix(entry->order, "map.");
        if (!itr_order_is_change(entry->order) ||
            (next && next->step == entry->step && itr_order_is_change(next->order)))
            continue;
        g_autoptr(itr_settings) settings = NULL;
        guint changes;
        ITR_TRY(settings_after(steering, e + 1, &settings, &changes, err));
        ITR_TRY(try_out(steering, settings, maps, err));
        order_frames(steering, settings);
        maps = false;
    }
    return ITR_OK;
}

void itr_steering_show_host(itr_steering *steering)
{
    if (!steering || !itr_request_listens(steering->request))
        return;
    const itr_input *input = steering->parts.input;
    itr_run_status *status = itr_steering_log_status(steering->steering_log);
    bool present = itr_listener_has_host(input);
    g_autofree char *gone =
        g_strdup_printf("Its host has gone. Restart the host within %g s (listen.timeout_seconds), "
                        "or the listener gives up.",
                        itr_settings_number(steering->request->settings, "listen.timeout_seconds"));
    itr_status_writer_lock(itr_steering_log_writer(steering->steering_log));
    status->host = itr_run_status_keep(status, itr_listener_host_directory(input));
    status->message = itr_run_status_keep(status, present ? "" : gone);
    if (status->state != ITR_RUN_PAUSED)
        status->state = present ? ITR_RUN_RUNNING : ITR_RUN_WAITING;
    itr_status_writer_unlock(itr_steering_log_writer(steering->steering_log));
}

itr_status itr_steering_attach(itr_steering *steering, const itr_steered *parts, itr_error *err)
{
    steering->parts = *parts;
    itr_steering_log_set_state(steering->steering_log, ITR_RUN_RUNNING);
    itr_steering_show_host(steering);
    return itr_team_agree(steering->team,
                          itr_error_in("the steering log", check_log(steering, err), err), err);
}

/* Take the settings that the orders so far give, unless they are the present ones. The orders from
 * `fresh` on have just fallen due. */
static itr_status adopt(itr_steering *steering, guint fresh, bool *changed, itr_error *err)
{
    const itr_steered *parts = &steering->parts;
    g_autoptr(itr_settings) settings = NULL;
    guint changes;
    guint obeyed = itr_steering_log_obeyed(steering->steering_log);
    ITR_TRY(settings_after(steering, obeyed, &settings, &changes, err));
    *changed = changes != steering->changes;
    if (!*changed)
        return ITR_OK;
    steering->changes = changes;
    parts->setup->settings = settings;
    g_ptr_array_add(steering->versions, g_steal_pointer(&settings));
    itr_reducer_set_renew_settings(parts->reducer_set);

    itr_status_writer_lock(itr_steering_log_writer(steering->steering_log));
    describe(itr_steering_log_status(steering->steering_log), steering->request->settings,
             parts->setup->settings);
    itr_status_writer_unlock(itr_steering_log_writer(steering->steering_log));

    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint e = fresh; e < obeyed; e++) {
        const char *order = entry_at(steering, e)->order;
        g_hash_table_add(keys, g_strndup(order, strcspn(order, "=")));
    }
    return itr_triggers_renew(parts->triggers, parts->reducer_set, keys, err);
}

itr_status itr_steering_rewind(itr_steering *steering, int64_t snapshot, bool *changed,
                               itr_error *err)
{
    ITR_TRY(itr_steering_log_rewind(steering->steering_log, snapshot, false, err));
    steering->awaited = -1;
    return itr_team_agree(steering->team, adopt(steering, G_MAXUINT, changed, err), err);
}

/* The first snapshot from *snapshot on that has positions. */
static itr_status find_frame(const itr_steering *steering, int64_t *snapshot, itr_error *err)
{
    const itr_input *input = steering->parts.input;
    const itr_input_info *info = itr_input_describe(input);
    bool live = itr_request_listens(steering->request);
    int64_t first = MAX(*snapshot, info->first_snapshot);
    for (int64_t s = first; s < (live ? first + FARTHEST_FRAME : info->snapshots); s++)
        if (live ? itr_listener_has_frame(input, s) : !info->frame || info->frame[s]) {
            *snapshot = s;
            return ITR_OK;
        }
    return itr_fail(err, "no snapshot from %" PRId64 " on is known to have positions", first);
}

/* Only an empty condition removes a trigger, and only one that is there. */
static itr_status change_on_request(itr_settings *settings, const char *order, itr_error *err)
{
    int triggers = itr_settings_members(settings, "trigger"), key = (int)strcspn(order, "=");
    ITR_TRY(change(settings, order, err));
    if (!g_str_has_prefix(order, "trigger.") || order[key + 1])
        return ITR_OK;
    if (!g_str_has_suffix(order, ".when="))
        return itr_fail(err, "%.*s needs a value", key, order);
    if (itr_settings_members(settings, "trigger") == triggers)
        return itr_fail(err, "%.*s: there is no such trigger to remove", key, order);
    return ITR_OK;
}

/* "map", and the changes of [map]. */
static bool concerns_maps(const char *order)
{
    return g_str_has_prefix(order, "map");
}

/* The snapshots after which a request's changes hold: the others', and those of [map], which need
 * not wait for a host's new cadence. Each kind keeps its order with earlier ones. */
static itr_status place_changes(const itr_steering *steering, char *const *orders, int64_t step[2],
                                itr_error *err)
{
    g_autoptr(itr_settings) settings = NULL;
    guint changes;
    ITR_TRY(settings_after(steering, G_MAXUINT, &settings, &changes, err));
    bool maps = false;
    for (; *orders; orders++) {
        maps |= concerns_maps(*orders);
        if (itr_order_is_change(*orders))
            ITR_TRY(change_on_request(settings, *orders, err));
    }
    ITR_TRY(try_out(steering, settings, maps, err));
    step[0] = MAX(step[0], order_frames(steering, settings));
    const itr_log_entry *entry;
    for (guint e = 0; (entry = entry_at(steering, e)); e++)
        if (itr_order_is_change(entry->order)) {
            int64_t *own = &step[concerns_maps(entry->order)];
            *own = MAX(*own, entry->step);
        }
    return ITR_OK;
}

/* As with triggers, a checkpoint or a stop is asked of the host, if there is one. */
static itr_status place(const itr_steering *steering, char **orders, int64_t snapshot,
                        int64_t *steps, itr_request *for_host, itr_error *err)
{
    bool live = itr_request_listens(steering->request);
    for (char **order = orders; live && *order; order++)
        if (!itr_listener_has_host(steering->parts.input) && !g_str_equal(*order, "resume"))
            return itr_fail(err, "the host has gone, so the listener takes no orders until it "
                                 "restarts; SIGTERM ends the listener");
    int64_t changes_at[] = {snapshot, snapshot};
    ITR_TRY(place_changes(steering, orders, changes_at, err));
    for (size_t i = 0; orders[i]; i++) {
        unsigned action = bit_of(orders[i]);
        steps[i] = concerns_maps(orders[i])         ? changes_at[1]
                   : itr_order_is_change(orders[i]) ? changes_at[0]
                                                    : snapshot;
        if (live && (action & (ITR_DO_CHECKPOINT | ITR_DO_STOP))) {
            for_host->checkpoint = true;
            for_host->stop |= action == ITR_DO_STOP;
            g_autofree char *word = orders[i];
            orders[i] = g_strconcat(ITR_PASSED_ON, word, NULL);
        } else if (action == ITR_DO_STOP) {
            if (find_frame(steering, &steps[i], err) != ITR_OK || steps[i] > snapshot + NEAR_FRAME)
                steps[i] = MAX(snapshot, itr_input_describe(steering->parts.input)->first_snapshot);
        } else if (action & ~ITR_DO_CHECKPOINT) {
            ITR_TRY(find_frame(steering, &steps[i], err));
        }
    }
    return ITR_OK;
}

void itr_steering_take(itr_steering *steering, int64_t snapshot, bool *accepted)
{
    *accepted = false;
    g_auto(GStrv) orders = itr_steering_log_take(steering->steering_log);
    if (!orders)
        return;
    g_autofree int64_t *steps = g_new0(int64_t, g_strv_length(orders));
    itr_request for_host = {0};
    itr_error err;
    itr_status status = place(steering, orders, snapshot, steps, &for_host, &err);
    *accepted = itr_team_agree(steering->team, status, &err) == ITR_OK &&
                itr_steering_log_accept(steering->steering_log, orders, steps, &err) == ITR_OK;
    if (!*accepted)
        itr_steering_log_answer(steering->steering_log, err.message);
    else if (for_host.checkpoint)
        itr_input_ask_host(steering->parts.input, for_host);
    for (size_t i = 0; *accepted && orders[i]; i++)
        if (bit_of(orders[i]) && steps[i] <= snapshot + NEAR_FRAME)
            steering->awaited = MAX(steering->awaited, steps[i]);
}

bool itr_steering_idles(const itr_steering *steering, int64_t snapshot)
{
    return snapshot >= steering->awaited && itr_steering_log_idles(steering->steering_log);
}

itr_status itr_steering_obey(itr_steering *steering, int64_t snapshot, unsigned *actions,
                             itr_error *err)
{
    *actions = 0;
    if (itr_steering_log_next_step(steering->steering_log) > snapshot)
        return ITR_OK;
    /* An action does not see the changes that were made after it, at the same snapshot. */
    guint fresh = itr_steering_log_obeyed(steering->steering_log);
    for (guint e = fresh; itr_steering_log_next_step(steering->steering_log) <= snapshot; e++) {
        if (*actions && itr_order_is_change(entry_at(steering, e)->order))
            break;
        *actions |= bit_of(itr_steering_log_due(steering->steering_log, snapshot));
    }
    bool changed;
    return itr_team_agree(steering->team, adopt(steering, fresh, &changed, err), err);
}

itr_settings *itr_steering_replay_settings(const itr_steering *steering)
{
    itr_settings *settings = itr_settings_copy(steering->request->settings);
    g_autofree char *log = itr_live_path(steering->request->out, ITR_LOG_FILE);
    itr_error unwritable;
    if (entry_at(steering, 0))
        itr_settings_set(settings, "run.replay", log, NULL, &unwritable);
    return settings;
}
