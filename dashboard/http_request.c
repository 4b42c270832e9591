#include "dashboard/http_request.h"

#include "core/files.h"
#include "core/text.h"
#include "dashboard/json.h"

#include <math.h>
#include <string.h>

itr_http_request itr_http_request_of(json_t *text)
{
    return (itr_http_request){.root = itr_json_string(text, "root"),
                              .arguments = json_object_get(text, "arguments"),
                              .body = json_object_get(text, "body")};
}

size_t itr_argument_count(const itr_http_request *http, const char *name)
{
    return json_array_size(json_object_get(http->arguments, name));
}

const char *itr_argument(const itr_http_request *http, const char *name, size_t index)
{
    const char *text =
        json_string_value(json_array_get(json_object_get(http->arguments, name), index));
    return text && *text ? text : NULL;
}

itr_status itr_argument_number(const itr_http_request *http, const char *name, double *value,
                               itr_error *err)
{
    const char *text = itr_argument(http, name, 0);
    return text && itr_parse_number(text, value) && isfinite(*value)
               ? ITR_OK
               : itr_misuse(err, "%s: must be a number", name);
}

itr_status itr_arguments_apply(const itr_http_request *http, const char *const *names,
                               itr_settings *options, itr_error *err)
{
    for (; *names; names++)
        ITR_TRY(itr_error_in(
            *names, itr_option_set(options, *names, itr_argument(http, *names, 0), err), err));
    return ITR_OK;
}

itr_status itr_runs_named(const itr_http_request *http, size_t *count, itr_error *err)
{
    *count = itr_argument_count(http, "run");
    return *count >= 1 && *count <= ITR_MOST_COMPARED
               ? ITR_OK
               : itr_misuse(err, "name from 1 to %d runs, not %zu", ITR_MOST_COMPARED, *count);
}

char *itr_file_in(const itr_http_request *http, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *below =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? itr_file_below(http->root, path) : NULL;
    return below ? g_steal_pointer(&path) : NULL;
}

itr_status itr_run_path(const itr_http_request *http, size_t index, char **path, itr_error *err)
{
    const char *name = itr_argument(http, "run", index);
    if (!name)
        return itr_misuse(err, "name a run");
    g_autofree char *given = g_build_filename(http->root, name, NULL);
    g_autofree char *below = itr_file_below(http->root, given);
    if (!below || !g_file_test(given, G_FILE_TEST_IS_DIR))
        return itr_fail(err, "%s: was deleted, or is no run in the served directory", name);
    *path = g_canonicalize_filename(below, http->root);
    return ITR_OK;
}

itr_status itr_frame_path(const itr_http_request *http, size_t index, char **path, itr_error *err)
{
    g_autofree char *run = NULL;
    ITR_TRY(itr_run_path(http, index, &run, err));
    const char *given = itr_argument(http, "frame", index), *name = given ? given : "final.h5";
    *path = strchr(name, '/') ? NULL : itr_file_in(http, run, name);
    return *path ? ITR_OK : itr_fail(err, "%s: has no %s", run, name);
}

itr_status itr_frame_open(const itr_http_request *http, size_t index, itr_result **out,
                          itr_error *err)
{
    g_autofree char *path = NULL;
    ITR_TRY(itr_frame_path(http, index, &path, err));
    return itr_result_open(path, out, err);
}

itr_status itr_frame_rows(const itr_result *result, const itr_result_dataset *dataset, size_t first,
                          size_t count, double *rows, itr_error *err)
{
    itr_result_dataset widened = *dataset;
    widened.type = ITR_FLOAT64;
    return itr_result_read_rows(result, &widened, first, count, rows, err);
}
