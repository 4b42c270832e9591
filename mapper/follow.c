#include "mapper/follow.h"

#include "control/status.h"
#include "core/report.h"
#include "io/store/format.h"

#include <math.h>
#include <unistd.h>

/* Opening takes about a twentieth of the time. It may fail while a host restarts. */
enum { PAUSE_PER_OPENING = 20, TOLERATED_FAILURES = 3 };
static const double SHORTEST_PAUSE_S = 0.2;

const itr_setting itr_follow_settings[] = {
    {.key = "follow.timeout",
     .type = ITR_NUMBER,
     .fallback = "21600",
     .unit = "s",
     .most = INFINITY,
     .help = "With --follow, end the run when the input has not grown for so long."},
    {0},
};

typedef struct {
    itr_input *seen;           /* the input as it was when it last changed */
    itr_report *notes;         /* takes what readers say before the end */
    double changed, next_look; /* s, on the first rank's clock */
    double opening_s;          /* that the latest look took */
    int failures;
} follower;

static int64_t count_same(const itr_input *old, const itr_input *new)
{
    const itr_reader *reader = new->reader;
    int64_t s = MAX(old->info.first_snapshot, new->info.first_snapshot);
    int64_t both = MIN(old->info.snapshots, new->info.snapshots);
    while (s < both && old->time[s] == new->time[s] && old->rows[s] == new->rows[s] &&
           (!reader->written || reader->written(old, s) == reader->written(new, s)))
        s++;
    return MIN(s, both);
}

/* Takes `fresh` over, and lowers *kept to the snapshots that it shares with the input so far. */
static itr_status adopt(itr_input *input, itr_input *fresh, int64_t *kept, itr_error *err)
{
    follower *self = input->self;
    itr_input *old = self->seen;
    bool fits = !old || (old->reader == fresh->reader &&
                         itr_store_same_fields(&old->info.fields, &fresh->info.fields));
    if (old && fits)
        *kept = count_same(old, fresh);
    if (!old || *kept != old->info.snapshots || *kept != fresh->info.snapshots)
        self->changed = itr_clock_s();
    self->seen = fresh;
    itr_input_close(old);
    if (!fits)
        return itr_fail(err, "%s: its fields have changed while it was followed", input->paths[0]);
    input->info = fresh->info;
    return itr_input_check_frames(input, "--every",
                                  itr_settings_integer(input->settings, "output.every"), err);
}

static bool paths_exist(const itr_input *input)
{
    int exist = 1;
    for (char **path = input->paths; input->team.rank == 0 && *path; path++)
        exist &= access(*path, F_OK) == 0;
    itr_team_broadcast(input->team, &exist, sizeof exist);
    return exist;
}

static itr_status look(itr_input *input, bool last_time, int64_t *kept, itr_error *err)
{
    follower *self = input->self;
    itr_input *fresh = NULL;
    if (!last_time) {
        if (!paths_exist(input))
            return ITR_OK;
        itr_report_free(self->notes);
        self->notes = itr_report_create();
        itr_status status = itr_input_open_again(input, true, self->notes, &fresh, err);
        self->failures = status == ITR_OK ? 0 : self->failures + 1;
        if (status != ITR_OK)
            return self->failures > TOLERATED_FAILURES || status == ITR_BAD_USAGE ? status : ITR_OK;
        /* FLASH may fill some columns only once it has stepped. */
        if (fresh->info.growing && fresh->info.snapshots > 1)
            return adopt(input, fresh, kept, err);
        bool ended = !fresh->info.growing;
        itr_input_close(fresh);
        if (!ended)
            return ITR_OK;
    }
    ITR_TRY(itr_input_open_again(input, false, input->report, &fresh, err));
    return adopt(input, fresh, kept, err);
}

static bool host_is_paused(const itr_input *input)
{
    g_autoptr(itr_run_status) status = NULL;
    itr_error none;
    return itr_run_status_read(input->paths[0], &status, &none) == ITR_OK &&
           status->state == ITR_RUN_PAUSED;
}

static itr_status await(itr_input *input, int64_t saved G_GNUC_UNUSED, itr_input_news *news,
                        itr_error *err)
{
    follower *self = input->self;
    double timeout = itr_settings_number(input->settings, "follow.timeout");
    g_usleep((gulong)(1e6 * CLAMP(self->next_look - itr_clock_s(), 0, SHORTEST_PAUSE_S)));
    double started = itr_clock_s();
    bool due = started >= self->next_look;
    itr_team_broadcast(input->team, &due, sizeof due);
    if (!due)
        return ITR_OK;
    ITR_TRY(look(input, false, &news->kept, err));
    /* The shorter of two looks counts, or one stall would be followed by a far longer pause. */
    const double opening_s = itr_clock_s() - started;
    self->next_look = itr_clock_s() +
                      fmax(SHORTEST_PAUSE_S, PAUSE_PER_OPENING * fmin(opening_s, self->opening_s));
    self->opening_s = opening_s;
    if (input->team.rank == 0 && host_is_paused(input))
        self->changed = itr_clock_s();
    /* Only after a look, since reducing what was there may have taken longer. */
    bool silent = (!self->seen || input->info.growing) && started > self->changed + timeout;
    itr_team_broadcast(input->team, &silent, sizeof silent);
    if (!silent)
        return ITR_OK;
    itr_report_say(input->report, ITR_WARNING,
                   "%s did not grow for %g s (follow.timeout), and was taken as ended.",
                   input->paths[0], timeout);
    return look(input, true, &news->kept, err);
}

static itr_status open_follower(itr_input *input, itr_error *err)
{
    follower *self = input->self = g_new0(follower, 1);
    self->changed = itr_clock_s();
    itr_input_news news = {0};
    ITR_TRY(await(input, 0, &news, err));
    if (!self->seen && input->team.rank == 0)
        g_printerr("Waiting for the first snapshots in %s.\n", input->paths[0]);
    while (!self->seen) {
        ITR_TRY(itr_stop_waiting(input->stop, input->team, input->paths[0], "a snapshot", err));
        ITR_TRY(await(input, 0, &news, err));
    }
    for (int quantity = 0; quantity < ITR_QUANTITIES; quantity++)
        input->unit[quantity] = 1; /* they have been applied */
    return ITR_OK;
}

static void close_follower(void *opened)
{
    follower *self = opened;
    itr_input_close(self->seen);
    itr_report_free(self->notes);
    g_free(self);
}

static const char *path_of(const itr_input *input, int64_t snapshot)
{
    return itr_input_path(((const follower *)input->self)->seen, snapshot);
}

static const char *piece_of(const itr_input *input, int64_t snapshot, size_t piece)
{
    return itr_input_piece(((const follower *)input->self)->seen, snapshot, piece);
}

static itr_status read_seen(itr_input *input, int64_t first, int count, bool frame,
                            itr_block_sink sink, void *context, itr_error *err)
{
    itr_input *seen = ((follower *)input->self)->seen;
    itr_input_use_threads(seen, input->threads);
    ITR_TRY(itr_input_apportion(seen, input->portion, err));
    return itr_input_read_some(seen, first, count, frame, input->scope, sink, context, err);
}

const itr_reader itr_follow_reader = {.format = "followed",
                                      .open = open_follower,
                                      .close = close_follower,
                                      .path = path_of,
                                      .piece = piece_of,
                                      .read = read_seen,
                                      .await = await};
