/* The insitu mode: snapshots go to a listener, and to a store from the moment that it is lost. */
#include "core/files.h"
#include "core/region.h"
#include "io/checkpoint.h"
#include "io/store/folders.h"
#include "mapper/stream/backlog.h"
#include "mapper/stream/host_checkpoints.h"

#include <inttypes.h>
#include <iontrace/version.h>
#include <math.h>

static const itr_setting settings[] = {
    {.key = "insitu.listener",
     .type = ITR_PATH,
     .fallback = "result",
     .help = "The --out directory of `iontrace listen`."},
    {.key = "insitu.wait_seconds",
     .type = ITR_NUMBER,
     .fallback = "60",
     .unit = "s",
     .most = INFINITY,
     .help = "How long the host waits at its start for a listener to appear."},
    {.key = "insitu.timeout_seconds",
     .type = ITR_NUMBER,
     .fallback = "600",
     .unit = "s",
     .least = 0.1,
     .most = INFINITY,
     .help = "How long the host waits for a silent listener, before it goes on with a store."},
    {.key = "insitu.buffer_megabytes",
     .type = ITR_NUMBER,
     .fallback = "256",
     .unit = "MB",
     .most = INFINITY,
     .help = "The memory in which each rank keeps snapshots until the listener has saved them. It "
             "asks for a checkpoint when half is full."},
    {0},
};

typedef struct {
    const itr_mode_setup *setup;
    itr_moment last;
    int64_t every; /* snapshots between the frames that the listener wants, or 0 */

    /* While there is a listener. */
    itr_host_socket *connection;
    itr_backlog backlog;
    double room_bytes;
    int64_t asked_to_save, marks;
    int64_t checkpoint_requests, stop_requests; /* that have been passed on */

    /* Afterwards. */
    void *store;
    char *warning;
} insitu;

static const char *store_path(const insitu *self)
{
    return itr_settings_text(self->setup->settings, "plugin.out");
}

/* The last snapshot that is saved stays, so that a store is never empty, and so that resuming can
 * tell that it belongs to the checkpoint. */
static void drop_saved(insitu *self, int64_t saved)
{
    itr_backlog_drop_before(&self->backlog, saved - 1);
}

static itr_status receive(insitu *self, bool wait, itr_error *err)
{
    ITR_TRY(itr_host_socket_receive(self->connection, wait, err));
    drop_saved(self, itr_host_socket_reply(self->connection)->saved);
    return ITR_OK;
}

/* Collective: if any rank's `status` says that the listener is lost, go on with a store. */
static itr_status fall_back_if_lost(insitu *self, itr_status status, itr_error *err)
{
    itr_team team = self->setup->team;
    if (itr_team_agree(team, status, err) == ITR_OK)
        return ITR_OK;
    int64_t next = self->last.index + 1, first = itr_backlog_first(&self->backlog, next);
    itr_team_reduce(team, &first, 1, MPI_INT64_T, MPI_MAX);
    if (self->connection)
        itr_host_socket_say(self->connection, ITR_LEAVE, next);
    g_clear_pointer(&self->connection, itr_host_socket_close);
    itr_backlog_drop_before(&self->backlog, first);
    self->warning = g_strdup_printf(
        "%s. Snapshots from %" PRId64 " on go to a store; `iontrace run %s --out "
        "%s --resume` completes the result%s.",
        err->message, first, store_path(self),
        itr_settings_text(self->setup->settings, "insitu.listener"),
        first == 0 ? ", or with --force in place of --resume replaces another run's" : "");
    if (team.rank == 0)
        g_printerr("iontrace: warning: %s\n", self->warning);
    ITR_TRY(
        itr_team_agree(team, itr_serial_mode_open_at(self->setup, first, &self->store, err), err));
    ITR_TRY(itr_backlog_replay(&self->backlog, &itr_serial_mode, self->store, team, err));
    itr_backlog_clear(&self->backlog);
    return ITR_OK;
}

static itr_hello hello_of(const insitu *self)
{
    const itr_mode_setup *setup = self->setup;
    itr_hello hello = {.note = {ITR_STREAM_VERSION, ITR_HELLO, self->last.index + 1},
                       .program_version = ITR_VERSION,
                       .session = (uint64_t)g_get_real_time() ^ (uint64_t)g_random_int() << 32,
                       .rank = setup->team.rank,
                       .ranks = setup->team.size,
                       .time = self->last.time,
                       .store_every = itr_settings_integer(setup->settings, "store.every"),
                       .fields = setup->fields,
                       .geometry = setup->geometry};
    g_strlcpy(hello.directory, store_path(self), sizeof hello.directory);
    itr_team_broadcast(setup->team, &hello.session, sizeof hello.session);
    return hello;
}

/* A listener that hangs would keep the store out of its directory. */
static itr_status check_apart(const insitu *self, itr_error *err)
{
    const char *listener = itr_settings_text(self->setup->settings, "insitu.listener");
    if (!itr_file_is_same(listener, store_path(self)))
        return ITR_OK;
    return itr_fail(err, "%s: is both insitu.listener and plugin.out, which must differ", listener);
}

/* Collective: the first snapshot that a store would hold, if the host went on with one. */
static int64_t first_stored(const insitu *self, int64_t next)
{
    itr_team team = self->setup->team;
    g_autoptr(GArray) folders =
        itr_store_find_folders((char *[]){(char *)store_path(self), NULL}, team);
    for (guint i = 0; i < folders->len; i++) {
        int64_t end;
        g_autoptr(GArray) blocks =
            itr_store_list(g_array_index(folders, itr_store_folder, i).path, &end);
        next = blocks->len > 0 ? MIN(next, g_array_index(blocks, int64_t, 0)) : next;
    }
    itr_team_reduce(team, &next, 1, MPI_INT64_T, MPI_MIN);
    return next;
}

/* Streamed snapshots live on only in the listener's checkpoints. Without one that joins up with
 * those to come, whatever the host went on to compute could never be reduced. */
static itr_status check_continuity(const insitu *self, int64_t next, itr_error *err)
{
    const char *listener = itr_settings_text(self->setup->settings, "insitu.listener");
    int64_t first = first_stored(self, next);
    if (first == 0 || self->setup->team.rank > 0)
        return ITR_OK;
    g_autoptr(GArray) all = itr_checkpoints_in(listener);
    g_autoptr(GString) kept = g_string_new(NULL);
    for (guint i = all->len; i-- > 0;) {
        itr_checkpoint_name name = g_array_index(all, itr_checkpoint_name, i);
        if (name.snapshots >= first && name.snapshots <= next)
            return ITR_OK;
        g_string_append_printf(kept, "%s%" PRId64, kept->len ? ", " : "", name.snapshots - 1);
    }
    return itr_fail(err,
                    "%s: the host restarts after step %" PRId64 ", or snapshot %" PRId64
                    ", which fits none of the checkpoints (%s%s), so its tracers could never be "
                    "reduced; restart it from a step that has one, or correct insitu.listener",
                    listener, self->setup->restart_step, next - 1,
                    kept->len ? "at snapshot " : "there are none", kept->str);
}

/* Collective. A store that an earlier start left is treated as in the file modes. */
static itr_status find_start(insitu *self, itr_moment *last, itr_error *err)
{
    const itr_mode_setup *setup = self->setup;
    itr_team team = setup->team;
    ITR_TRY(itr_host_checkpoints_find(setup, last, err));
    ITR_TRY(itr_team_agree(team, check_continuity(self, last->index + 1, err), err));
    int has_store = itr_store_recognise(store_path(self));
    itr_team_reduce(team, &has_store, 1, MPI_INT, MPI_MAX);
    if (has_store) {
        ITR_TRY(itr_team_agree(
            team,
            last->index < 0 ? itr_serial_mode.open(setup, last, &self->store, err)
                            : itr_serial_mode_open_at(setup, last->index + 1, &self->store, err),
            err));
        itr_serial_mode.free(g_steal_pointer(&self->store));
    } else if (setup->restart && last->index < 0 && team.rank == 0) {
        g_printerr("iontrace: warning: %s has no mark of the host's checkpoint, so the tracers' "
                   "histories begin at step %" PRId64 "\n",
                   store_path(self), setup->restart_step);
    }
    return ITR_OK;
}

static itr_status open_mode(const itr_mode_setup *setup, itr_moment *last, void **out,
                            itr_error *err)
{
    itr_team team = setup->team;
    insitu *self = *out = g_new(insitu, 1);
    *self = (insitu){.setup = setup,
                     .backlog.columns = itr_columns_of(&setup->fields),
                     .room_bytes =
                         1e6 * itr_settings_number(setup->settings, "insitu.buffer_megabytes")};
    ITR_TRY(itr_team_agree(team, check_apart(self, err), err));
    ITR_TRY(find_start(self, last, err));
    self->last = *last;

    itr_hello hello = hello_of(self);
    itr_status status =
        itr_host_socket_open(itr_settings_text(setup->settings, "insitu.listener"), &hello,
                             itr_settings_number(setup->settings, "insitu.wait_seconds"),
                             itr_settings_number(setup->settings, "insitu.timeout_seconds"), team,
                             &self->connection, err);
    if (status == ITR_OK)
        self->every = itr_host_socket_reply(self->connection)->every;
    return fall_back_if_lost(self, status, err);
}

static bool wants_frame(const void *bytes, int64_t index)
{
    const insitu *self = bytes;
    return self->every > 0 && index % self->every == 0;
}

/* Wait until the listener will take another snapshot, and there is room to keep it. Where
 * memory is short, the buffer counts as full. */
static itr_status make_way(insitu *self, const itr_snapshot *snapshot, itr_error *err)
{
    const itr_reply *reply = itr_host_socket_reply(self->connection);
    const itr_backlog *backlog = &self->backlog;
    int64_t sent = self->last.index + 1;
    for (bool wait = false;; wait = true) {
        ITR_TRY(receive(self, wait, err));
        bool unsaved = reply->saved < sent, fits = itr_backlog_has_room(backlog, snapshot);
        if (!fits && !unsaved)
            return itr_fail(err, ITR_OUT_OF_MEMORY);
        double needed = fits ? (double)(backlog->bytes + backlog->latest_bytes) : INFINITY;
        if (unsaved && needed > self->room_bytes / 2 && reply->saved >= self->asked_to_save)
            itr_host_socket_say(self->connection, ITR_SAVE, self->asked_to_save = sent);
        if (sent < reply->limit && !(unsaved && needed > self->room_bytes))
            return ITR_OK;
    }
}

static void pass_requests_on(insitu *self, itr_request *request)
{
    const itr_reply *reply = itr_host_socket_reply(self->connection);
    request->checkpoint |= reply->checkpoint_requests > self->checkpoint_requests;
    request->stop |= reply->stop_requests > self->stop_requests;
    self->checkpoint_requests = reply->checkpoint_requests;
    self->stop_requests = reply->stop_requests;
}

static itr_status put(void *bytes, const itr_snapshot *snapshot, itr_request *request,
                      itr_error *err)
{
    insitu *self = bytes;
    if (self->connection)
        ITR_TRY(fall_back_if_lost(self, make_way(self, snapshot, err), err));
    self->last = snapshot->moment;
    if (!self->connection)
        return itr_serial_mode.put(self->store, snapshot, request, err);
    itr_backlog_add(&self->backlog, snapshot, self->connection);
    if (self->last.index % ITR_CADENCE_LOOK == 0) { /* all ranks must make the same frames */
        self->every = itr_host_socket_reply(self->connection)->every;
        itr_team_broadcast(self->setup->team, &self->every, sizeof self->every);
    }
    if (self->setup->team.rank == 0)
        pass_requests_on(self, request);
    return ITR_OK;
}

static itr_status mark(insitu *self, itr_error *err)
{
    itr_host_socket_say(self->connection, ITR_MARK, self->last.index + 1);
    for (self->marks++; itr_host_socket_reply(self->connection)->marks < self->marks;)
        ITR_TRY(receive(self, true, err));
    return ITR_OK;
}

static itr_status checkpoint(void *bytes, itr_error *err)
{
    insitu *self = bytes;
    itr_team team = self->setup->team;
    if (self->last.index < 0)
        return ITR_OK;
    if (self->connection)
        ITR_TRY(fall_back_if_lost(self, mark(self, err), err));
    if (!self->connection)
        ITR_TRY(itr_team_agree(team, itr_serial_mode.checkpoint(self->store, err), err));
    return itr_host_checkpoints_add(self->setup, self->last, err);
}

/* The backlog is needed until the result is in place. */
static itr_status see_to_end(insitu *self, itr_error *err)
{
    itr_host_socket_say(self->connection, ITR_END, self->last.index + 1);
    while (itr_host_socket_reply(self->connection)->verdict != ITR_DONE)
        ITR_TRY(receive(self, true, err));
    return ITR_OK;
}

static itr_status finish(void *bytes, bool complete, itr_error *err)
{
    insitu *self = bytes;
    if (self->connection) {
        itr_error cause = {"the run has not reached its end"};
        itr_status status =
            fall_back_if_lost(self, complete ? see_to_end(self, &cause) : ITR_FAILED, &cause);
        if (status != ITR_OK)
            return itr_fail(err, "%s", cause.message);
    }
    return self->connection ? ITR_OK : itr_serial_mode.finish(self->store, complete, err);
}

static const char *warning(const void *bytes)
{
    const insitu *self = bytes;
    return self->warning ? self->warning : "";
}

static void free_mode(void *bytes)
{
    insitu *self = bytes;
    itr_host_socket_close(self->connection); /* first, since it borrows from the backlog */
    itr_backlog_clear(&self->backlog);
    if (self->store)
        itr_serial_mode.free(self->store);
    g_free(self->warning);
    g_free(self);
}

const itr_mode itr_insitu_mode = {
    .name = "insitu",
    .settings = settings,
    .open = open_mode,
    .wants_frame = wants_frame,
    .put = put,
    .checkpoint = checkpoint,
    .finish = finish,
    .warning = warning,
    .free = free_mode,
};
