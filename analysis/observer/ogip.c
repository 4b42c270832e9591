#include "analysis/observer/ogip.h"

#include "core/files.h"
#include "core/units.h"

#include <math.h>

enum { MOST_ROWS = 4000000 };

/* A table is known by its name, or by its class (OGIP memos CAL/GEN/92-002 and OGIP/92-007). */
static const struct {
    const char *name, *other_name, *class_key, *class, *file;
} kinds[] = {
    [ITR_OGIP_AREA] = {"SPECRESP", "AXAF_ARF", "HDUCLAS2", "SPECRESP", "an ARF"},
    [ITR_OGIP_MATRIX] = {"MATRIX", "SPECRESP MATRIX", "HDUCLAS2", "RSP_MATRIX", "an RMF"},
    [ITR_OGIP_CHANNELS] = {"EBOUNDS", "AXAF_EBOUNDS", "HDUCLAS2", "EBOUNDS", "an RMF"},
    [ITR_OGIP_SPECTRUM] = {"SPECTRUM", "SPECTRUM", "HDUCLAS1", "SPECTRUM", "a PHA file"},
};

static itr_status refuse(const itr_ogip *table, const char *what, int status, itr_error *err)
{
    char cause[FLEN_STATUS];
    fits_get_errstatus(status, cause);
    return itr_fail(err, "%s: %s (CFITSIO: %s)", table->path, what, cause);
}

itr_status itr_ogip_open(const char *path, itr_ogip *table, itr_error *err)
{
    *table = (itr_ogip){.path = path};
    ITR_TRY(itr_file_admit(path, -1, err));
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return itr_fail(err, "%s: no such file", path);
    table->opened = itr_file_open(path, err);
    if (!table->opened)
        return ITR_FAILED;
    g_autofree char *same_file = itr_file_name_of(path, fileno(table->opened));
    int status = 0;
    if (fits_open_diskfile(&table->file, same_file, READONLY, &status))
        return refuse(table, "cannot be read as a FITS file", status, err);
    return ITR_OK;
}

void itr_ogip_close(itr_ogip *table)
{
    if (table->file)
        fits_close_file(table->file, &(int){0});
    if (table->opened)
        fclose(table->opened);
}

char *itr_ogip_text(const itr_ogip *table, const char *key, const char *otherwise)
{
    char text[FLEN_VALUE] = "";
    fits_read_key_str(table->file, key, text, NULL, &(int){0});
    return g_strdup(*text ? text : otherwise);
}

double itr_ogip_number(const itr_ogip *table, const char *key, double otherwise)
{
    double value = 0;
    return fits_read_key_dbl(table->file, key, &value, NULL, &(int){0}) ? otherwise : value;
}

/* Counts the tables of a kind, and gives the place of the last. */
static int count_tables(const itr_ogip *table, itr_ogip_kind kind, int *place)
{
    int count = 0, type = 0;
    for (int unit = 2; fits_movabs_hdu(table->file, unit, &type, &(int){0}) == 0; unit++) {
        g_autofree char *name = itr_ogip_text(table, "EXTNAME", "");
        g_autofree char *class = itr_ogip_text(table, kinds[kind].class_key, "");
        if (type == BINARY_TBL && (g_ascii_strcasecmp(name, kinds[kind].name) == 0 ||
                                   g_ascii_strcasecmp(name, kinds[kind].other_name) == 0 ||
                                   g_ascii_strcasecmp(class, kinds[kind].class) == 0)) {
            count++;
            *place = unit;
        }
    }
    return count;
}

itr_status itr_ogip_find(itr_ogip *table, itr_ogip_kind kind, itr_error *err)
{
    int place = 0, count = count_tables(table, kind, &place);
    table->name = kinds[kind].name;
    for (itr_ogip_kind other = 0; count == 0 && other < G_N_ELEMENTS(kinds); other++)
        if (!g_str_equal(kinds[other].file, kinds[kind].file) && count_tables(table, other, &place))
            return itr_fail(err, "%s: is %s, where %s is needed", table->path, kinds[other].file,
                            kinds[kind].file);
    if (count == 0)
        return itr_fail(err, "%s: lacks the %s table of %s, or is cut short", table->path,
                        table->name, kinds[kind].file);
    if (count > 1)
        return itr_fail(err, "%s: has %d %s tables; give a file with one", table->path, count,
                        table->name);
    fits_movabs_hdu(table->file, place, NULL, &(int){0});
    double rows = itr_ogip_number(table, "NAXIS2", 0);
    if (!(rows >= 1 && rows <= MOST_ROWS))
        return itr_fail(err, "%s: %s has %.0f rows, and must have from 1 to %d", table->path,
                        table->name, rows, MOST_ROWS);
    table->rows = (int)rows;
    return ITR_OK;
}

int itr_ogip_column(const itr_ogip *table, const char *name)
{
    int column = 0;
    return fits_get_colnum(table->file, CASEINSEN, (char *)name, &column, &(int){0}) ? 0 : column;
}

void itr_ogip_blame(const itr_ogip *table, int row, itr_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    itr_error_set(err, "%s: row %d of %s: %s", table->path, row + 1, table->name, cause);
}

/* Gives a column's number, and the length of its cell in a row. */
static itr_status measure(const itr_ogip *table, const char *name, int row, int *column,
                          long *length, itr_error *err)
{
    *column = itr_ogip_column(table, name);
    if (!*column)
        return itr_fail(err, "%s: %s has no column %s", table->path, table->name, name);
    int type = 0, status = 0;
    fits_get_coltype(table->file, *column, &type, length, NULL, &status);
    if (type < 0)
        fits_read_descript(table->file, *column, row + 1, length, NULL, &status);
    return status ? refuse(table, "is damaged or cut short", status, err) : ITR_OK;
}

/* Reading goes on into the next rows if the cell is shorter than `count`. */
static itr_status fetch(const itr_ogip *table, int column, int row, int count, double *values,
                        itr_error *err)
{
    int status = 0;
    fits_read_col_dbl(table->file, column, row + 1, 1, count, 0, values, NULL, &status);
    return status ? refuse(table, "is damaged or cut short", status, err) : ITR_OK;
}

itr_status itr_ogip_read(const itr_ogip *table, const char *name, const char *unit, double **values,
                         itr_error *err)
{
    int column = 0;
    long length = 0;
    *values = g_new0(double, table->rows + 1);
    ITR_TRY(measure(table, name, 0, &column, &length, err));
    if (length != 1)
        return itr_fail(err, "%s: %s of %s has %ld values in a row, not one", table->path, name,
                        table->name, length);
    g_autofree char *key = g_strdup_printf("TUNIT%d", column);
    g_autofree char *stated = itr_ogip_text(table, key, "");
    if (unit && itr_unit_size(unit, stated) != 1)
        return itr_fail(err, "%s: %s of %s is in \"%s\", not in %s", table->path, name, table->name,
                        stated, unit);
    ITR_TRY(fetch(table, column, 0, table->rows, *values, err));
    for (int row = 0; row < table->rows; row++)
        if (!isfinite((*values)[row]))
            return itr_ogip_fail(table, row, err, "%s is not a finite number", name);
    return ITR_OK;
}

itr_status itr_ogip_read_cell(const itr_ogip *table, const char *name, int row, int count,
                              double *values, itr_error *err)
{
    int column = 0;
    long length = 0;
    ITR_TRY(measure(table, name, row, &column, &length, err));
    if (length < count)
        return itr_ogip_fail(table, row, err, "%s has %ld values, where %d are needed", name,
                             length, count);
    return count > 0 ? fetch(table, column, row, count, values, err) : ITR_OK;
}
