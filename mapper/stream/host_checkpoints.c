#include "mapper/stream/host_checkpoints.h"

#include "core/files.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <unistd.h>

#define TITLE "# iontrace marks, version 1: step, snapshot, time (s); last, a CRC-32\n"
enum { LONGEST_BYTES = 1 << 26 };

static char *path_of(const itr_mode_setup *setup)
{
    return g_build_filename(itr_settings_text(setup->settings, "plugin.out"), "insitu.marks", NULL);
}

/* The last line of a file that begins with these bytes. */
static char *seal_of(const char *text, size_t length)
{
    return g_strdup_printf("%08" PRIx32 "\n", libdeflate_crc32(0, text, length));
}

static bool unseal(char *text)
{
    size_t length = strlen(text) - strlen("01234567\n");
    g_autofree char *seal = seal_of(text, length);
    bool intact = length >= strlen(TITLE) && g_str_equal(text + length, seal);
    text[length] = '\0';
    return intact;
}

/* The marks before a step, in order. */
static itr_status read_before(const char *path, int64_t step, GArray *marks, itr_error *err)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return ITR_OK;
    g_autofree char *text = NULL;
    ITR_TRY(itr_file_read_text(path, LONGEST_BYTES, &text, err));
    if (!g_str_has_prefix(text, TITLE))
        return itr_fail(err, "%s: is not a list of marks of this version", path);
    if (!unseal(text))
        return itr_fail(err, "%s: is damaged: its checksum is wrong", path);
    for (char *next = text + strlen(TITLE); *next; next++) {
        itr_moment mark;
        mark.step = g_ascii_strtoll(next, &next, 10);
        mark.index = g_ascii_strtoll(next, &next, 10);
        mark.time = g_ascii_strtod(next, &next);
        if (*next != '\n' || mark.index < 0)
            return itr_fail(err, "%s: is damaged", path);
        if (mark.step < step)
            g_array_append_val(marks, mark);
    }
    return ITR_OK;
}

itr_status itr_host_checkpoints_add(const itr_mode_setup *setup, itr_moment moment, itr_error *err)
{
    if (setup->team.rank > 0)
        return ITR_OK;
    g_autofree char *path = path_of(setup), *directory = g_path_get_dirname(path);
    g_autoptr(GArray) marks = g_array_new(FALSE, FALSE, sizeof(itr_moment));
    ITR_TRY(read_before(path, moment.step, marks, err));
    g_array_append_val(marks, moment);
    g_autoptr(GString) text = g_string_new(TITLE);
    for (guint i = 0; i < marks->len; i++) {
        itr_moment mark = g_array_index(marks, itr_moment, i);
        char time[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_append_printf(text, "%" PRId64 " %" PRId64 " %s\n", mark.step, mark.index,
                               g_ascii_dtostr(time, sizeof time, mark.time));
    }
    g_autofree char *seal = seal_of(text->str, text->len);
    g_string_append(text, seal);
    ITR_TRY(itr_directory_make(directory, err));
    return itr_file_write_text(path, text->str, err);
}

static itr_status forget(const itr_mode_setup *setup, const char *path, itr_error *err)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return ITR_OK;
    if (itr_settings_is(setup->settings, "plugin.overwrite", "no"))
        return itr_fail(err,
                        "%s: lets an earlier run restart, and this one begins anew; "
                        "plugin.overwrite=yes replaces it",
                        path);
    return unlink(path) == 0 ? ITR_OK
                             : itr_fail(err, "%s: cannot be removed: %s", path, g_strerror(errno));
}

static itr_status find(const itr_mode_setup *setup, itr_moment *found, itr_error *err)
{
    g_autofree char *path = path_of(setup);
    g_autoptr(GArray) marks = g_array_new(FALSE, FALSE, sizeof(itr_moment));
    if (setup->restart)
        ITR_TRY(read_before(path, setup->restart_step + 1, marks, err));
    if (marks->len == 0)
        return forget(setup, path, err);
    *found = g_array_index(marks, itr_moment, marks->len - 1);
    if (found->step != setup->restart_step || !itr_is_same_time(found->time, setup->restart_time))
        return itr_fail(err,
                        "%s: the host restarts after step %" PRId64 " at %.12g s, where it marked "
                        "no checkpoint; the nearest is step %" PRId64 " at %.12g s",
                        path, setup->restart_step, setup->restart_time, found->step, found->time);
    return ITR_OK;
}

itr_status itr_host_checkpoints_find(const itr_mode_setup *setup, itr_moment *found, itr_error *err)
{
    itr_team team = setup->team;
    ITR_TRY(itr_team_agree(team, team.rank == 0 ? find(setup, found, err) : ITR_OK, err));
    itr_team_broadcast(team, found, sizeof *found);
    return ITR_OK;
}
