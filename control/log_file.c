#include "control/log_file.h"

#include "core/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEAD "# iontrace steering 1\n# step\tdate\tinitial\torder\n"

enum { STEP, DATE, INITIAL, ORDER, COLUMNS };
enum { LONGEST_LOG_BYTES = 1 << 24 };

static void clear_entry(void *bytes)
{
    itr_log_entry *entry = bytes;
    g_free(entry->date);
    g_free(entry->order);
    g_free(entry->initial);
}

GArray *itr_log_create(void)
{
    GArray *log = g_array_new(FALSE, FALSE, sizeof(itr_log_entry));
    g_array_set_clear_func(log, clear_entry);
    return log;
}

static void insert(GArray *log, itr_log_entry entry)
{
    guint place = log->len;
    while (place > 0 && g_array_index(log, itr_log_entry, place - 1).step > entry.step)
        place--;
    g_array_insert_val(log, place, entry);
}

void itr_log_add(GArray *log, int64_t step, const char *order, const char *initial)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    insert(log, (itr_log_entry){step, g_date_time_format(now, "%FT%TZ"), g_strdup(order),
                                g_strdelimit(g_strdup(initial), "\t", ' ')});
}

void itr_log_copy(GArray *log, const itr_log_entry *entry)
{
    insert(log, (itr_log_entry){entry->step, g_strdup(entry->date), g_strdup(entry->order),
                                g_strdup(entry->initial)});
}

static GArray *from_rows(const GPtrArray *rows)
{
    GArray *log = itr_log_create();
    for (guint r = 0; r < rows->len; r++) {
        char **cells = rows->pdata[r];
        itr_log_copy(log, &(itr_log_entry){g_ascii_strtoll(cells[STEP], NULL, 10), cells[DATE],
                                           cells[ORDER], cells[INITIAL]});
    }
    return log;
}

itr_status itr_log_read(const char *directory, GArray **log, itr_error *err)
{
    g_autoptr(GPtrArray) rows = NULL;
    ITR_TRY(itr_live_read_rows(directory, ITR_LOG_FILE, HEAD, COLUMNS, &rows, err));
    *log = from_rows(rows);
    return ITR_OK;
}

itr_status itr_log_read_own(const char *directory, GArray **log, itr_error *err)
{
    g_autofree char *path = itr_live_path(directory, ITR_LOG_FILE);
    struct stat facts;
    if (lstat(path, &facts) == 0 && facts.st_uid != geteuid())
        return itr_fail(
            err, "%s: is another user's; to obey it, put a copy of your own in its place", path);
    return itr_log_read(directory, log, err);
}

itr_status itr_log_load(const char *path, GArray **log, itr_error *err)
{
    g_autofree char *text = NULL;
    ITR_TRY(itr_file_read_text(path, LONGEST_LOG_BYTES, &text, err));
    g_autoptr(GPtrArray) rows = NULL;
    ITR_TRY(itr_live_rows(text, path, HEAD, COLUMNS, false, &rows, err));
    *log = from_rows(rows);
    return ITR_OK;
}

itr_status itr_log_write(const char *directory, const GArray *entries, itr_error *err)
{
    g_autoptr(GString) lines = g_string_new(HEAD);
    for (guint e = 0; e < entries->len; e++) {
        const itr_log_entry *entry = &g_array_index(entries, itr_log_entry, e);
        g_string_append_printf(lines, "%" PRId64 "\t%s\t%s\t%s\n", entry->step, entry->date,
                               entry->initial, entry->order);
    }
    g_autofree char *path = itr_live_path(directory, ITR_LOG_FILE);
    /* The draft keeps this mode, even under the umask of a group's shared folder. */
    g_autofree char *draft = itr_file_draft(path);
    itr_file_discard(path);
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (file < 0 || close(file) != 0)
        return itr_fail_to_write(path, err);
    return itr_file_write_text(path, lines->str, err);
}
