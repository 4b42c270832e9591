#include "io/flash/listing.h"

#include "io/paths.h"
#include "io/result_reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *const kind_words[] = {
    [ITR_FLASH_PARTICLES] = "part", [ITR_FLASH_CHECKPOINT] = "chk", [ITR_FLASH_PLOT] = "plt_cnt"};

static const GRegex *name_pattern(void)
{
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(
            &pattern,
            g_regex_new(
                "^(.*?)(?:forced_)?(?:s(\\d{4})_)?hdf5_(part|chk|plt_cnt)_(\\d{1,18}|\\*{4})"
                "(?:\\.h5|\\.hdf5)?$",
                G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL));
    return pattern;
}

static itr_flash_name parse_name(const char *path)
{
    itr_flash_name name = {.path = g_strdup(path), .kind = ITR_FLASH_OTHER_NAME, .piece = -1};
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(name_pattern(), path, 0, &match))
        return name;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    const char *piece = parts[2], *kind = parts[3], *number = parts[4];
    name.base = g_strdup(parts[1]);
    name.piece = *piece ? (int)g_ascii_strtoll(piece, NULL, 10) : -1;
    name.number = *number == '*' ? ITR_FLASH_OVERFLOWED : g_ascii_strtoll(number, NULL, 10);
    for (size_t k = 0; k < G_N_ELEMENTS(kind_words); k++)
        if (g_str_equal(kind, kind_words[k]))
            name.kind = (itr_flash_kind)k;
    return name;
}

static void clear_name(void *element)
{
    itr_flash_name *name = element;
    g_free(name->path);
    g_free(name->base);
}

itr_flash_kind itr_flash_kind_of(const char *name)
{
    itr_flash_name parsed = parse_name(name);
    clear_name(&parsed);
    return parsed.kind;
}

static GArray *new_names(void)
{
    GArray *names = g_array_new(FALSE, FALSE, sizeof(itr_flash_name));
    g_array_set_clear_func(names, clear_name);
    return names;
}

bool itr_flash_same_series(const itr_flash_name *a, const itr_flash_name *b)
{
    return a->kind != ITR_FLASH_OTHER_NAME && a->kind == b->kind && g_str_equal(a->base, b->base);
}

static int by_kind_and_number(const void *first, const void *second)
{
    const itr_flash_name *a = first, *b = second;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return a->piece != b->piece ? a->piece - b->piece : strcmp(a->path, b->path);
}

static itr_status refuse_directory(const char *directory, bool has_plots, itr_error *err)
{
    if (itr_result_recognise(directory))
        return itr_fail(err, "%s: is a result, not an input; `iontrace map` draws it", directory);
    return itr_fail(err,
                    "%s: has no FLASH particle files (*hdf5_part_NNNN) or checkpoints "
                    "(*hdf5_chk_NNNN)%s",
                    directory,
                    has_plots ? ", and its plot files hold no tracers and no mesh that can be read"
                              : ", nor mesh dumps, nor HDF5 snapshots of gas (*_NNN.hdf5); name "
                                "other files one by one");
}

static itr_status add_directory(const void *context G_GNUC_UNUSED, const char *directory,
                                GPtrArray *paths, itr_error *err)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    if (!entries)
        return itr_fail(err, "%s: %s", directory, g_strerror(errno));
    g_autoptr(GArray) found = new_names();
    for (const char *entry; (entry = g_dir_read_name(entries));) {
        if (*entry == '.') /* such as macOS's "._" twins and the drafts of rsync */
            continue;
        g_autofree char *path = g_build_filename(directory, entry, NULL);
        itr_flash_name name = parse_name(path);
        g_array_append_val(found, name);
    }
    g_array_sort(found, by_kind_and_number);
    const itr_flash_name *name = (const itr_flash_name *)found->data;
    if (found->len == 0 || name[0].kind >= ITR_FLASH_PLOT)
        return refuse_directory(directory, found->len && name[0].kind == ITR_FLASH_PLOT, err);
    for (size_t i = 0; i < found->len && name[i].kind == name[0].kind; i++) {
        const char *kind = kind_words[name[0].kind];
        if (!itr_flash_same_series(&name[0], &name[i]))
            return itr_fail(err,
                            "%s: holds more than one run; name the files of one, such as "
                            "%shdf5_%s_* or %shdf5_%s_*",
                            directory, name[0].base, kind, name[i].base, kind);
        g_ptr_array_add(paths, g_strdup(name[i].path));
    }
    return ITR_OK;
}

/* A shell lists split dumps piece by piece, forced ones first, and 10000 before 1001. So a series
 * that is given in the order of the alphabet is meant in the order of its numbers. */
static void undo_alphabetical_order(GArray *names)
{
    itr_flash_name *name = (itr_flash_name *)names->data;
    for (size_t begin = 0, end = 1; begin < names->len; begin = end++) {
        bool alphabetical = true;
        for (; end < names->len && itr_flash_same_series(&name[begin], &name[end]); end++)
            alphabetical =
                alphabetical && (itr_paths_are_alphabetical(name[end - 1].path, name[end].path) ||
                                 name[end].number == ITR_FLASH_OVERFLOWED);
        if (alphabetical)
            qsort(name + begin, end - begin, sizeof *name, by_kind_and_number);
    }
}

itr_status itr_flash_list(char *const *paths, itr_team team, GArray **names, itr_error *err)
{
    g_autoptr(GPtrArray) all = NULL;
    ITR_TRY(itr_paths_expand(paths, add_directory, NULL, NULL, team, &all, err));
    *names = new_names();
    for (guint i = 0; i < all->len; i++) {
        itr_flash_name name = parse_name(all->pdata[i]);
        g_array_append_val(*names, name);
    }
    undo_alphabetical_order(*names);
    return ITR_OK;
}
