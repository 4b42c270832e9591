#include "control/folder.h"

#include "core/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_FILE_BYTES = 1 << 28 };

char *itr_live_path(const char *directory, const char *name)
{
    return g_build_filename(directory, ITR_LIVE_FOLDER, name, NULL);
}

static bool exists(const char *directory, const char *name)
{
    g_autofree char *path = itr_live_path(directory, name);
    struct stat facts;
    return lstat(path, &facts) == 0;
}

static int open_within(const char *directory, const char *name, int flags)
{
    g_autofree char *path = itr_live_path(directory, NULL);
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), file = -1;
    if (folder < 0)
        return -1;
    if (itr_file_admit(path, folder, &(itr_error){0}) == ITR_OK)
        file = openat(folder, name, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
    else
        errno = EACCES;
    close(folder);
    return file;
}

itr_status itr_live_read(const char *directory, const char *name, char **text, itr_error *err)
{
    g_autofree char *path = itr_live_path(directory, name);
    int file = open_within(directory, name, O_RDONLY);
    if (file < 0)
        return itr_fail(err, "%s: %s", path, g_strerror(errno));
    struct stat facts;
    bool plain =
        fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size <= LONGEST_FILE_BYTES;
    g_autofree char *bytes = plain ? g_malloc((size_t)facts.st_size + 1) : NULL;
    ssize_t length = plain ? read(file, bytes, (size_t)facts.st_size) : -1;
    close(file);
    if (length < 0)
        return itr_fail(err, "%s: is no readable file of at most %d bytes", path,
                        LONGEST_FILE_BYTES);
    *text = g_utf8_make_valid(bytes, length);
    return ITR_OK;
}

itr_status itr_live_rows(const char *text, const char *path, const char *head, guint columns,
                         bool growing, GPtrArray **rows, itr_error *err)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    int title = (int)strcspn(head, "\n");
    if ((*text || !growing) && (strncmp(text, head, title) != 0 || !g_ascii_isspace(text[title])))
        return itr_fail(err, "%s: does not begin with \"%.*s\"", path, title, head);
    g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
    for (int n = 0; lines[n] && (lines[n + 1] || !growing); n++) {
        lines[n][strcspn(lines[n], "\r")] = '\0';
        if (*lines[n] == '#' || !lines[n][strspn(lines[n], " \t")])
            continue;
        char **cells = g_strsplit(lines[n], "\t", -1);
        g_ptr_array_add(found, cells);
        if (g_strv_length(cells) != columns ||
            !g_ascii_string_to_signed(*cells, 10, -1, INT64_MAX - 1, NULL, NULL))
            return itr_fail(err, "%s: line %d: expected a step and %u more cells, between tabs",
                            path, n + 1, columns - 1);
    }
    *rows = g_steal_pointer(&found);
    return ITR_OK;
}

itr_status itr_live_read_rows(const char *directory, const char *name, const char *head,
                              guint columns, GPtrArray **rows, itr_error *err)
{
    g_autofree char *text = NULL, *path = itr_live_path(directory, name);
    if (exists(directory, name))
        ITR_TRY(itr_live_read(directory, name, &text, err));
    return itr_live_rows(text ? text : "", path, head, columns, true, rows, err);
}

itr_status itr_live_append(const char *directory, const char *name, const char *head,
                           const char *lines, itr_error *err)
{
    int file = open_within(directory, name, O_WRONLY | O_CREAT);
    off_t end = file < 0 ? -1 : lseek(file, 0, SEEK_END);
    g_autofree char *text = g_strconcat(end == 0 ? head : "", lines, NULL);
    bool written = end >= 0 && itr_file_put(file, text, strlen(text), (uint64_t)end);
    g_autofree char *path = itr_live_path(directory, name);
    itr_status status = written ? ITR_OK : itr_fail_to_write(path, err);
    if (!written && end >= 0 && ftruncate(file, end) != 0)
        itr_error_in("half a line is left", status, err);
    if (file >= 0)
        close(file);
    return status;
}

itr_status itr_live_rewind(const char *directory, const char *name, int64_t step, itr_error *err)
{
    if (!exists(directory, name))
        return ITR_OK;
    g_autofree char *text = NULL, *path = itr_live_path(directory, name);
    ITR_TRY(itr_live_read(directory, name, &text, err));
    char *line = text;
    for (char *end; (end = strchr(line, '\n')); line = end + 1)
        if (*line != '#' && g_ascii_strtoll(line, NULL, 10) > step)
            break;
    return *line ? itr_file_write(path, text, (size_t)(line - text), err) : ITR_OK;
}
