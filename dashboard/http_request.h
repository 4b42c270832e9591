/** What the page asks, and the only ways from a request to a file. */
#ifndef ITR_DASHBOARD_HTTP_REQUEST_H
#define ITR_DASHBOARD_HTTP_REQUEST_H

#include "analysis/view/options.h"
#include "io/result_reader.h"

#include <jansson.h>

enum { ITR_MOST_COMPARED = 6 };

typedef itr_status itr_command(int argc, char **argv, itr_error *err);

/** Borrows all that it holds. */
typedef struct {
    const char *root;    /* the served directory, without links */
    const char *scratch; /* a private folder, which is removed afterwards */
    json_t *arguments;   /* a list of strings for each name in the URL's query */
    json_t *body;        /* of a POST */
    itr_command *track;  /* `iontrace track` */
} itr_http_request;

itr_http_request itr_http_request_of(json_t *text);

size_t itr_argument_count(const itr_http_request *http, const char *name);

/** NULL if it is absent or empty. */
const char *itr_argument(const itr_http_request *http, const char *name, size_t index);

itr_status itr_argument_number(const itr_http_request *http, const char *name, double *value,
                               itr_error *err);

/** Give the options the values of these arguments, a list that ends with NULL. */
itr_status itr_arguments_apply(const itr_http_request *http, const char *const *names,
                               itr_settings *options, itr_error *err);

/** Fail unless the request names from 1 to ITR_MOST_COMPARED runs. */
itr_status itr_runs_named(const itr_http_request *http, size_t *count, itr_error *err);

/** A regular file in a folder, or NULL if there is none or a link leads outside the root. Free it
 *  with g_free, like all paths here. */
char *itr_file_in(const itr_http_request *http, const char *folder, const char *name);

/** The folder of the `index`th argument "run", and the file in it of the same "frame". */
itr_status itr_run_path(const itr_http_request *http, size_t index, char **path, itr_error *err);
itr_status itr_frame_path(const itr_http_request *http, size_t index, char **path, itr_error *err);
itr_status itr_frame_open(const itr_http_request *http, size_t index, itr_result **out,
                          itr_error *err);

/** As itr_result_read_rows, but as doubles whatever the dataset's type. */
itr_status itr_frame_rows(const itr_result *result, const itr_result_dataset *dataset, size_t first,
                          size_t count, double *rows, itr_error *err);

#endif
