#include "dashboard/http_request.h"

#include "core/files.h"
#include "core/text.h"
#include "dashboard/json.h"
#include "pipeline/output/destination.h"

#include <iontrace/elements.h>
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

itr_status itr_argument_number_if_given(const itr_http_request *http, const char *name,
                                        double *value, itr_error *err)
{
    return itr_argument(http, name, 0) ? itr_argument_number(http, name, value, err) : ITR_OK;
}

itr_status itr_argument_element(const itr_http_request *http, int *z, itr_error *err)
{
    const char *symbol = itr_argument(http, "element", 0);
    *z = itr_element_find(symbol ? symbol : "Fe");
    return *z ? ITR_OK : itr_misuse(err, "element: \"%s\" is none from H to Zn", symbol);
}

itr_status itr_runs_named(const itr_http_request *http, size_t most, size_t *count, itr_error *err)
{
    *count = itr_argument_count(http, "run");
    return *count >= 1 && *count <= most
               ? ITR_OK
               : itr_misuse(err, "name from 1 to %zu runs, not %zu", most, *count);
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
    const char *given = itr_argument(http, "frame", index);
    g_autofree char *final = itr_result_file(run);
    const char *name = given ? given : strrchr(final, '/') + 1;
    const char *slash = strrchr(name, '/');
    bool in_run = !slash || (g_str_has_prefix(name, ITR_WAITING_FOLDER) &&
                             slash == name + strlen(ITR_WAITING_FOLDER));
    *path = in_run ? itr_file_in(http, run, name) : NULL;
    return *path ? ITR_OK : itr_fail(err, "%s: has no %s", run, name);
}

itr_status itr_frame_open(const itr_http_request *http, size_t index, itr_result **out,
                          itr_error *err)
{
    g_autofree char *path = NULL;
    ITR_TRY(itr_frame_path(http, index, &path, err));
    return itr_result_open(path, out, err);
}

char *itr_download_path(const itr_http_request *http)
{
    const char *format = itr_argument(http, "format", 0);
    g_autofree char *suffix = format ? g_strcanon(g_strdup(format), G_CSET_a_2_z, '_') : NULL;
    return suffix ? g_strconcat(http->scratch, "/download.", suffix, NULL) : NULL;
}

itr_status itr_download_attach(const char *path, json_t *answer, itr_error *err)
{
    g_autofree char *bytes = NULL;
    size_t size;
    if (!g_file_get_contents(path, &bytes, &size, NULL))
        return itr_fail(err, "no file was written");
    json_object_set_new(answer, "file", itr_json_bytes(bytes, size));
    return ITR_OK;
}
