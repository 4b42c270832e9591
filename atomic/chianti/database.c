#include "atomic/chianti/database.h"

#include "core/files.h"
#include "core/text.h"

#include <iontrace/elements.h>
#include <math.h>
#include <string.h>

#define BLANKS " \t\r"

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
char *itr_chianti_ion_name(itr_chianti_ion ion)
{
    g_autofree char *element = g_ascii_strdown(itr_element_symbol(ion.z), -1);
    return g_strdup_printf("%s_%d", element, ion.charge + 1);
}

static char *ion_path(itr_chianti_ion ion, const char *extension)
{
    g_autofree char *name = itr_chianti_ion_name(ion);
    g_autofree char *element = g_strndup(name, strcspn(name, "_"));
    g_autofree char *file = g_strconcat(name, ".", extension, NULL);
    return g_build_filename(ion.database->folder, element, name, file, NULL);
}

bool itr_chianti_has(itr_chianti_ion ion, const char *extension)
{
    g_autofree char *path = ion_path(ion, extension);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static itr_status add_number(const itr_chianti_file *file, itr_chianti_row *row, const char *start,
                             size_t length, itr_error *err)
{
    char buffer[128] = "";
    const char *word = g_strstrip(memcpy(buffer, start, MIN(length, sizeof buffer - 1)));
    double *value = &row->value[row->count];
    if (*word && (!itr_parse_number(word, value) || !isfinite(*value)))
        return itr_fail(err, "%s:%d: \"%.40s\" is not a finite number", file->path, row->line,
                        word);
    row->count += *word != '\0';
    return ITR_OK;
}

static itr_status parse_row(const itr_chianti_file *file, itr_chianti_row *row, itr_error *err)
{
    size_t length = strlen(row->text), most = 0;
    while (file->columns && file->columns[most].width)
        most++;
    row->value = g_new(double, file->columns ? most : length / 2 + 1);
    for (const itr_chianti_column *column = file->columns; most-- > 0; column++)
        if ((size_t)column->start < length)
            ITR_TRY(add_number(file, row, row->text + column->start,
                               MIN((size_t)column->width, length - column->start), err));
    for (const char *word = row->text; !file->columns && *word; word += length) {
        word += strspn(word, BLANKS);
        length = strcspn(word, BLANKS);
        ITR_TRY(add_number(file, row, word, length, err));
    }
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
                               .columns = form.columns,
                               .rows = g_array_new(FALSE, FALSE, sizeof(itr_chianti_row))};
    /* Read as bytes, since the notes have no stated encoding. */
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(file->path, &file->text, NULL, &error))
        return itr_fail(err, "%s", error->message);

    itr_chianti_row row = {0};
    for (char *rest = file->text; (row.text = strsep(&rest, "\n"));) {
        g_strchomp(row.text);
        const char *line = row.text + strspn(row.text, BLANKS);
        if (++row.line <= form.heading || !*line || *line == '#')
            continue;
        /* A few files begin their notes unannounced, or end with a rule. */
        if (strcmp(line, "-1") == 0 || *line == '%' || g_str_has_prefix(line, "---"))
            return ITR_OK;
        g_array_append_val(file->rows, row);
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

itr_status itr_chianti_read_common(const char *folder, const char *name, int heading,
                                   itr_chianti_file *file, itr_error *err)
{
    return read_rows(g_build_filename(folder, name, NULL), (layout){heading, .open_ended = true},
                     file, err);
}

void itr_chianti_file_clear(itr_chianti_file *file)
{
    for (guint i = 0; file->rows && i < file->rows->len; i++)
        g_free(g_array_index(file->rows, itr_chianti_row, i).value);
    g_clear_pointer(&file->text, g_free);
    g_clear_pointer(&file->rows, g_array_unref);
    g_clear_pointer(&file->path, g_free);
}

itr_status itr_chianti_take(itr_chianti_file *file, int least, int most, itr_chianti_row *row,
                            itr_error *err)
{
    if (file->taken >= file->rows->len)
        return itr_fail(err, "%s: has too few rows of numbers (%u)", file->path, file->rows->len);
    itr_chianti_row *next = &g_array_index(file->rows, itr_chianti_row, file->taken++);
    ITR_TRY(parse_row(file, next, err));
    *row = *next;
    if (row->count < least || row->count > most)
        return itr_fail(err, "%s:%d: has %d numbers, but needs %s %d", file->path, row->line,
                        row->count, row->count < least ? "at least" : "at most",
                        row->count < least ? least : most);
    return ITR_OK;
}
