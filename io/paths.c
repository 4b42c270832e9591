#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for strverscmp */
#include "io/paths.h"

#include <stdlib.h>
#include <string.h>

itr_status itr_paths_expand(char *const *given, itr_path_expander expand_directory,
                            itr_path_expander expand_file, const void *context, itr_team team,
                            GPtrArray **files, itr_error *err)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    itr_status status = ITR_OK;
    for (; team.rank == 0 && *given && status == ITR_OK; given++) {
        itr_path_expander expand =
            g_file_test(*given, G_FILE_TEST_IS_DIR) ? expand_directory : expand_file;
        if (expand)
            status = expand(context, *given, found, err);
        else
            g_ptr_array_add(found, g_strdup(*given));
    }
    ITR_TRY(itr_team_agree(team, status, err));
    *files = itr_team_gather_texts(team, found);
    return ITR_OK;
}

static int compare_without_punctuation(const char *one, const char *other)
{
    for (;; one++, other++) {
        while (g_ascii_ispunct(*one))
            one++;
        while (g_ascii_ispunct(*other))
            other++;
        if (!*one || g_ascii_tolower(*one) != g_ascii_tolower(*other))
            return g_ascii_tolower(*one) - g_ascii_tolower(*other);
    }
}

bool itr_paths_are_alphabetical(const char *one, const char *next)
{
    return strcmp(one, next) < 0 || compare_without_punctuation(one, next) < 0;
}

static int compare_by_number(const void *one, const void *other)
{
    return strverscmp(*(char *const *)one, *(char *const *)other);
}

void itr_paths_undo_alphabet(char **paths, size_t count)
{
    bool in_order = true;
    for (size_t i = 1; i < count; i++) {
        if (!itr_paths_are_alphabetical(paths[i - 1], paths[i]))
            return;
        /* Only numbers are put in order; upper and lower case stay as the shell had them. */
        size_t same = 0;
        while (paths[i][same] && paths[i][same] == paths[i - 1][same])
            same++;
        in_order &= !g_ascii_isdigit(paths[i - 1][same]) || strverscmp(paths[i - 1], paths[i]) < 0;
    }
    if (!in_order)
        qsort((void *)paths, count, sizeof *paths, compare_by_number);
}

/* Where the paths begin to differ, or else the end of the last number in a lone file's name. */
static size_t find_difference(char *const *paths, size_t count)
{
    const char *first = paths[0];
    size_t place = strlen(first);
    while (count == 1 && place > 0 && !strchr("/0123456789", first[place - 1]))
        place--;
    for (size_t i = 1; i < count; i++)
        while (strncmp(first, paths[i], place) != 0)
            place--;
    return place;
}

bool itr_paths_find_numbers(char *const *paths, size_t count, int64_t *numbers)
{
    enum { MOST_DIGITS = 18 };
    size_t start = find_difference(paths, count);
    while (start > 0 && g_ascii_isdigit(paths[0][start - 1]))
        start--;
    for (size_t i = 0; i < count; i++) {
        size_t digits = strspn(paths[i] + start, G_CSET_DIGITS);
        if (digits == 0 || digits > MOST_DIGITS)
            return false;
        numbers[i] = g_ascii_strtoll(paths[i] + start, NULL, 10);
    }
    return true;
}
