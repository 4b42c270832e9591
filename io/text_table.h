/** A table of numbers in a text file, as people save them: a header line that names the columns,
 *  perhaps with units; any usual separator and line end; titles, comments and blank rows. */
#ifndef ITR_IO_TEXT_TABLE_H
#define ITR_IO_TEXT_TABLE_H

#include <glib.h>
#include <iontrace/error.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *path;
    char **names, **units; /* [column], ending with NULL; a unit that is not given is empty */
    size_t line;           /* of the current row, from 1 */

    /* Private. */
    char *text, *rest, *first_row;
    const char *header;
    char separator;
    GPtrArray *cells;
    size_t point_line, comma_line; /* the first with such a number, or 0 */
    bool comma_is_decimal;
} itr_text_table;

/** Whether a line of these names, a list that ends with NULL, could be the header. */
typedef bool (*itr_header_test)(const void *context, char **names);

/** Read the file up to its first row. If no line passes the test, the likeliest is taken, and the
 *  caller is to refuse its names. `g_auto(itr_text_table) table = {0};` */
itr_status itr_text_table_open(const char *path, itr_header_test is_header, const void *context,
                               itr_text_table *table, itr_error *err);
void itr_text_table_clear(itr_text_table *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_text_table, itr_text_table_clear)

/** Move to the next row, if there is one. Go on to the end before trusting the numbers: only then
 *  is it known whether their commas are ambiguous. */
itr_status itr_text_table_next(itr_text_table *table, bool *found, itr_error *err);

/** Whether a cell of the current row is empty, or marked as missing in the manner of R or SQL. */
bool itr_text_table_is_missing(const itr_text_table *table, int column);

/** A cell of the current row, which may be NaN or infinite. */
itr_status itr_text_table_number(itr_text_table *table, int column, double *value, itr_error *err);

/** The same for a whole number, with all its digits. */
itr_status itr_text_table_tag(itr_text_table *table, int column, int64_t *tag, itr_error *err);

#endif
