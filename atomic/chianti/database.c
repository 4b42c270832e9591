#include "atomic/chianti/database.h"

#include "core/files.h"
#include "core/text.h"

#include <iontrace/elements.h>
#include <math.h>
#include <string.h>

itr_status itr_chianti_open(const char *folder, itr_chianti *database, itr_error *err)
{
    g_autofree char *inner = g_build_filename(folder, "chianti", NULL);
    database->folder = g_strdup(g_file_test(inner, G_FILE_TEST_IS_DIR) ? inner : folder);
    g_autofree char *path = g_build_filename(database->folder, "VERSION", NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return itr_fail(err, "%s: not a CHIANTI database: it has no file VERSION", folder);
    ITR_TRY(itr_file_read_text(path, 100, &database->version, err));
    g_strstrip(database->version);
    return ITR_OK;
}

void itr_chianti_clear(itr_chianti *database)
{
    g_clear_pointer(&database->folder, g_free);
    g_clear_pointer(&database->version, g_free);
}

/* CHIANTI numbers ions by charge + 1. */
static char *ion_path(itr_chianti_ion ion, const char *extension)
{
    g_autofree char *element = g_ascii_strdown(itr_element_symbol(ion.z), -1);
    g_autofree char *name = g_strdup_printf("%s_%d", element, ion.charge + 1);
    g_autofree char *file = g_strconcat(name, ".", extension, NULL);
    return g_build_filename(ion.database->folder, element, name, file, NULL);
}

bool itr_chianti_has(itr_chianti_ion ion, const char *extension)
{
    g_autofree char *path = ion_path(ion, extension);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static char **split(const char *text, const itr_chianti_column *columns)
{
    if (!columns)
        return g_strsplit_set(text, " \t\r", -1);
    GPtrArray *words = g_ptr_array_new();
    for (; columns->width && (size_t)columns->start < strlen(text); columns++)
        g_ptr_array_add(words, g_strstrip(g_strndup(text + columns->start, columns->width)));
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}

static itr_status append_row(itr_chianti_file *file, int line, const char *text,
                             const itr_chianti_column *columns, itr_error *err)
{
    g_auto(GStrv) words = split(text, columns);
    g_autofree double *value = g_new(double, g_strv_length(words));
    int count = 0;
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        if (!itr_parse_number(*word, &value[count]) || !isfinite(value[count]))
            return itr_fail(err, "%s:%d: \"%.40s\" is not a finite number", file->path, line,
                            *word);
        count++;
    }
    itr_chianti_row row = {line, count, g_steal_pointer(&value), g_strdup(text)};
    g_array_append_val(file->rows, row);
    return ITR_OK;
}

typedef struct {
    int heading;
    bool open_ended;
    const itr_chianti_column *columns;
} layout;

/* The file takes `path`. */
static itr_status read_rows(char *path, layout form, itr_chianti_file *file, itr_error *err)
{
    *file = (itr_chianti_file){.path = path,
                               .rows = g_array_new(FALSE, FALSE, sizeof(itr_chianti_row))};
    /* Read as bytes, since the notes have no stated encoding. */
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(file->path, &text, NULL, &error))
        return itr_fail(err, "%s", error->message);

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (int i = 0; lines[i]; i++) {
        g_strchomp(lines[i]);
        const char *line = lines[i] + strspn(lines[i], " \t");
        if (i < form.heading || !*line)
            continue;
        /* A few files begin their notes unannounced, or end with a rule. */
        if (strcmp(line, "-1") == 0 || *line == '%' || g_str_has_prefix(line, "---"))
            return ITR_OK;
        ITR_TRY(append_row(file, i + 1, lines[i], form.columns, err));
    }
    return form.open_ended
               ? ITR_OK
               : itr_fail(err, "%s: is cut off: no line \"-1\" ends its numbers", file->path);
}

itr_status itr_chianti_read(itr_chianti_ion ion, const char *extension, itr_chianti_file *file,
                            itr_error *err)
{
    return itr_chianti_read_columns(ion, extension, NULL, file, err);
}

itr_status itr_chianti_read_columns(itr_chianti_ion ion, const char *extension,
                                    const itr_chianti_column *columns, itr_chianti_file *file,
                                    itr_error *err)
{
    return read_rows(ion_path(ion, extension), (layout){.columns = columns}, file, err);
}

itr_status itr_chianti_read_common(const itr_chianti *database, const char *name, int heading,
                                   itr_chianti_file *file, itr_error *err)
{
    return read_rows(g_build_filename(database->folder, name, NULL),
                     (layout){heading, .open_ended = true}, file, err);
}

void itr_chianti_file_clear(itr_chianti_file *file)
{
    for (guint i = 0; file->rows && i < file->rows->len; i++) {
        g_free(g_array_index(file->rows, itr_chianti_row, i).value);
        g_free(g_array_index(file->rows, itr_chianti_row, i).text);
    }
    g_clear_pointer(&file->rows, g_array_unref);
    g_clear_pointer(&file->path, g_free);
}

itr_status itr_chianti_take(itr_chianti_file *file, int least, int most, itr_chianti_row *row,
                            itr_error *err)
{
    if (file->taken == file->rows->len)
        return itr_fail(err, "%s: has too few rows of numbers (%u)", file->path, file->taken);
    *row = g_array_index(file->rows, itr_chianti_row, file->taken++);
    if (row->count < least || row->count > most)
        return itr_fail(err, "%s:%d: has %d numbers, but needs %s %d", file->path, row->line,
                        row->count, row->count < least ? "at least" : "at most",
                        row->count < least ? least : most);
    return ITR_OK;
}
