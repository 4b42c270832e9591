#include "io/flash/activity.h"

#include "core/files.h"

#include <string.h>
#include <sys/stat.h>

/* A restart appends to the same log. */
static bool log_is_complete(const char *path)
{
    char tail[128] = "";
    FILE *log = itr_file_open(path, &(itr_error){0});
    if (!log)
        return false;
    fseek(log, -(long)sizeof tail + 1, SEEK_END); /* a shorter file is read whole */
    size_t length = fread(tail, 1, sizeof tail - 1, log);
    fclose(log);
    return length > 0 && g_str_has_suffix(g_strchomp(tail), ITR_FLASH_LOG_END);
}

static double modified(const char *path)
{
    struct stat found;
    return stat(path, &found) == 0 ? (double)found.st_mtim.tv_sec + 1e-9 * found.st_mtim.tv_nsec
                                   : 0;
}

static itr_flash_activity look(const char *directory)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    itr_flash_activity activity = {.begun = !entries, .ended = !entries};
    double completed = 0, dumped = 0; /* a new launch may write its log elsewhere */
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        itr_flash_kind kind = itr_flash_kind_of(name);
        if (kind == ITR_FLASH_PARTICLES || kind == ITR_FLASH_CHECKPOINT) {
            activity.begun = true;
            dumped = MAX(dumped, modified(path));
        } else if (g_str_has_suffix(name, ".log") && log_is_complete(path)) {
            completed = MAX(completed, modified(path));
        }
    }
    const double copying_s = 60; /* files that were copied together have times in any order */
    activity.ended |= completed > 0 && completed > dumped - copying_s;
    return activity;
}

itr_flash_activity itr_flash_activity_in(const char *path, itr_team team)
{
    itr_flash_activity activity = team.rank == 0 ? look(path) : (itr_flash_activity){0};
    itr_team_broadcast(team, &activity, sizeof activity);
    return activity;
}

void itr_flash_drop_newest(GArray *names, itr_team team)
{
    const itr_flash_name *name = (const itr_flash_name *)names->data;
    guint newest = 0;
    double latest = 0;
    for (guint i = 0; team.rank == 0 && i < names->len; i++) {
        double time = modified(name[i].path);
        if (time >= latest) {
            latest = time;
            newest = i;
        }
    }
    itr_team_broadcast(team, &newest, sizeof newest);
    guint first = newest, end = newest + 1;
    while (first > 0 && name[first - 1].number == name[newest].number)
        first--;
    while (end < names->len && name[end].number == name[newest].number)
        end++;
    g_array_remove_range(names, first, end - first);
}
