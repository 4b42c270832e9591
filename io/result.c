/* What <iontrace/result.h> offers beyond opening and closing. */
#include "core/files.h"
#include "io/result_reader.h"

size_t itr_result_tracers(const itr_result *result)
{
    return result->tracers;
}

double itr_result_time(const itr_result *result)
{
    return result->time;
}

bool itr_result_describe(const itr_result *result, int index, itr_array *dataset)
{
    if (index < 0 || index >= result->dataset_count)
        return false;
    const itr_result_dataset *found = &result->datasets[index];
    *dataset = (itr_array){.name = found->name,
                           .type = found->type,
                           .dimensions = found->columns ? 2 : 1,
                           .shape = {result->tracers, (size_t)found->columns},
                           .units = found->units,
                           .description = found->description};
    return true;
}

itr_status itr_result_copy(const itr_result *result, const char *name, void *values, size_t bytes,
                           itr_error *err)
{
    const itr_result_dataset *dataset = itr_result_find(result, name);
    if (!dataset)
        return itr_fail(err, "%s: has no dataset \"%s\"", result->path, name);
    size_t needed =
        result->tracers * (size_t)MAX(dataset->columns, 1) * itr_value_bytes(dataset->type);
    if (bytes < needed)
        return itr_misuse(err, "%s: \"%s\" needs room for %zu bytes, not %zu", result->path, name,
                          needed, bytes);
    return itr_result_read_rows(result, dataset, 0, result->tracers, values, err);
}

static char *text_beside(const itr_result *result, const char *name)
{
    enum { LONGEST_TEXT_BYTES = 1 << 26 };
    g_autofree char *folder = g_path_get_dirname(result->path);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    itr_error absent;
    return itr_file_read_text(path, LONGEST_TEXT_BYTES, &text, &absent) == ITR_OK ? text : NULL;
}

char *itr_result_summary(const itr_result *result)
{
    return result->summary ? g_strdup(result->summary) : text_beside(result, "summary.json");
}

char *itr_result_config(const itr_result *result)
{
    return result->config ? g_strdup(result->config) : text_beside(result, "config.ini");
}
