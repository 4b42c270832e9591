#include "io/gadget/listing.h"

#include "core/files.h"
#include "io/paths.h"

#include <stdlib.h>
#include <string.h>

static GRegex *name_pattern(void)
{
    return g_regex_new(
        "^(?<folder>.*?)(?:snapdir_\\d+/+|(?<own>[^/]+)/+(?=\\k<own>\\.[^/]*$))?"
        "(?<base>[^/]*?)(?<number>\\d{1,18})?(?:\\.(?<piece>\\d{1,9}))?\\.(?i:hdf5|h5)$",
        G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
}

static int64_t number_in(const GMatchInfo *match, const char *part)
{
    g_autofree char *digits = g_match_info_fetch_named(match, part);
    return digits && *digits ? g_ascii_strtoll(digits, NULL, 10) : -1;
}

static void add_name(GArray *names, const GRegex *pattern, const char *path)
{
    itr_gadget_name name = {.path = g_strdup(path), .number = -1, .piece = -1, .place = names->len};
    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match(pattern, path, 0, &match)) {
        name.series = g_match_info_expand_references(match, "\\g<folder>\\g<base>", NULL);
        name.number = number_in(match, "number");
        name.piece = (int)number_in(match, "piece");
    } else {
        name.series = g_strdup(path);
    }
    g_array_append_val(names, name);
}

static void clear_name(void *element)
{
    itr_gadget_name *name = element;
    g_free(name->path);
    g_free(name->series);
}

static GArray *new_names(void)
{
    GArray *names = g_array_new(FALSE, FALSE, sizeof(itr_gadget_name));
    g_array_set_clear_func(names, clear_name);
    return names;
}

static int in_order(const void *first, const void *second)
{
    const itr_gadget_name *a = first, *b = second;
    if (!g_str_equal(a->series, b->series))
        return strcmp(a->series, b->series);
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return a->piece != b->piece ? a->piece - b->piece : strcmp(a->path, b->path);
}

bool itr_gadget_same_snapshot(const itr_gadget_name *a, const itr_gadget_name *b)
{
    return a->number == b->number && g_str_equal(a->series, b->series);
}

static guint end_of_series(const GArray *names, guint begin)
{
    const itr_gadget_name *name = (const itr_gadget_name *)names->data;
    guint end = begin + 1;
    while (end < names->len && g_str_equal(name[begin].series, name[end].series))
        end++;
    return end;
}

/* Gadget-4 keeps a file that it overwrites as "bak-", and writes extracts beside its snapshots. */
static bool is_passed_over(const char *entry)
{
    return *entry == '.' || g_str_has_prefix(entry, "bak-") || strstr(entry, "-prevmostboundonly");
}

static bool is_folder_of_snapshot(const char *folder, const char *entry)
{
    const char *name = strrchr(folder, '/') + 1;
    return g_str_has_prefix(name, "snapdir_") ||
           (g_str_has_prefix(entry, name) && entry[strlen(name)] == '.');
}

static void add_entries(GArray *names, const GRegex *pattern, const char *folder, bool is_inner)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        if (is_passed_over(entry) || (is_inner && !is_folder_of_snapshot(folder, entry)))
            continue;
        g_autofree char *path = g_build_filename(folder, entry, NULL);
        if (itr_file_has_suffix(entry, ".hdf5") || itr_file_has_suffix(entry, ".h5"))
            add_name(names, pattern, path);
        else if (!is_inner && g_ascii_isdigit(path[strlen(path) - 1]) && !strstr(entry, "hdf5_"))
            add_entries(names, pattern, path, true); /* FLASH's many files are spared the try */
    }
}

/* Group catalogues and lines of sight are numbered like snapshots. A piece may have no gas. */
static bool has_gas(const itr_gadget_name *name)
{
    g_auto(itr_h5) file = H5I_INVALID_HID;
    itr_error ignored;
    return name->number >= 0 && itr_h5_open(name->path, &file, &ignored) == ITR_OK &&
           itr_h5_has(file, "Header") && itr_h5_has(file, "PartType0");
}

/* The series of snapshots in a directory. Each is judged by its first files. */
static GArray *find_snapshots(const GRegex *pattern, const char *directory)
{
    enum { MOST_TRIES = 64 };
    GArray *found = new_names();
    add_entries(found, pattern, directory, false);
    g_array_sort(found, in_order);
    for (guint begin = 0; begin < found->len;) {
        guint end = end_of_series(found, begin);
        bool are_snapshots = false;
        for (guint i = begin; i < MIN(end, begin + MOST_TRIES) && !are_snapshots; i++)
            are_snapshots = has_gas(&g_array_index(found, itr_gadget_name, i));
        if (are_snapshots)
            begin = end;
        else
            g_array_remove_range(found, begin, end - begin);
    }
    return found;
}

bool itr_gadget_recognise(const char *path, itr_h5 file)
{
    if (file >= 0)
        return itr_h5_has(file, "Header") &&
               H5Aexists_by_name(file, "Header", "NumPart_ThisFile", H5P_DEFAULT) > 0;
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return false;
    g_autoptr(GRegex) pattern = name_pattern();
    g_autoptr(GArray) found = find_snapshots(pattern, path);
    return found->len > 0;
}

static bool is_virtual(const char *path)
{
    g_auto(itr_h5) file = H5I_INVALID_HID;
    itr_error ignored;
    double flag = 0;
    if (itr_h5_open(path, &file, &ignored) != ITR_OK)
        return false;
    g_auto(itr_h5) header = H5Gopen2(file, "Header", H5P_DEFAULT);
    return itr_h5_get_numbers(header, "Virtual", 1, &flag) && flag != 0;
}

/* SWIFT's virtual file gives way to its pieces, as HDF5 would read a missing one as zeros. */
static itr_status add_file(const void *pattern G_GNUC_UNUSED, const char *path, GPtrArray *paths,
                           itr_error *err G_GNUC_UNUSED)
{
    const char *suffix = strrchr(path, '.');
    int pieces = 0;
    for (; suffix; pieces++) {
        g_autofree char *piece =
            g_strdup_printf("%.*s.%d%s", (int)(suffix - path), path, pieces, suffix);
        if (!g_file_test(piece, G_FILE_TEST_EXISTS) || (pieces == 0 && !is_virtual(path)))
            break;
        g_ptr_array_add(paths, g_strdup(piece));
    }
    if (pieces == 0)
        g_ptr_array_add(paths, g_strdup(path));
    return ITR_OK;
}

static itr_status add_directory(const void *pattern, const char *directory, GPtrArray *paths,
                                itr_error *err)
{
    g_autoptr(GArray) found = find_snapshots(pattern, directory);
    if (found->len == 0)
        return itr_fail(err, "%s: has changed since the run began", directory);
    const itr_gadget_name *name = (const itr_gadget_name *)found->data;
    guint end = end_of_series(found, 0);
    if (end < found->len)
        return itr_fail(
            err, "%s: holds more than one run, that of %s and that of %s; name the files of one",
            directory, name[0].path, name[end].path);
    for (guint i = 0; i < end; i++)
        if (name[i].number >= 0)
            ITR_TRY(add_file(pattern, name[i].path, paths, err));
    return ITR_OK;
}

itr_status itr_gadget_list(char *const *paths, itr_team team, GArray **names, itr_error *err)
{
    g_autoptr(GRegex) pattern = name_pattern();
    g_autoptr(GPtrArray) all = NULL;
    ITR_TRY(itr_paths_expand(paths, add_directory, add_file, pattern, team, &all, err));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    *names = new_names();
    for (guint i = 0; i < all->len; i++)
        if (g_hash_table_add(seen, all->pdata[i]))
            add_name(*names, pattern, all->pdata[i]);
    for (guint begin = 0, end; begin < (*names)->len; begin = end) {
        end = end_of_series(*names, begin);
        qsort(&g_array_index(*names, itr_gadget_name, begin), end - begin, sizeof(itr_gadget_name),
              in_order);
    }
    return ITR_OK;
}
