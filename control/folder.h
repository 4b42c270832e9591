/** The folder `live` in a run's directory: a result's, or the plugin.out of a host. It holds the
 *  run's status, curves, steering log and inbox. docs/steering.md has the formats. In io/live/
 *  only the steering log is collective, and no reader follows a link. */
#ifndef ITR_CONTROL_FOLDER_H
#define ITR_CONTROL_FOLDER_H

#include <glib.h>
#include <iontrace/error.h>
#include <stdbool.h>
#include <stdint.h>

#define ITR_LIVE_FOLDER "live"
#define ITR_STATUS_FILE "status.ini"
#define ITR_CURVES_FILE "curves.tsv"
#define ITR_LOG_FILE "steering.log"
#define ITR_INBOX "inbox"

/** Free it with g_free. */
char *itr_live_path(const char *directory, const char *name);

/** Read a regular file of the folder. Free *text with g_free. */
itr_status itr_live_read(const char *directory, const char *name, char **text, itr_error *err);

/* A table is a line `head`, then rows of cells between tabs. Each row starts with a step. */

/** The rows of a table's text, as GStrv of `columns` cells. `path` is for messages. Blank lines and
 *  those that start with # are skipped, and so is an unfinished last line if `growing`. */
itr_status itr_live_rows(const char *text, const char *path, const char *head, guint columns,
                         bool growing, GPtrArray **rows, itr_error *err);

/** The same of a file in the folder, which has no rows if it is absent. */
itr_status itr_live_read_rows(const char *directory, const char *name, const char *head,
                              guint columns, GPtrArray **rows, itr_error *err);

/** Add whole lines to a table, which is made if need be. */
itr_status itr_live_append(const char *directory, const char *name, const char *head,
                           const char *lines, itr_error *err);

/** Drop a table's rows of later steps than this. */
itr_status itr_live_rewind(const char *directory, const char *name, int64_t step, itr_error *err);

#endif
