#include "io/result_view.h"

#include "io/result_reader.h"

#include <math.h>
#include <string.h>

struct itr_result_view {
    GMappedFile *file;
    size_t tracers;
    const char *tags, *ions[ITR_MAX_Z + 1];                                     /* not aligned */
    const char *gas, *electrons, *shock_heat, *ion_temperatures[ITR_MAX_Z + 1]; /* or NULL */
    itr_element_set elements;
};

static itr_status locate(const itr_result_view *view, const itr_result *result,
                         const itr_result_dataset *described, itr_h5 type, int columns,
                         const char **values, itr_error *err)
{
    g_auto(itr_h5) dataset = H5Dopen2(result->file, described->name, H5P_DEFAULT);
    g_auto(itr_h5) stored = H5Dget_type(dataset);
    haddr_t offset = H5Dget_offset(dataset);
    size_t length = g_mapped_file_get_length(view->file);
    size_t row_bytes = H5Tget_size(type) * (size_t)MAX(columns, 1);
    if (described->columns != columns || H5Tequal(stored, type) <= 0 || offset > length ||
        view->tracers > (length - offset) / row_bytes)
        return itr_fail(
            err,
            "%s: \"%s\" is not as iontrace wrote it: of that type and shape, and without "
            "chunks or compression",
            result->path, described->name);
    *values = g_mapped_file_get_contents(view->file) + offset;
    return ITR_OK;
}

static itr_status locate_floats(const itr_result_view *view, const itr_result *result,
                                const itr_result_dataset *described, const char **values,
                                itr_error *err)
{
    return described ? locate(view, result, described, H5T_NATIVE_FLOAT, 0, values, err) : ITR_OK;
}

itr_status itr_result_view_open(const char *path, itr_result_view **out, itr_error *err)
{
    itr_result_view *view = *out = g_new0(itr_result_view, 1);
    g_autoptr(itr_result) result = NULL;
    ITR_TRY(itr_result_open(path, &result, err));
    g_autoptr(GError) error = NULL;
    view->file = g_mapped_file_new_from_fd(itr_h5_descriptor(result->file), FALSE, &error);
    view->tracers = result->tracers;
    if (!view->file)
        return itr_fail(err, "%s: %s", result->path, error->message);
    for (int z = 1; z <= ITR_MAX_Z; z++) {
        const itr_result_dataset *ions = itr_result_find_element(result, "ions", z);
        if (ions)
            ITR_TRY(locate(view, result, ions, H5T_NATIVE_FLOAT, z + 1, &view->ions[z], err));
        view->elements |= ions ? ITR_ELEMENT(z) : 0;
        ITR_TRY(locate_floats(view, result, itr_result_find_element(result, "ion_temperatures", z),
                              &view->ion_temperatures[z], err));
    }
    ITR_TRY(locate_floats(view, result, itr_result_find(result, "temperature"), &view->gas, err));
    ITR_TRY(locate_floats(view, result, itr_result_find(result, "electron_temperature"),
                          &view->electrons, err));
    ITR_TRY(
        locate_floats(view, result, itr_result_find(result, "shock_heat"), &view->shock_heat, err));
    const itr_result_dataset *tags = itr_result_find(result, "tag");
    if (!view->elements || !tags)
        return itr_fail(err, "%s: has no ion fractions by tag", result->path);
    return locate(view, result, tags, H5T_NATIVE_INT64, 0, &view->tags, err);
}

void itr_result_view_close(itr_result_view *view)
{
    if (view && view->file)
        g_mapped_file_unref(view->file);
    g_free(view);
}

itr_element_set itr_result_view_elements(const itr_result_view *view)
{
    return view->elements;
}

static int compare_tag(const void *wanted, const void *stored)
{
    int64_t tag;
    memcpy(&tag, stored, sizeof tag);
    return (*(const int64_t *)wanted > tag) - (*(const int64_t *)wanted < tag);
}

bool itr_result_view_find(const itr_result_view *view, int64_t tag, size_t *row)
{
    const char *found = bsearch(&tag, view->tags, view->tracers, sizeof tag, compare_tag);
    *row = found ? (size_t)(found - view->tags) / sizeof tag : 0;
    return found != NULL;
}

static double float_at(const char *values, size_t index)
{
    float value = NAN;
    if (values)
        memcpy(&value, values + index * sizeof value, sizeof value);
    return value;
}

void itr_result_view_ions(const itr_result_view *view, size_t row, itr_element_set elements,
                          double (*fraction)[ITR_MAX_Z + 1])
{
    ITR_FOR_ELEMENTS (z, elements)
        for (int q = 0; q <= z; q++)
            fraction[z][q] = float_at(view->ions[z], row * (size_t)(z + 1) + (size_t)q);
}

itr_result_temperatures itr_result_view_temperatures(const itr_result_view *view, size_t row)
{
    itr_result_temperatures found = {.gas = float_at(view->gas, row),
                                     .electrons = float_at(view->electrons, row),
                                     .shock_heat = float_at(view->shock_heat, row)};
    for (int z = 1; z <= ITR_MAX_Z; z++)
        found.ions[z] = float_at(view->ion_temperatures[z], row);
    return found;
}
