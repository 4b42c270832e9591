#include "pipeline/checkpoint/checkpoints.h"

#include "pipeline/checkpoint/identity.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

const itr_setting itr_checkpoint_settings[] = {
    {.key = "checkpoint.seconds",
     .type = ITR_NUMBER,
     .fallback = "900",
     .unit = "s",
     .most = INFINITY,
     .help = "The wall-clock time between checkpoints. With 0 there are only those that are asked "
             "for, as by SIGTERM or the host."},
    {.key = "checkpoint.keep",
     .type = ITR_INTEGER,
     .fallback = "3",
     .least = 1,
     .most = INFINITY,
     .help = "How many of the host's latest checkpoints keep one of their own, for the host to "
             "restart from."},
    {0},
};

/* An input that lacks the run's start cannot be read again without the earliest checkpoint from
 * which it goes on, so that one stays too. */
static void prune(const itr_destination *destination, int64_t keep, int64_t first_snapshot)
{
    g_autoptr(GArray) all = itr_destination_checkpoints(destination);
    const itr_checkpoint_name *name = (const void *)all->data;
    for (guint i = 0; i < all->len; i++) {
        bool anchors = first_snapshot > 0 && name[i].snapshots >= first_snapshot &&
                       (i + 1 == all->len || name[i + 1].snapshots < first_snapshot);
        g_autofree char *path = itr_destination_checkpoint(destination, name[i]);
        if (name[i].with_host ? keep-- <= 0 : i > 0 && !anchors)
            unlink(path);
    }
}

itr_status itr_checkpoints_add(itr_destination *destination, itr_state state,
                               const itr_input_info *info, bool with_host, itr_error *err)
{
    ITR_TRY(itr_destination_take_over(destination, err));
    const itr_block *block = itr_scatter_block(state.scatter);
    g_autofree char *path = itr_destination_checkpoint(
        destination, (itr_checkpoint_name){block->first_snapshot + block->snapshots, with_host});
    ITR_TRY(itr_state_save(state, path, err));
    const itr_settings *settings = itr_reducer_set_setup(state.reducer_set)->settings;
    if (state.team.rank == 0)
        prune(destination, itr_settings_integer(settings, "checkpoint.keep"), info->first_snapshot);
    return ITR_OK;
}

static itr_status read_head(const char *path, GKeyFile **head, itr_error *err)
{
    g_autoptr(itr_checkpoint) checkpoint = NULL;
    ITR_TRY(itr_checkpoint_open(path, ITR_BUCKETS, &checkpoint, err));
    *head = g_key_file_ref(itr_checkpoint_head(checkpoint));
    return ITR_OK;
}

itr_status itr_checkpoints_peek(const itr_destination *destination, itr_settings *settings,
                                itr_team team, GKeyFile **head, itr_error *err)
{
    g_autoptr(GArray) all = itr_destination_checkpoints(destination);
    itr_checkpoint_name latest = {0};
    if (all->len > 0)
        latest = g_array_index(all, itr_checkpoint_name, 0);
    itr_team_broadcast(team, &latest, sizeof latest);
    if (latest.snapshots == 0)
        return ITR_OK;
    g_autofree char *path = itr_destination_checkpoint(destination, latest);
    ITR_TRY(itr_team_agree(team, read_head(path, head, err), err));
    return itr_error_in(path, itr_identity_adopt_settings(*head, settings, err), err);
}

static itr_status choose(const itr_destination *destination, const itr_input_info *info,
                         int64_t most, itr_checkpoint_name *chosen, itr_error *err)
{
    g_autoptr(GArray) all = itr_destination_checkpoints(destination);
    for (guint i = 0; i < all->len && chosen->snapshots == 0; i++) {
        itr_checkpoint_name name = g_array_index(all, itr_checkpoint_name, i);
        if (name.snapshots > most || name.snapshots < info->first_snapshot)
            continue;
        g_autofree char *path = itr_destination_checkpoint(destination, name);
        g_autoptr(GKeyFile) head = NULL;
        ITR_TRY(read_head(path, &head, err));
        double time = info->time[name.snapshots - 1];
        if (isnan(time) || time == itr_state_time(head))
            *chosen = name;
    }
    return ITR_OK;
}

itr_status itr_checkpoints_restore(const itr_destination *destination, itr_state state,
                                   const itr_input_info *info, int64_t most, int64_t *covered,
                                   itr_error *err)
{
    itr_team team = state.team;
    itr_checkpoint_name name = {0};
    ITR_TRY(itr_team_agree(
        team, team.rank == 0 ? choose(destination, info, most, &name, err) : ITR_OK, err));
    itr_team_broadcast(team, &name, sizeof name);
    *covered = name.snapshots;
    g_autofree char *path = itr_destination_checkpoint(destination, name);
    return name.snapshots > 0 ? itr_state_restore(state, path, err) : ITR_OK;
}

itr_status itr_checkpoints_allow_start(const itr_destination *destination,
                                       const itr_input_info *info, bool resuming, itr_error *err)
{
    const char *directory = itr_destination_path(destination);
    g_autoptr(GArray) all = itr_destination_checkpoints(destination);
    g_autoptr(GString) list = g_string_new(NULL);
    bool any_with_host = false;
    for (guint i = all->len; i-- > 0;) {
        itr_checkpoint_name name = g_array_index(all, itr_checkpoint_name, i);
        g_string_append_printf(list, "%" PRId64 "%s", name.snapshots - 1, i > 0 ? ", " : "");
        any_with_host |= name.with_host;
    }
    if (info->first_snapshot > 0 && all->len == 0)
        return itr_fail(err,
                        "%s: has no checkpoint to go on from, and the input begins after snapshot "
                        "%" PRId64 "; restore its missing files, or give --resume and the --out "
                        "that took the earlier snapshots",
                        directory, info->first_snapshot - 1);
    if (info->first_snapshot > 0)
        return itr_fail(err,
                        "%s: the input goes on from snapshot %" PRId64 ", which fits none of the "
                        "checkpoints (at snapshot %s)",
                        directory, info->first_snapshot - 1, list->str);
    if (info->snapshots == 0 && all->len > 0 &&
        (any_with_host || itr_destination_is_finished(destination)))
        return itr_fail(err,
                        "%s: holds the work of an earlier run, but the host begins anew; restart "
                        "the host from a checkpoint, or start over with --force and no --resume",
                        directory);
    if (info->snapshots > 0 && resuming && all->len > 0)
        return itr_fail(err,
                        "%s: its checkpoints (at snapshot %s) were made from another input, or "
                        "from more of this one; --force without --resume starts over",
                        directory, list->str);
    return ITR_OK;
}
