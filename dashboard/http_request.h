/** What the page asks, and the only ways from a request to a file. */
#ifndef ITR_DASHBOARD_HTTP_REQUEST_H
#define ITR_DASHBOARD_HTTP_REQUEST_H

#include "io/result_reader.h"

#include <iontrace/settings.h>
#include <jansson.h>

/** Borrows all that it holds. */
typedef struct {
    const char *root;    /* the served directory, without links */
    const char *scratch; /* a private folder, which is removed afterwards */
    json_t *arguments;   /* a list of strings for each name in the URL's query */
    json_t *body;        /* of a POST */
} itr_http_request;

itr_http_request itr_http_request_of(json_t *text);

size_t itr_argument_count(const itr_http_request *http, const char *name);

/** NULL if it is absent or empty. */
const char *itr_argument(const itr_http_request *http, const char *name, size_t index);

itr_status itr_argument_number(const itr_http_request *http, const char *name, double *value,
                               itr_error *err);

/** The same, but an absent argument leaves the value as it is. */
itr_status itr_argument_number_if_given(const itr_http_request *http, const char *name,
                                        double *value, itr_error *err);

/** The element of the argument "element", or else iron. */
itr_status itr_argument_element(const itr_http_request *http, int *z, itr_error *err);

/** Fail unless the request names from 1 to `most` runs. */
itr_status itr_runs_named(const itr_http_request *http, size_t most, size_t *count, itr_error *err);

/** A regular file in a folder, or NULL if there is none or a link leads outside the root. Free it
 *  with g_free, like all paths here. */
char *itr_file_in(const itr_http_request *http, const char *folder, const char *name);

/** The folder of the `index`th argument "run", and the file in it of the same "frame". */
itr_status itr_run_path(const itr_http_request *http, size_t index, char **path, itr_error *err);
itr_status itr_frame_path(const itr_http_request *http, size_t index, char **path, itr_error *err);
itr_status itr_frame_open(const itr_http_request *http, size_t index, itr_result **out,
                          itr_error *err);

/** With the argument "format", the answer is a file. This gives the path at which to write it, or
 *  NULL without that argument. */
char *itr_download_path(const itr_http_request *http);

/** Put the file that was written there into the answer. */
itr_status itr_download_attach(const char *path, json_t *answer, itr_error *err);

#endif
