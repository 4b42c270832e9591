#include "pipeline/output/destination.h"

#include "core/files.h"
#include "core/lock.h"
#include "io/checkpoint.h"
#include "io/result_reader.h"
#include "mapper/stream/address.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FINAL "final.h5"
#define MAP_PATTERN "map\\.[\\w-]+\\.(png|pdf|fits|failed)"
#define FRAME_PATTERN "(frame_[0-9]{6,}\\.(h5|" MAP_PATTERN ")|final\\." MAP_PATTERN ")"
#define RESULT_PATTERN "(final\\.h5|config\\.ini|summary\\.json|" FRAME_PATTERN ")"

/* These tell our text files from a user's of the same name. */
#define CONFIG_MARK "# The settings of a run of iontrace"
#define SUMMARY_MARK "\"program\": \"iontrace\""

struct itr_destination {
    itr_team team;
    char *directory, *waiting;
    bool replaces;   /* an earlier result is still there */
    bool must_match; /* and may be replaced only by its like */
    itr_lock *lock;  /* of the directory, on the first rank */
    bool made;       /* the directory is new */
};

static void remove_all(const char *folder, const char *pattern)
{
    g_autoptr(GPtrArray) names = itr_directory_list(folder, pattern);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        unlink(path);
    }
}

static bool is_ours(const char *path, const char *name)
{
    enum { LONGEST_TEXT_BYTES = 1 << 26 };
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    if (g_str_has_prefix(name, "checkpoint"))
        return itr_checkpoint_recognise(path);
    if (g_str_has_suffix(path, ".h5"))
        return itr_result_recognise(path);
    if (g_regex_match_simple(MAP_PATTERN "$", path, G_REGEX_RAW, 0))
        return true;
    g_autofree char *text = NULL;
    itr_error ignored;
    return itr_file_read_text(path, LONGEST_TEXT_BYTES, &text, &ignored) == ITR_OK &&
           strstr(text, g_str_has_suffix(path, ITR_CONFIG_FILE) ? CONFIG_MARK : SUMMARY_MARK);
}

static guint count(const char *folder, const char *pattern)
{
    g_autoptr(GPtrArray) names = itr_directory_list(folder, pattern);
    return names->len;
}

bool itr_destination_is_finished(const itr_destination *destination)
{
    return count(destination->directory, FINAL "$") > 0;
}

bool itr_destination_must_match(const itr_destination *destination)
{
    return destination->must_match;
}

static itr_status refuse_to_replace(const itr_destination *destination, itr_error *err)
{
    const char *directory = destination->directory;
    if (destination->must_match)
        return itr_fail(err,
                        "%s: holds a finished result that this run would change, and no "
                        "checkpoint to resume from; --force replaces it",
                        directory);
    if (!itr_destination_is_finished(destination))
        return itr_fail(err,
                        "%s: holds an unfinished run; --resume goes on with it, and --force "
                        "starts over",
                        directory);
    return itr_fail(err, "%s: already holds a result; --force replaces it", directory);
}

static itr_status check_earlier_result(itr_destination *destination, itr_earlier_result earlier,
                                       itr_error *err)
{
    g_autoptr(GPtrArray) names = itr_directory_list(
        destination->directory, "(" RESULT_PATTERN "|" ITR_CHECKPOINT_PATTERN ")$");
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(destination->directory, names->pdata[i], NULL);
        if (!is_ours(path, names->pdata[i]))
            return itr_fail(err,
                            "%s: is in the way, and is not part of a result of iontrace, so "
                            "even --force leaves it; move it, or choose another --out",
                            path);
    }
    if (earlier.resume && count(destination->directory, ITR_CHECKPOINT_PATTERN "$") > 0)
        return ITR_OK;
    destination->replaces = names->len > 0;
    if (destination->replaces && !earlier.force && !earlier.resume)
        return refuse_to_replace(destination, err);
    destination->must_match = !earlier.force && itr_destination_is_finished(destination);
    return ITR_OK;
}

static void remove_unpublished(const itr_destination *destination)
{
    remove_all(destination->waiting, RESULT_PATTERN "(\\.partial)?$");
    remove_all(destination->directory, "(" FRAME_PATTERN "|" ITR_CHECKPOINT_PATTERN ")\\.partial$");
    g_autofree char *address = itr_address_path(destination->directory);
    unlink(address);
    rmdir(destination->waiting);
}

static itr_status prepare(itr_destination *destination, itr_earlier_result earlier, itr_error *err)
{
    const char *directory = destination->directory;
    destination->made = !g_file_test(directory, G_FILE_TEST_EXISTS);
    ITR_TRY(itr_lock_take(directory, &destination->lock, err));
    ITR_TRY(check_earlier_result(destination, earlier, err));
    remove_unpublished(destination); /* of a run that was killed */
    return mkdir(destination->waiting, 0777) == 0 ? ITR_OK
                                                  : itr_fail_to_write(destination->waiting, err);
}

static itr_status check_shared(const itr_destination *destination, itr_error *err)
{
    if (access(destination->waiting, W_OK) == 0)
        return ITR_OK;
    return itr_fail(err, "%s: cannot be written by rank %d (%s); all ranks must share it",
                    destination->directory, destination->team.rank, g_strerror(errno));
}

itr_status itr_destination_open(const char *directory, itr_earlier_result earlier, itr_team team,
                                itr_destination **out, itr_error *err)
{
    itr_destination *destination = g_new(itr_destination, 1);
    *destination =
        (itr_destination){.team = team,
                          .directory = g_strdup(directory),
                          .waiting = g_build_filename(directory, ITR_WAITING_FOLDER, NULL)};
    itr_status status = team.rank == 0 ? prepare(destination, earlier, err) : ITR_OK;
    status = itr_team_agree(team, status, err);
    if (status == ITR_OK)
        status = itr_team_agree(team, check_shared(destination, err), err);
    itr_team_broadcast(team, &destination->replaces, sizeof destination->replaces);
    itr_team_broadcast(team, &destination->must_match, sizeof destination->must_match);
    if (status != ITR_OK)
        g_clear_pointer(&destination, itr_destination_close);
    *out = destination;
    return status;
}

void itr_destination_close(itr_destination *destination)
{
    if (!destination)
        return;
    if (destination->lock) {
        remove_unpublished(destination);
        itr_lock_release(destination->lock);
        if (destination->made)
            rmdir(destination->directory); /* only if it is empty */
    }
    g_free(destination->directory);
    g_free(destination->waiting);
    g_free(destination);
}

const char *itr_destination_path(const itr_destination *destination)
{
    return destination->directory;
}

bool itr_destination_replaces(const itr_destination *destination)
{
    return destination->replaces;
}

static const char *frame_folder(const itr_destination *destination)
{
    return destination->replaces ? destination->waiting : destination->directory;
}

static int64_t snapshot_in(const char *name)
{
    return g_str_has_prefix(name, "final") ? INT64_MAX
                                           : g_ascii_strtoll(strchr(name, '_') + 1, NULL, 10);
}

GArray *itr_destination_checkpoints(const itr_destination *destination)
{
    return itr_checkpoints_in(frame_folder(destination));
}

int64_t itr_destination_count_frames(const itr_destination *destination)
{
    return count(frame_folder(destination), "(?=.*h5$)" FRAME_PATTERN "$");
}

void itr_destination_rewind(const itr_destination *destination, int64_t snapshots)
{
    if (destination->team.rank > 0)
        return;
    const char *folder = frame_folder(destination);
    /* Checkpoints go first, since one vouches for the frames before it. */
    const char *const patterns[] = {ITR_CHECKPOINT_PATTERN "$", FRAME_PATTERN "$"};
    for (size_t p = 0; p < G_N_ELEMENTS(patterns); p++) {
        g_autoptr(GPtrArray) names = itr_directory_list(folder, patterns[p]);
        for (guint i = 0; i < names->len; i++) {
            g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
            if (snapshot_in(names->pdata[i]) >= snapshots)
                unlink(path);
        }
    }
}

char *itr_destination_checkpoint(const itr_destination *destination, itr_checkpoint_name name)
{
    return itr_checkpoint_path(destination->directory, name);
}

char *itr_destination_frame(const itr_destination *destination, int64_t snapshot)
{
    g_autofree char *name = g_strdup_printf("frame_%06" PRId64 ".h5", snapshot);
    return g_build_filename(frame_folder(destination), name, NULL);
}

char *itr_destination_final(const itr_destination *destination)
{
    return g_build_filename(destination->waiting, FINAL, NULL);
}

static itr_status move_all(const itr_destination *destination, const char *pattern, itr_error *err)
{
    g_autoptr(GPtrArray) names = itr_directory_list(destination->waiting, pattern);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *from = g_build_filename(destination->waiting, names->pdata[i], NULL);
        g_autofree char *to = g_build_filename(destination->directory, names->pdata[i], NULL);
        if (rename(from, to) != 0)
            return itr_fail_to_write(to, err);
    }
    return ITR_OK;
}

static itr_status take_over(const itr_destination *destination, itr_error *err)
{
    if (destination->must_match)
        return refuse_to_replace(destination, err);
    remove_all(destination->directory, ITR_CHECKPOINT_PATTERN "$");
    remove_all(destination->directory, RESULT_PATTERN "$");
    return move_all(destination, FRAME_PATTERN "$", err);
}

itr_status itr_destination_take_over(itr_destination *destination, itr_error *err)
{
    if (!destination->replaces)
        return ITR_OK;
    itr_team team = destination->team;
    ITR_TRY(itr_team_agree(team, team.rank == 0 ? take_over(destination, err) : ITR_OK, err));
    destination->replaces = false;
    return ITR_OK;
}

static bool repeats_earlier_result(const itr_destination *destination)
{
    g_autofree char *old_path = g_build_filename(destination->directory, FINAL, NULL);
    g_autofree char *new_path = itr_destination_final(destination);
    g_autoptr(GMappedFile) old = g_mapped_file_new(old_path, FALSE, NULL);
    g_autoptr(GMappedFile) new = g_mapped_file_new(new_path, FALSE, NULL);
    if (!old || !new)
        return false;
    g_autoptr(GBytes) old_bytes = g_mapped_file_get_bytes(old),
                      new_bytes = g_mapped_file_get_bytes(new);
    return g_bytes_equal(old_bytes, new_bytes);
}

static itr_status publish(const itr_destination *destination, const char *config,
                          const char *summary, itr_error *err)
{
    if (destination->must_match && !repeats_earlier_result(destination))
        return refuse_to_replace(destination, err);
    g_autofree char *config_path = g_build_filename(destination->waiting, ITR_CONFIG_FILE, NULL);
    g_autofree char *marked = g_strconcat(CONFIG_MARK ".\n", config, NULL);
    ITR_TRY(itr_file_write_text(config_path, marked, err));
    g_autofree char *summary_path = g_build_filename(destination->waiting, ITR_SUMMARY_FILE, NULL);
    ITR_TRY(itr_file_write_text(summary_path, summary, err));
    if (destination->replaces)
        remove_all(destination->directory, ITR_CHECKPOINT_PATTERN "$");
    if (destination->replaces && !destination->must_match)
        remove_all(destination->directory, FRAME_PATTERN "$");
    /* Whoever waits for final.h5 finds the rest in place. */
    ITR_TRY(move_all(destination, "(?!final\\.h5)" RESULT_PATTERN "$", err));
    return move_all(destination, RESULT_PATTERN "$", err);
}

itr_status itr_destination_publish(itr_destination *destination, const char *config,
                                   const char *summary, itr_error *err)
{
    itr_team team = destination->team;
    return itr_team_agree(
        team, team.rank == 0 ? publish(destination, config, summary, err) : ITR_OK, err);
}
