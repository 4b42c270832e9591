#include "control/steering_log.h"

#include "control/inbox.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define EARLIER ".earlier"

enum { IDLE_US = 50000 };

static const char *const FILES[] = {ITR_STATUS_FILE, ITR_CURVES_FILE, ITR_LOG_FILE, NULL};

struct itr_steering_log {
    itr_team team;
    char *directory;
    itr_run_status *status;
    itr_status_writer *writer;
    GHashTable *initial; /* each parameter's value at the start, by key */
    GArray *log;
    guint obeyed; /* of its entries */
    bool replays, goes_on, set_aside;
    char *ticket;      /* of the request in hand, on the first rank */
    int64_t last_step; /* of its orders */
};

static const itr_log_entry *entry_at(const GArray *log, guint index)
{
    return &g_array_index(log, itr_log_entry, index);
}

/* The first rank's text, which it takes; NULL stays NULL. */
static char *share(itr_team team, char *text)
{
    uint64_t bytes = text ? strlen(text) + 1 : 0;
    itr_team_broadcast(team, &bytes, sizeof bytes);
    if (bytes == 0)
        return NULL;
    char *shared = text ? text : g_malloc(bytes);
    itr_team_broadcast(team, shared, bytes);
    return shared;
}

static void share_log(itr_steering_log *steering_log)
{
    guint count = steering_log->log->len;
    itr_team_broadcast(steering_log->team, &count, sizeof count);
    for (guint e = 0; e < count; e++) {
        itr_log_entry mine =
            steering_log->team.rank == 0 ? *entry_at(steering_log->log, e) : (itr_log_entry){0};
        itr_team_broadcast(steering_log->team, &mine.step, sizeof mine.step);
        g_autofree char *order = share(steering_log->team, g_strdup(mine.order));
        g_autofree char *initial = share(steering_log->team, g_strdup(mine.initial));
        if (steering_log->team.rank > 0)
            itr_log_add(steering_log->log, mine.step, order, initial);
    }
}

static itr_status check_log(const itr_steering_log *steering_log, GArray *log, itr_error *err)
{
    for (guint e = 0; e < log->len; e++) {
        itr_log_entry *entry = &g_array_index(log, itr_log_entry, e);
        if (g_str_has_prefix(entry->order, ITR_PASSED_ON))
            continue;
        g_auto(GStrv) checked = NULL;
        g_autofree char *place = g_strdup_printf("step %" PRId64, entry->step);
        if (itr_steer_check(steering_log->status, (const char *[]){entry->order, NULL}, &checked,
                            err))
            return itr_error_in(place, ITR_FAILED, err);
        g_free(entry->order);
        entry->order = g_strdup(*checked);
    }
    return ITR_OK;
}

/* For the first rank. */
static itr_status load_log(itr_steering_log *steering_log, const itr_steering_log_setup *setup,
                           itr_error *err)
{
    g_autoptr(GArray) log = NULL;
    g_autofree char *own = itr_live_path(steering_log->directory, ITR_LOG_FILE);
    if (steering_log->replays)
        ITR_TRY(itr_log_load(setup->replay, &log, err));
    else if (setup->goes_on)
        ITR_TRY(itr_log_read_own(steering_log->directory, &log, err));
    else
        return ITR_OK;
    ITR_TRY(itr_error_in(steering_log->replays ? setup->replay : own,
                         check_log(steering_log, log, err), err));
    g_array_unref(steering_log->log);
    steering_log->log = g_steal_pointer(&log);
    return ITR_OK;
}

/* Rename each of the run's files from one suffix to another, or remove it if `to` is NULL. The
 * curves and the log of a run that goes on stay. */
static void move_files(const itr_steering_log *steering_log, const char *from, const char *to)
{
    for (const char *const *name = FILES; *name && steering_log->team.rank == 0; name++) {
        g_autofree char *path = itr_live_path(steering_log->directory, *name);
        g_autofree char *old = g_strconcat(path, from, NULL), *new = g_strconcat(path, to, NULL);
        if (name == FILES || *from || !steering_log->goes_on)
            (void)(to ? rename(old, new) : remove(old));
    }
}

static void free_steering_log(itr_steering_log *steering_log)
{
    itr_run_status_free(steering_log->status);
    g_hash_table_unref(steering_log->initial);
    g_array_unref(steering_log->log);
    g_free(steering_log->directory);
    g_free(steering_log->ticket);
    g_free(steering_log);
}

static itr_status write_log(const itr_steering_log *steering_log, const GArray *log, itr_error *err)
{
    bool needed = steering_log->writer && (log->len > 0 || steering_log->log->len > 0);
    return itr_team_agree(steering_log->team,
                          needed ? itr_log_write(steering_log->directory, log, err) : ITR_OK, err);
}

itr_status itr_steering_log_open(itr_team team, const itr_steering_log_setup *setup,
                                 itr_run_status *status, itr_steering_log **out, itr_error *err)
{
    itr_steering_log *steering_log = g_new(itr_steering_log, 1);
    *steering_log = (itr_steering_log){.team = team,
                                       .directory = g_strdup(setup->directory),
                                       .status = status,
                                       .initial = g_hash_table_new(g_str_hash, g_str_equal),
                                       .log = itr_log_create(),
                                       .replays = *setup->replay,
                                       .goes_on = setup->goes_on,
                                       .set_aside = true};
    status->ranks = team.size;
    status->provisional = !setup->goes_on;
    for (guint p = 0; p < status->parameters->len; p++) {
        const itr_setting *setting = &g_array_index(status->parameters, itr_steerable, p).setting;
        g_hash_table_insert(steering_log->initial, (char *)setting->key, (char *)setting->fallback);
    }
    if (itr_team_agree(team, team.rank == 0 ? load_log(steering_log, setup, err) : ITR_OK, err)) {
        free_steering_log(steering_log);
        return ITR_FAILED;
    }
    share_log(steering_log);
    /* What a killed run had set aside still belongs to the result that is there. */
    if (team.rank == 0) {
        g_autofree char *earlier = itr_live_path(steering_log->directory, ITR_STATUS_FILE EARLIER);
        move_files(steering_log, "", g_file_test(earlier, G_FILE_TEST_EXISTS) ? NULL : EARLIER);
    }
    if (team.rank == 0)
        steering_log->writer = itr_status_writer_start(steering_log->directory, status);
    *out = steering_log;
    return steering_log->replays ? write_log(steering_log, steering_log->log, err) : ITR_OK;
}

void itr_steering_log_take_over(itr_steering_log *steering_log)
{
    if (!steering_log || !steering_log->set_aside)
        return;
    move_files(steering_log, EARLIER, NULL);
    steering_log->set_aside = false;
    itr_status_writer_lock(steering_log->writer);
    steering_log->status->provisional = false;
    itr_status_writer_unlock(steering_log->writer);
    itr_status_writer_flush(steering_log->writer);
}

static void withdraw(itr_steering_log *steering_log)
{
    itr_status_writer_free(steering_log->writer);
    move_files(steering_log, "", NULL);
    move_files(steering_log, EARLIER, "");
    g_autofree char *inbox = itr_live_path(steering_log->directory, ITR_INBOX);
    g_autofree char *folder = itr_live_path(steering_log->directory, NULL);
    if (steering_log->team.rank == 0 && !itr_run_status_exists(steering_log->directory)) {
        rmdir(inbox); /* only if they are empty */
        rmdir(folder);
    }
    free_steering_log(steering_log);
}

void itr_steering_log_close(itr_steering_log *steering_log, itr_run_state state,
                            const char *message)
{
    if (!steering_log)
        return;
    bool abandoned =
        steering_log->status->state == ITR_RUN_WAITING && *steering_log->status->message;
    if (state == ITR_RUN_FAILED && steering_log->set_aside && !abandoned) {
        withdraw(steering_log);
        return;
    }
    if (state != ITR_RUN_FAILED)
        itr_steering_log_take_over(steering_log);
    if (message)
        itr_steering_log_say(steering_log, message);
    itr_status_writer_lock(steering_log->writer);
    steering_log->status->state = state;
    if (state == ITR_RUN_FINISHED)
        steering_log->status->progress = 1;
    itr_status_writer_unlock(steering_log->writer);
    itr_status_writer_free(steering_log->writer);
    free_steering_log(steering_log);
}

itr_status_writer *itr_steering_log_writer(const itr_steering_log *steering_log)
{
    return steering_log ? steering_log->writer : NULL;
}

itr_run_status *itr_steering_log_status(const itr_steering_log *steering_log)
{
    return steering_log->status;
}

void itr_steering_log_set_state(itr_steering_log *steering_log, itr_run_state state)
{
    itr_status_writer_lock(steering_log->writer);
    steering_log->status->state = state;
    itr_status_writer_unlock(steering_log->writer);
}

void itr_steering_log_say(itr_steering_log *steering_log, const char *message)
{
    itr_status_writer_lock(steering_log->writer);
    steering_log->status->message = itr_run_status_keep(steering_log->status, message);
    itr_status_writer_unlock(steering_log->writer);
}

static const char *initial_of(const itr_steering_log *steering_log, const char *order)
{
    g_autofree char *key = g_strndup(order, strcspn(order, "="));
    const char *value = g_hash_table_lookup(steering_log->initial, key);
    return value ? value : "";
}

/* Log the values that the user has set anew for a restart, so that they outrank earlier orders. */
static void note_new_settings(const itr_steering_log *steering_log, GArray *log, int64_t step)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint e = log->len; e-- > 0;) {
        const itr_log_entry *entry = entry_at(log, e);
        const char *now = initial_of(steering_log, entry->order);
        char *key = g_strndup(entry->order, strcspn(entry->order, "="));
        g_autofree char *order = g_strconcat(key, "=", now, NULL);
        if (entry->step > step)
            g_free(key);
        else if (g_hash_table_add(seen, key) && !g_str_equal(entry->initial, now))
            itr_log_add(log, step, order, now);
    }
}

itr_status itr_steering_log_rewind(itr_steering_log *steering_log, int64_t step, bool undo,
                                   itr_error *err)
{
    g_autoptr(GArray) log = itr_log_create();
    for (guint e = 0; e < steering_log->log->len; e++) {
        const itr_log_entry *entry = entry_at(steering_log->log, e);
        bool to_come = entry->step > step, stop = g_str_equal(entry->order, "stop");
        if (to_come ? steering_log->replays || !(undo || stop) : !stop)
            itr_log_copy(log, entry);
    }
    if (!steering_log->replays)
        note_new_settings(steering_log, log, step);
    ITR_TRY(write_log(steering_log, log, err));
    g_array_unref(steering_log->log);
    steering_log->log = g_steal_pointer(&log);
    for (steering_log->obeyed = 0; itr_steering_log_due(steering_log, step);)
        ;
    itr_status_writer_lock(steering_log->writer);
    steering_log->status->restart_step = step;
    itr_status_writer_unlock(steering_log->writer);
    itr_status_writer_flush(steering_log->writer);
    itr_error ignored;
    if (steering_log->writer)
        itr_live_rewind(steering_log->directory, ITR_CURVES_FILE, step, &ignored);
    return ITR_OK;
}

const GArray *itr_steering_log_entries(const itr_steering_log *steering_log)
{
    return steering_log->log;
}

guint itr_steering_log_obeyed(const itr_steering_log *steering_log)
{
    return steering_log->obeyed;
}

int64_t itr_steering_log_next_step(const itr_steering_log *steering_log)
{
    return steering_log->obeyed < steering_log->log->len
               ? entry_at(steering_log->log, steering_log->obeyed)->step
               : INT64_MAX;
}

const char *itr_steering_log_due(itr_steering_log *steering_log, int64_t step)
{
    bool due = steering_log->obeyed < steering_log->log->len &&
               itr_steering_log_next_step(steering_log) <= step;
    return due ? entry_at(steering_log->log, steering_log->obeyed++)->order : NULL;
}

/* For the first rank: the orders of the next sound request, one to a line. */
static char *next_request(itr_steering_log *steering_log)
{
    g_free(steering_log->ticket);
    steering_log->ticket = itr_status_writer_take_mail(steering_log->writer);
    g_auto(GStrv) typed = NULL, checked = NULL;
    itr_error err;
    if (!steering_log->ticket)
        return NULL;
    if (itr_inbox_read(steering_log->directory, steering_log->ticket, &typed, &err) == ITR_OK &&
        itr_steer_check(steering_log->status, (const char *const *)typed, &checked, &err) == ITR_OK)
        return g_strjoinv("\n", checked);
    itr_steering_log_answer(steering_log, err.message);
    return NULL;
}

char **itr_steering_log_take(itr_steering_log *steering_log)
{
    g_autofree char *lines = share(steering_log->team, next_request(steering_log));
    return lines ? g_strsplit(lines, "\n", -1) : NULL;
}

itr_status itr_steering_log_accept(itr_steering_log *steering_log, char *const *orders,
                                   const int64_t *steps, itr_error *err)
{
    g_autoptr(GArray) log = itr_log_create();
    for (guint e = 0; e < steering_log->log->len; e++)
        itr_log_copy(log, entry_at(steering_log->log, e));
    itr_run_state state = steering_log->status->state;
    steering_log->last_step = -1;
    for (size_t i = 0; orders[i]; i++)
        if (itr_order_is_change(orders[i]))
            itr_log_add(log, steps[i], orders[i], initial_of(steering_log, orders[i]));
    for (size_t i = 0; orders[i]; i++) {
        if (!itr_order_is_change(orders[i]))
            itr_log_add(log, steps[i], orders[i], "");
        steering_log->last_step = MAX(steering_log->last_step, steps[i]);
        if (g_str_equal(orders[i], "pause"))
            state = ITR_RUN_PAUSED;
        else if (g_str_equal(orders[i], "resume") || g_str_equal(orders[i], "stop") ||
                 g_str_equal(orders[i], ITR_PASSED_ON "stop"))
            state = ITR_RUN_RUNNING;
    }
    ITR_TRY(write_log(steering_log, log, err));
    g_array_unref(steering_log->log);
    steering_log->log = g_steal_pointer(&log);
    itr_steering_log_set_state(steering_log, state);
    return ITR_OK;
}

void itr_steering_log_answer(itr_steering_log *steering_log, const char *why)
{
    if (!steering_log->ticket)
        return;
    itr_steer_answer answer = {.verdict = why ? ITR_STEER_REFUSED : ITR_STEER_ACCEPTED,
                               .step = steering_log->last_step};
    itr_error_set(&answer.why, "%s", why ? why : "");
    itr_status_writer_flush(steering_log->writer); /* whoever has the answer finds the new status */
    itr_inbox_answer(steering_log->directory, steering_log->ticket, &answer);
}

bool itr_steering_log_idles(const itr_steering_log *steering_log)
{
    bool paused = steering_log->status->state == ITR_RUN_PAUSED;
    if (paused)
        g_usleep(IDLE_US);
    return paused;
}
