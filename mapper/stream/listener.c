#include "mapper/stream/listener.h"

#include "core/stop.h"
#include "io/store/format.h"
#include "mapper/schedule.h"
#include "mapper/stream/hosts.h"
#include "mapper/stream/sockets.h"

#include <inttypes.h>
#include <math.h>

/* Ranks confer at least this often. */
enum { TURN_MS = 50 };

/* A short block costs more a sample, so snapshots wait this long for others to join them. At its
 * end, the host waits for those that are left. */
#define GATHERING_S 0.1
#define REMINDER_S 0.5
#define PARTING_S 2.0

const itr_setting itr_listener_settings[] = {
    {.key = "listen.interface",
     .type = ITR_TEXT,
     .fallback = "auto",
     .help = "Where `listen` takes connections: loopback, all, or an interface's name or address. "
             "auto is loopback unless the listener's ranks are on several machines."},
    {.key = "listen.timeout_seconds",
     .type = ITR_NUMBER,
     .fallback = "600",
     .unit = "s",
     .most = INFINITY,
     .help = "How long `listen` waits for a host that has died to restart."},
    {0},
};

/* All but `hosts` and the clocks are the same on every rank. */
typedef struct {
    itr_hosts *hosts;
    itr_schedule schedule;
    itr_reply reply; /* for the session so far */
    bool in_session;
    char *host_directory;
    int64_t wanted_every;                    /* by all the settings so far */
    int64_t store_every, first_every;        /* the frames that the whole session has */
    int64_t every_from;                      /* the snapshot from which it has those of the reply */
    int64_t highest_limit;                   /* that the host has been told */
    int64_t batch;                           /* snapshots that are given to the loop at once */
    double replied_at, released_at, lost_at; /* s */
} listener;

static void close_listener(void *bytes)
{
    listener *self = bytes;
    itr_hosts_free(self->hosts);
    g_free(self->host_directory);
    g_free(self);
}

static const char *name_snapshot(const itr_input *input G_GNUC_UNUSED,
                                 int64_t snapshot G_GNUC_UNUSED)
{
    return "the host";
}

/* The loop goes back to the host's start before it next waits, and only then is the host told. */
static void admit(itr_input *input, const itr_hello *hello)
{
    listener *self = input->self;
    itr_hosts_admit(self->hosts, hello);
    int64_t first = hello->note.snapshots;
    itr_input_allot(input, first);
    input->info.first_snapshot = first;
    for (int64_t snapshot = 0; snapshot < first; snapshot++)
        input->time[snapshot] = snapshot == first - 1 ? hello->time : NAN;
    self->reply = (itr_reply){.every = self->wanted_every};
    self->store_every = hello->store_every;
    self->first_every = self->wanted_every;
    self->every_from = self->highest_limit = 0;
    self->in_session = true;
    g_free(self->host_directory);
    self->host_directory = g_strndup(hello->directory, sizeof hello->directory);
}

/* Collective. The host's other ranks get the time to hear of a refusal too. */
static itr_status check_room(const itr_input *input, itr_error *err)
{
    const listener *self = input->self;
    if (itr_team_agree(input->team, itr_hosts_check_room(self->hosts, err), err) == ITR_OK)
        return ITR_OK;
    for (double deadline = itr_clock_s() + PARTING_S; itr_clock_s() < deadline;)
        itr_hosts_listen(self->hosts, TURN_MS);
    return ITR_FAILED;
}

static itr_status open_listener(itr_input *input, itr_error *err)
{
    itr_listener_socket *socket;
    ITR_TRY(itr_listener_socket_open(input->paths[0],
                                     itr_settings_text(input->settings, "listen.interface"),
                                     input->team, &socket, err));
    listener *self = input->self = g_new0(listener, 1);
    self->hosts = itr_hosts_create(socket, input->team);
    self->schedule = itr_schedule_start(&input->info, input->settings, input->team.size);
    self->wanted_every = itr_schedule_frame_step(&self->schedule);
    itr_hello hello;
    while (!itr_hosts_find_newcomer(self->hosts, &hello)) {
        ITR_TRY(check_room(input, err));
        ITR_TRY(itr_stop_waiting(input->stop, input->team, input->paths[0], "a host", err));
        itr_hosts_listen(self->hosts, TURN_MS);
    }
    input->info.growing = true;
    input->info.fields = hello.fields;
    input->info.geometry = hello.geometry;
    admit(input, &hello);
    return ITR_OK;
}

static itr_status read_snapshots(itr_input *input, int64_t first, int count, bool frame,
                                 itr_block_sink sink, void *context, itr_error *err)
{
    listener *self = input->self;
    int64_t last = first + count - 1;
    const itr_delivery *delivery = itr_hosts_delivery(self->hosts, last);
    const itr_fields *fields = &input->info.fields;
    if (frame && delivery && !delivery->frame && fields->position_axes + fields->velocity_axes > 0)
        return itr_fail(err, "the host sent no positions with snapshot %" PRId64, last);
    for (int64_t snapshot = first; snapshot <= last; snapshot++)
        ITR_TRY(
            itr_hosts_read(self->hosts, snapshot, frame && snapshot == last, sink, context, err));
    return ITR_OK;
}

/* What all ranks have heard, each the greatest over the ranks. */
typedef struct {
    int64_t minus_whole, save, mark, marks, end;
    int64_t left, malformed, gone, gathered, given_up;
} session_news;

static bool is_urgent(const listener *self, const itr_heard *heard)
{
    return heard->save > self->reply.saved || heard->marks > self->reply.marks || heard->end >= 0 ||
           heard->left;
}

/* Wait a turn at most for what the loop can act on. */
static void listen_for_a_turn(listener *self, int64_t done)
{
    const itr_heard *heard = itr_hosts_heard(self->hosts);
    double deadline = itr_clock_s() + TURN_MS / 1e3;
    itr_hosts_listen(self->hosts, 0);
    for (int left_ms; (left_ms = (int)((deadline - itr_clock_s()) * 1e3)) > 0;) {
        int64_t asked = MAX(heard->save, MAX(heard->mark, heard->end));
        if (self->in_session && (heard->whole >= done + self->batch ||
                                 (is_urgent(self, heard) && heard->whole >= asked)))
            break;
        itr_hosts_listen(self->hosts, left_ms);
    }
}

/* Collective. */
static session_news confer(const itr_input *input, bool gone)
{
    const listener *self = input->self;
    const itr_heard *heard = itr_hosts_heard(self->hosts);
    double now = itr_clock_s();
    double patience = itr_settings_number(input->settings, "listen.timeout_seconds");
    session_news all = {-heard->whole,
                        heard->save,
                        heard->mark,
                        heard->marks,
                        heard->end,
                        heard->left,
                        heard->malformed,
                        gone,
                        now > self->released_at + GATHERING_S,
                        !self->in_session && now > self->lost_at + patience};
    itr_team_reduce(input->team, &all, sizeof all / sizeof(int64_t), MPI_INT64_T, MPI_MAX);
    return all;
}

/* Collective: give the loop the snapshots up to `end`. */
static void release(itr_input *input, int64_t end)
{
    listener *self = input->self;
    int64_t first = input->info.snapshots;
    int count = (int)(end - first);
    itr_input_allot(input, end);
    for (int64_t snapshot = first; snapshot < end; snapshot++) {
        const itr_delivery *delivery = itr_hosts_delivery(self->hosts, snapshot);
        input->time[snapshot] = delivery ? delivery->time : 0;
        input->rows[snapshot] = delivery ? delivery->rows : 0;
    }
    itr_team_broadcast(input->team, input->time + first, (size_t)count * sizeof(double));
    itr_team_reduce(input->team, input->rows + first, count, MPI_INT64_T, MPI_SUM);
    self->released_at = itr_clock_s();
}

static void end_session(listener *self, const char *reason)
{
    self->reply.verdict = reason ? ITR_REFUSED : ITR_DONE;
    g_strlcpy(self->reply.reason, reason ? reason : "", sizeof self->reply.reason);
    if (self->in_session)
        itr_hosts_reply(self->hosts, &self->reply);
    self->in_session = false;
    self->lost_at = itr_clock_s();
}

/* Collective. */
static void meet_newcomer(itr_input *input, const itr_hello *hello, itr_input_news *news)
{
    listener *self = input->self;
    int busy = self->in_session;
    if (busy) {
        itr_hosts_listen(self->hosts, 0);
        busy = itr_hosts_reply(self->hosts, &self->reply);
        itr_team_reduce(input->team, &busy, 1, MPI_INT, MPI_MIN);
    }
    if (busy) {
        itr_hosts_refuse(self->hosts, hello, "another host is connected");
    } else if (!itr_store_same_fields(&hello->fields, &input->info.fields)) {
        itr_hosts_refuse(self->hosts, hello, "the host had other columns before");
    } else {
        end_session(self, "a new host has come");
        admit(input, hello);
        news->kept = hello->note.snapshots;
        news->restarted = true;
    }
}

/* Collective: act on what the session has brought. */
static void act_on_session(itr_input *input, const session_news *all, itr_input_news *news)
{
    listener *self = input->self;
    int64_t done = input->info.snapshots, whole = -all->minus_whole;
    bool marked = all->marks > self->reply.marks, must_save = all->save > self->reply.saved;
    if (marked && all->mark == done) {
        news->save = ITR_SAVE_WITH_HOST;
        self->reply.marks = all->marks; /* the host hears of it at the next wait */
    } else if (all->end == done) {
        input->info.growing = false;
    } else if (must_save && all->save <= done) {
        news->save = ITR_SAVE_PROGRESS;
    } else if (whole > done && (whole >= done + self->batch || marked || must_save ||
                                all->end >= 0 || all->gathered)) {
        release(input, MIN(whole, done + self->batch));
    } else if (all->gone) {
        end_session(self, "a rank of the host was lost");
    }
}

static itr_status await(itr_input *input, int64_t saved, itr_input_news *news, itr_error *err)
{
    listener *self = input->self;
    int64_t done = input->info.snapshots;
    itr_hosts_drop_before(self->hosts, done - 1);
    bool begun = done > input->info.first_snapshot;
    int64_t block =
        itr_schedule_block_length(&self->schedule, begun ? input->rows[done - 1] : INT64_MAX);
    int64_t limit = done + 2 * block; /* one travels while the one before is reduced */
    self->batch = begun ? block : 1;
    bool gone = false;
    if (self->in_session && (limit != self->reply.limit || saved != self->reply.saved ||
                             itr_clock_s() > self->replied_at + REMINDER_S)) {
        self->reply.limit = limit;
        self->highest_limit = MAX(self->highest_limit, limit);
        self->reply.saved = saved;
        gone = !itr_hosts_reply(self->hosts, &self->reply);
        self->replied_at = itr_clock_s();
    }
    listen_for_a_turn(self, done);

    session_news all = confer(input, gone);
    const char *directory = input->paths[0];
    if (all.malformed)
        return itr_fail(err, "%s: the host sent a message that cannot be read", directory);
    if (all.left)
        return itr_fail(err,
                        "%s: the host has gone on alone, and writes a store; `iontrace run STORE "
                        "--out %s --resume` completes the result",
                        directory, directory);
    itr_hello hello;
    if (itr_hosts_find_newcomer(self->hosts, &hello))
        meet_newcomer(input, &hello, news);
    else if (self->in_session)
        act_on_session(input, &all, news);
    else if (all.given_up)
        return itr_fail(err,
                        "%s: the host went away before the end of its run; when it restarts, "
                        "listen again with --resume",
                        directory);
    if (news->save)
        self->replied_at = -INFINITY;
    return ITR_OK;
}

static void ask_host(itr_input *input, itr_request request)
{
    listener *self = input->self;
    self->reply.checkpoint_requests += request.checkpoint;
    self->reply.stop_requests += request.stop;
    self->replied_at = -INFINITY;
}

static bool divides(int64_t every, int64_t number)
{
    return every > 0 && number % every == 0;
}

/* A host passes the limit only after a later reply, so it has the new cadence at its next look. */
int64_t itr_listener_want_frames(itr_input *input, int64_t every)
{
    listener *self = input->self;
    self->wanted_every = itr_common_step(self->wanted_every, every);
    if (self->highest_limit == 0)
        self->reply.every = self->first_every = self->wanted_every;
    if (every == 0 || divides(self->store_every, every) || divides(self->first_every, every))
        return 0;
    if (!divides(self->reply.every, every)) {
        self->reply.every = self->wanted_every;
        self->every_from = (self->highest_limit / ITR_CADENCE_LOOK + 1) * ITR_CADENCE_LOOK + 1;
    }
    return self->every_from;
}

bool itr_listener_has_frame(const itr_input *input, int64_t snapshot)
{
    const listener *self = input->self;
    const itr_fields *fields = &input->info.fields;
    return snapshot == 0 || fields->position_axes + fields->velocity_axes == 0 ||
           divides(self->store_every, snapshot) || divides(self->first_every, snapshot) ||
           (snapshot >= self->every_from && divides(self->reply.every, snapshot));
}

bool itr_listener_has_host(const itr_input *input)
{
    return ((const listener *)input->self)->in_session;
}

const char *itr_listener_host_directory(const itr_input *input)
{
    return ((const listener *)input->self)->host_directory;
}

void itr_listener_hold(itr_input *input)
{
    listener *self = input->self;
    itr_hosts_listen(self->hosts, 0);
    if (self->in_session) {
        self->highest_limit = MAX(self->highest_limit, 1);
        itr_hosts_reply(self->hosts, &self->reply);
    }
}

static void conclude(itr_input *input, const char *failure)
{
    end_session(input->self, failure);
}

const itr_reader itr_listener_reader = {
    .format = "stream",
    .open = open_listener,
    .close = close_listener,
    .path = name_snapshot,
    .read = read_snapshots,
    .await = await,
    .ask_host = ask_host,
    .conclude = conclude,
};
