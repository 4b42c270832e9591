#include "io/result_reader.h"

#include "core/steps.h"
#include "io/arrays.h"
#include "io/slab.h"

#include <stdlib.h>
#include <string.h>

enum { NEWEST_FORMAT_VERSION = 1, MOST_COLUMNS = 1 << 16 };

char *itr_result_file(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR) ? g_build_filename(path, "final.h5", NULL)
                                                 : g_strdup(path);
}

static bool has_result_layout(itr_h5 file)
{
    return H5Aexists(file, "format_version") > 0 && H5Aexists(file, "time") > 0 &&
           itr_h5_has(file, "tag");
}

bool itr_result_recognise(const char *path)
{
    g_autofree char *name = itr_result_file(path);
    g_auto(itr_h5) file = H5I_INVALID_HID;
    itr_error ignored;
    return itr_h5_open(name, &file, &ignored) == ITR_OK && has_result_layout(file);
}

static char *text_or_empty(itr_h5 object, const char *name)
{
    char *text = itr_h5_get_text(object, name);
    return text ? text : g_strdup("");
}

static itr_status read_attributes(itr_result *result, itr_error *err)
{
    itr_h5 file = result->file;
    double version = 0;
    if (!(itr_h5_is_in_memory(file) || has_result_layout(file)) ||
        !itr_h5_get_numbers(file, "format_version", 1, &version) ||
        !itr_h5_get_numbers(file, "time", 1, &result->time) || !(version >= 1))
        return itr_fail(err, "%s: is not a result of `iontrace run`", result->path);
    if (version > NEWEST_FORMAT_VERSION)
        return itr_fail(err, "%s: has format version %g, and this iontrace reads up to %d; upgrade",
                        result->path, version, NEWEST_FORMAT_VERSION);
    result->format_version = (int)version;
    result->program_version = text_or_empty(file, "program_version");
    result->rates_source = text_or_empty(file, "rates_source");

    itr_h5_get_geometry(file, &result->geometry);
    return ITR_OK;
}

static herr_t add_dataset(hid_t file, const char *name, const H5L_info_t *link, void *context)
{
    itr_result *result = context;
    g_auto(itr_slab) slab = {0};
    itr_error ignored;
    if (link->type != H5L_TYPE_HARD ||
        itr_slab_open(file, result->path, name, &slab, &ignored) != ITR_OK)
        return 0;
    const itr_h5_shape shape = slab.shape;
    if (shape.rank < 1 || shape.rank > 2 || shape.size[0] != result->tracers ||
        shape.size[1] > MOST_COLUMNS)
        return 0;
    itr_value_type type = !slab.is_float                      ? ITR_INT64
                          : slab.value_bytes == sizeof(float) ? ITR_FLOAT32
                                                              : ITR_FLOAT64;
    result->datasets = g_renew(itr_result_dataset, result->datasets, result->dataset_count + 1);
    result->datasets[result->dataset_count++] =
        (itr_result_dataset){.name = g_strdup(name),
                             .units = text_or_empty(slab.dataset, "units"),
                             .description = text_or_empty(slab.dataset, "description"),
                             .type = type,
                             .columns = shape.rank == 2 ? (int)shape.size[1] : 0};
    return 0;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const itr_result_dataset *)a)->name, ((const itr_result_dataset *)b)->name);
}

/* Visited in stored order, since HDF5 1.10 crashes when it sorts the names of a damaged group. */
static itr_status list_datasets(itr_result *result, itr_error *err)
{
    g_auto(itr_slab) tags = {0};
    ITR_TRY(itr_slab_open(result->file, result->path, "tag", &tags, err));
    result->tracers = tags.shape.size[0];
    if (H5Lvisit(result->file, H5_INDEX_NAME, H5_ITER_NATIVE, add_dataset, result) < 0)
        return itr_h5_fail(err, result->path, "cannot list its datasets");
    if (result->datasets)
        qsort(result->datasets, (size_t)result->dataset_count, sizeof *result->datasets, by_name);
    return ITR_OK;
}

itr_status itr_result_open(const char *path, itr_result **out, itr_error *err)
{
    *out = NULL;
    g_autoptr(itr_result) result = g_new0(itr_result, 1);
    result->path = itr_result_file(path);
    result->file = H5I_INVALID_HID;
    result->thinning = 1;
    ITR_TRY(itr_h5_open(result->path, &result->file, err));
    ITR_TRY(read_attributes(result, err));
    ITR_TRY(list_datasets(result, err));
    *out = g_steal_pointer(&result);
    return ITR_OK;
}

itr_status itr_result_allot(itr_result *result, const itr_dataset *datasets, int count,
                            size_t tracers, itr_error *err)
{
    result->path = g_strdup("the result");
    result->thinning = 1;
    result->tracers = tracers;
    ITR_TRY(read_attributes(result, err));
    result->datasets = g_new(itr_result_dataset, count);
    for (const itr_dataset *each = datasets; each < datasets + count; each++) {
        char *rows = g_try_malloc_n(tracers, itr_row_bytes(each));
        if (!rows)
            return itr_fail(err,
                            "out of memory for the result of %zu tracers; write it to a directory",
                            tracers);
        result->datasets[result->dataset_count++] = (itr_result_dataset){
            g_strdup(each->name), g_strdup(each->units), g_strdup(each->description),
            each->type,           each->columns,         rows};
    }
    qsort(result->datasets, (size_t)count, sizeof *result->datasets, by_name);
    return ITR_OK;
}

void itr_result_close(itr_result *result)
{
    if (!result)
        return;
    for (int d = 0; d < result->dataset_count; d++) {
        g_free(result->datasets[d].name);
        g_free(result->datasets[d].units);
        g_free(result->datasets[d].description);
        g_free(result->datasets[d].rows);
    }
    g_free(result->summary);
    g_free(result->config);
    g_free(result->datasets);
    g_free(result->program_version);
    g_free(result->rates_source);
    g_free(result->path);
    itr_h5_close(result->file);
    g_free(result);
}

/* Tags often count through a lattice. A step that divides none of its sides misses no column. */
void itr_result_thin(itr_result *result, size_t most)
{
    size_t step = MAX((result->tracers + most - 1) / most, 1);
    while (itr_common_step((int64_t)step, (int64_t)result->tracers) > 1)
        step++;
    result->thinning = step;
    result->tracers = (result->tracers + step - 1) / step;
}

/* Longer numbers are larger. */
static int compare_frames(const void *one, const void *other)
{
    const char *a = *(const char *const *)one, *b = *(const char *const *)other;
    return strlen(a) == strlen(b) ? strcmp(a, b) : strlen(a) < strlen(b) ? -1 : 1;
}

GPtrArray *itr_result_list_frames(const char *directory)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_regex_match_simple("^frame_[0-9]+\\.h5$", name, G_REGEX_RAW, 0))
            g_ptr_array_add(paths, g_build_filename(directory, name, NULL));
    g_ptr_array_sort(paths, compare_frames);
    return paths;
}

GPtrArray *itr_result_list(const char *directory)
{
    GPtrArray *paths = itr_result_list_frames(directory);
    if (g_file_test(directory, G_FILE_TEST_IS_DIR) && itr_result_recognise(directory))
        g_ptr_array_add(paths, itr_result_file(directory));
    return paths;
}

const itr_result_dataset *itr_result_find(const itr_result *result, const char *name)
{
    for (int d = 0; d < result->dataset_count; d++)
        if (g_ascii_strcasecmp(result->datasets[d].name, name) == 0)
            return &result->datasets[d];
    return NULL;
}

const itr_result_dataset *itr_result_find_element(const itr_result *result, const char *group,
                                                  int z)
{
    g_autofree char *name = g_strconcat(group, "/", itr_element_symbol(z), NULL);
    return itr_result_find(result, name);
}

static void copy_part(const itr_result *result, const itr_result_dataset *dataset,
                      const hsize_t start[2], const hsize_t count[2], itr_value_type type,
                      void *values)
{
    ptrdiff_t bytes = (ptrdiff_t)itr_value_bytes(dataset->type);
    const ptrdiff_t strides[] = {(ptrdiff_t)result->thinning * MAX(dataset->columns, 1) * bytes,
                                 bytes};
    /* One column is copied as one line. */
    const itr_array part = {.type = dataset->type,
                            .values = dataset->rows + (ptrdiff_t)start[1] * bytes,
                            .dimensions = count[1] > 1 ? 2 : 1,
                            .strides = strides};
    itr_array_copy(&part, (hsize_t[]){start[0], 0, 0}, (hsize_t[]){count[0], count[1], 1}, type,
                   values);
}

static itr_status read_part(const itr_result *result, const itr_result_dataset *dataset,
                            const hsize_t start[2], const hsize_t count[2], itr_value_type type,
                            void *values, itr_error *err)
{
    if (count[0] == 0)
        return ITR_OK;
    if (dataset->rows) {
        copy_part(result, dataset, start, count, type, values);
        return ITR_OK;
    }
    g_auto(itr_h5) stored = H5Dopen2(result->file, dataset->name, H5P_DEFAULT);
    g_auto(itr_h5) in_file = H5Dget_space(stored);
    g_auto(itr_h5) in_memory = H5Screate_simple(dataset->columns ? 2 : 1, count, NULL);
    const hsize_t corner[] = {start[0] * result->thinning, start[1]},
                  step[] = {result->thinning, 1};
    if (H5Sselect_hyperslab(in_file, H5S_SELECT_SET, corner, step, count, NULL) >= 0 &&
        H5Dread(stored, itr_h5_value_type(type), in_memory, in_file, H5P_DEFAULT, values) >= 0)
        return ITR_OK;
    g_autofree char *doing = g_strdup_printf("cannot read \"%s\"", dataset->name);
    return itr_h5_fail(err, result->path, doing);
}

itr_status itr_result_read(const itr_result *result, const itr_result_dataset *dataset, int column,
                           double *values, itr_error *err)
{
    return read_part(result, dataset, (hsize_t[]){0, (hsize_t)column},
                     (hsize_t[]){result->tracers, 1}, ITR_FLOAT64, values, err);
}

int itr_result_axes(const itr_result *result, const char *name)
{
    const itr_result_dataset *dataset = itr_result_find(result, name);
    return dataset && dataset->columns <= 3 ? MAX(dataset->columns, 1) : 0;
}

itr_status itr_result_read_vector(const itr_result *result, const char *name, double *component[3],
                                  itr_error *err)
{
    for (int a = 0; a < itr_result_axes(result, name); a++) {
        component[a] = g_new(double, result->tracers);
        ITR_TRY(itr_result_read(result, itr_result_find(result, name), a, component[a], err));
    }
    return ITR_OK;
}

itr_status itr_result_read_rows(const itr_result *result, const itr_result_dataset *dataset,
                                size_t first, size_t count, void *rows, itr_error *err)
{
    return read_part(result, dataset, (hsize_t[]){first, 0},
                     (hsize_t[]){count, (hsize_t)dataset->columns}, dataset->type, rows, err);
}

itr_status itr_result_read_tags(const itr_result *result, int64_t **tags, itr_error *err)
{
    const itr_result_dataset *dataset = itr_result_find(result, "tag");
    if (!dataset || dataset->type != ITR_INT64 || dataset->columns || !result->tracers)
        return itr_fail(err, "%s: has no tags", result->path);
    *tags = g_new(int64_t, result->tracers);
    return itr_result_read_rows(result, dataset, 0, result->tracers, *tags, err);
}
