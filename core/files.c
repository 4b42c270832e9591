#include "core/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Of the whole process, so that no caller can forget to pass it on. */
static const char *bounds;

static const char *part_below(const char *root, const char *real)
{
    size_t length = g_str_equal(root, "/") ? 0 : strlen(root);
    if (real && g_str_equal(real, root))
        return ".";
    return real && strncmp(real, root, length) == 0 && real[length] == '/' ? real + length + 1
                                                                           : NULL;
}

char *itr_file_below(const char *root, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return g_strdup(part_below(root, real));
}

void itr_files_confine(const char *root)
{
    bounds = g_intern_string(root);
}

bool itr_files_are_confined(void)
{
    return bounds;
}

char *itr_file_name_of(const char *path, int descriptor)
{
    return bounds ? g_strdup_printf("/proc/self/fd/%d", descriptor) : g_strdup(path);
}

itr_status itr_file_admit(const char *path, int descriptor, itr_error *err)
{
    if (!bounds)
        return ITR_OK;
    /* The kernel's own record of an open file has no links in it. */
    g_autofree char *record = itr_file_name_of(path, descriptor);
    g_autofree char *real = descriptor < 0 ? realpath(path, NULL) : g_file_read_link(record, NULL);
    return part_below(bounds, real)
               ? ITR_OK
               : itr_fail(err, "%s: is gone, or lies outside the served directory", path);
}

FILE *itr_file_open(const char *path, itr_error *err)
{
    if (itr_file_admit(path, -1, err) != ITR_OK)
        return NULL;
    FILE *file = fopen(path, "re");
    if (!file)
        itr_error_set(err, "%s: %s", path, g_strerror(errno));
    else if (itr_file_admit(path, fileno(file), err) != ITR_OK)
        fclose(g_steal_pointer(&file));
    return file;
}

/* No user can set the time of the last change, and copying a file moves it. */
uint64_t itr_file_stamp(const char *path)
{
    const uint64_t odd = 0x9e3779b97f4a7c15; /* so that multiplying loses no bit */
    struct stat found = {0};
    stat(path, &found);
    return ((uint64_t)found.st_size * odd + (uint64_t)found.st_ctim.tv_sec) * odd +
           (uint64_t)found.st_ctim.tv_nsec;
}

bool itr_file_has_suffix(const char *path, const char *suffix)
{
    size_t length = strlen(path), wanted = strlen(suffix);
    return length >= wanted && g_ascii_strcasecmp(path + length - wanted, suffix) == 0;
}

bool itr_file_is_same(const char *one, const char *other)
{
    struct stat a, b;
    if (stat(one, &a) == 0 && stat(other, &b) == 0)
        return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
    g_autofree char *full = g_canonicalize_filename(one, NULL);
    g_autofree char *other_full = g_canonicalize_filename(other, NULL);
    return g_str_equal(full, other_full);
}

itr_status itr_fail_to_write(const char *path, itr_error *err)
{
    return itr_fail(err, "%s: cannot be written: %s", path, g_strerror(errno));
}

itr_status itr_directory_make(const char *path, itr_error *err)
{
    return g_mkdir_with_parents(path, 0777) == 0 ? ITR_OK : itr_fail_to_write(path, err);
}

GPtrArray *itr_directory_list(const char *folder, const char *pattern)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_ANCHORED | G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_regex_match(regex, name, 0, NULL))
            g_ptr_array_add(names, g_strdup(name));
    return names;
}

static int drafting_task;

void itr_files_draft_as_task(int task)
{
    drafting_task = task;
}

char *itr_file_draft(const char *path)
{
    return drafting_task ? g_strdup_printf("%s.%d.partial", path, drafting_task)
                         : g_strconcat(path, ".partial", NULL);
}

void itr_file_discard(const char *path)
{
    g_autofree char *draft = itr_file_draft(path);
    unlink(draft);
}

static itr_status abandon(const char *path, itr_error *err)
{
    itr_fail_to_write(path, err);
    itr_file_discard(path);
    return ITR_FAILED;
}

bool itr_file_flush(const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool flushed = fsync(descriptor) == 0;
    return close(descriptor) == 0 && flushed;
}

itr_status itr_file_commit(const char *path, itr_error *err)
{
    g_autofree char *draft = itr_file_draft(path);
    return itr_file_flush(draft) && rename(draft, path) == 0 ? ITR_OK : abandon(path, err);
}

bool itr_file_put(int descriptor, const void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote =
            pwrite(descriptor, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (wrote < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(wrote, 0);
    }
    return true;
}

bool itr_file_get(int descriptor, void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0)
            errno = ENODATA;
        if (got <= 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(got, 0);
    }
    return true;
}

itr_status itr_file_finish(const char *path, itr_status status, itr_error *err)
{
    if (status == ITR_OK)
        return itr_file_commit(path, err);
    itr_file_discard(path);
    return status;
}

itr_status itr_file_write(const char *path, const void *bytes, size_t size, itr_error *err)
{
    g_autofree char *draft = itr_file_draft(path);
    FILE *file = fopen(draft, "w");
    if (!file)
        return abandon(path, err);
    bool written = fwrite(bytes, 1, size, file) == size;
    return fclose(file) == 0 && written ? itr_file_commit(path, err) : abandon(path, err);
}

itr_status itr_file_write_text(const char *path, const char *text, itr_error *err)
{
    return itr_file_write(path, text, strlen(text), err);
}

itr_status itr_file_read_text(const char *path, size_t most_bytes, char **text, itr_error *err)
{
    FILE *file = itr_file_open(path, err);
    if (!file)
        return ITR_FAILED;
    g_autoptr(GString) bytes = g_string_new(NULL);
    struct stat found;
    bool too_long = fstat(fileno(file), &found) == 0 && S_ISREG(found.st_mode) &&
                    (size_t)found.st_size > most_bytes;
    bool binary = false;
    do { /* the first piece of a long file tells whether it is text at all */
        char piece[BUFSIZ];
        size_t got = fread(piece, 1, sizeof piece, file);
        g_string_append_len(bytes, piece, (gssize)got);
        binary = memchr(piece, '\0', got);
        too_long |= bytes->len > most_bytes;
    } while (!too_long && !binary && !feof(file) && !ferror(file));
    const char *failure = ferror(file) ? g_strerror(errno) : NULL;
    fclose(file);
    if (failure)
        return itr_fail(err, "%s: %s", path, failure);
    if (binary)
        return itr_fail(err, "%s: is binary or UTF-16; save it as UTF-8 text", path);
    if (too_long)
        return itr_fail(err, "%s: is longer than the limit of %zu bytes", path, most_bytes);
    const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (g_str_has_prefix(bytes->str, byte_order_mark))
        g_string_erase(bytes, 0, sizeof byte_order_mark - 1);
    *text = g_string_free(g_steal_pointer(&bytes), FALSE);
    return ITR_OK;
}
