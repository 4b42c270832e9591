/** The files of a CHIANTI database. Each holds rows of numbers, a line with only -1, and notes. */
#ifndef ITR_ATOMIC_CHIANTI_DATABASE_H
#define ITR_ATOMIC_CHIANTI_DATABASE_H

#include <glib.h>
#include <iontrace/error.h>
#include <stdbool.h>

#define ITR_KEV_PER_WAVENUMBER 1.239841984e-7

/** `g_auto(itr_chianti) database = {0};` */
typedef struct {
    char *folder, *version;
} itr_chianti;

/** `folder` is the database, or holds it as "chianti". */
itr_status itr_chianti_open(const char *folder, itr_chianti *database, itr_error *err);
void itr_chianti_clear(itr_chianti *database);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_chianti, itr_chianti_clear)

typedef struct {
    const itr_chianti *database;
    int z, charge;
} itr_chianti_ion;

/** Finite numbers from one line. */
typedef struct {
    int line, count;
    double *value;
    char *text;
} itr_chianti_row;

/** Of a fixed column, in characters. A list of them ends with a width of 0. */
typedef struct {
    int start, width;
} itr_chianti_column;

/** `g_auto(itr_chianti_file) file = {0};` A row's numbers are read when it is taken, so adding to
 *  `taken` passes over rows at no cost. */
typedef struct {
    char *path, *text;
    const itr_chianti_column *columns;
    GArray *rows; /* of itr_chianti_row */
    guint taken;
} itr_chianti_file;

/** Such as "fe_17". Free it with g_free. */
char *itr_chianti_ion_name(itr_chianti_ion ion);

bool itr_chianti_has(itr_chianti_ion ion, const char *extension);

itr_status itr_chianti_read(itr_chianti_ion ion, const char *extension, itr_chianti_file *file,
                            itr_error *err);

/** Read only these columns of a file that also holds text. */
itr_status itr_chianti_read_columns(itr_chianti_ion ion, const char *extension,
                                    const itr_chianti_column *columns, itr_chianti_file *file,
                                    itr_error *err);

/** Read a table that belongs to no ion, such as "ip/chianti.ip", below its heading lines. It needs
 *  no closing -1, so the caller counts its rows. */
itr_status itr_chianti_read_common(const char *folder, const char *name, int heading,
                                   itr_chianti_file *file, itr_error *err);

void itr_chianti_file_clear(itr_chianti_file *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_chianti_file, itr_chianti_file_clear)

/** The next row, which must hold `least` to `most` numbers. It lives as long as the file. */
itr_status itr_chianti_take(itr_chianti_file *file, int least, int most, itr_chianti_row *row,
                            itr_error *err);

/** Whether a number can serve as an index from `least` to `most`. */
static inline bool itr_chianti_within(double value, int least, int most)
{
    return value >= least && value <= most;
}

/** Fail with "path:line: cause". */
#define itr_chianti_fail(err, file, row, cause)                                                    \
    itr_fail(err, "%s:%d: %s", (file)->path, (row).line, cause)

#endif
