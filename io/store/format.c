#include "io/store/format.h"

#include "core/filter.h"

#include <inttypes.h>
#include <iontrace/version.h>
#include <math.h>

#define KEPT_GROUP "kept/"
#define ISOTOPE_GROUP "isotopes/"

/* The index of a column in an array of pointers in itr_block, or -1. */
#define INDEX_IN(array, column)                                                                    \
    index_in(offsetof(itr_block, array), sizeof(itr_block){0}.array, (column)->member)

static int index_in(size_t start, size_t bytes, size_t member)
{
    return member >= start && member < start + bytes ? (int)((member - start) / sizeof(void *))
                                                     : -1;
}

static itr_store_array array_of(const itr_column *column, const itr_fields *fields,
                                const itr_geometry *geometry)
{
    static const char *const history_units[] = {"K", "g/cm^3", "K", "1/cm^3"};
    itr_store_array array = {.column = *column, .units = "1", .width = 1};
    char *name = array.name;
    int i;
    if ((i = INDEX_IN(history, column)) >= 0) {
        g_strlcpy(name, itr_quantity_name(i), sizeof array.name);
        array.units = history_units[i];
    } else if ((i = INDEX_IN(kept, column)) >= 0) {
        g_snprintf(name, sizeof array.name, KEPT_GROUP "%s", fields->kept_name[i]);
        array.units = "cgs";
    } else if ((i = INDEX_IN(position, column)) >= 0) {
        g_snprintf(name, sizeof array.name, "position%d", i + 1);
        array.units = itr_geometry_is_angle(geometry, i) ? "rad" : "cm";
    } else if ((i = INDEX_IN(origin, column)) >= 0) {
        g_snprintf(name, sizeof array.name, "origin%d", i + 1);
        array.units = itr_geometry_is_angle(geometry, i) ? "rad" : "cm";
    } else if ((i = INDEX_IN(velocity, column)) >= 0) {
        g_snprintf(name, sizeof array.name, "velocity%d", i + 1);
        array.units = "cm/s";
    } else if ((i = INDEX_IN(mass_fraction, column)) >= 0) {
        g_snprintf(name, sizeof array.name, "mass_fractions/%s", itr_element_symbol(i));
    } else if ((i = INDEX_IN(isotope, column)) >= 0) {
        g_snprintf(name, sizeof array.name, ISOTOPE_GROUP "%s", itr_isotope_names[i]);
    } else if (column->member == offsetof(itr_block, shock_share)) {
        g_strlcpy(name, "shock_share", sizeof array.name);
    } else {
        bool is_mass = column->member == offsetof(itr_block, mass);
        g_strlcpy(name, is_mass ? "mass" : "tracer_time", sizeof array.name);
        array.units = is_mass ? "g" : "s";
    }
    return array;
}

itr_store_arrays itr_store_arrays_of(const itr_store_head *head, const itr_store_mark *marks)
{
    size_t frames = 0;
    for (int64_t s = 0; s < head->snapshots; s++)
        frames += marks[s].frame != 0;
    const size_t width[] = {[ITR_HISTORY_COLUMN] = (size_t)head->snapshots,
                            [ITR_FRAME_COLUMN] = frames,
                            [ITR_BIRTH_COLUMN] = 1};
    const itr_column tags = {ITR_BIRTH_COLUMN, offsetof(itr_block, tag), sizeof(int64_t)};
    itr_store_arrays arrays = {1, {{"tag", "1", tags, 1}}};
    itr_columns columns = itr_columns_of(&head->fields);
    for (int c = 0; c < columns.count; c++) {
        itr_store_array *array = &arrays.array[arrays.count++];
        *array = array_of(&columns.column[c], &head->fields, &head->geometry);
        array->width = width[array->column.kind];
    }
    return arrays;
}

itr_h5 itr_store_type(const itr_store_array *array)
{
    if (array->column.member == offsetof(itr_block, tag))
        return H5T_NATIVE_INT64;
    return array->column.value_bytes == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
}

static char *names_of(const itr_fields *fields)
{
    itr_store_arrays arrays = itr_store_arrays_of(&(itr_store_head){.fields = *fields}, NULL);
    GString *names = g_string_new(NULL);
    for (int a = ITR_STORE_TEMPERATURES; a < arrays.count; a++)
        g_string_append_printf(names, "%s%s", names->len ? " " : "", arrays.array[a].name);
    return g_string_free(names, FALSE);
}

bool itr_store_same_fields(const itr_fields *one, const itr_fields *other)
{
    g_autofree char *names = names_of(one), *other_names = names_of(other);
    return g_str_equal(names, other_names);
}

static void add_field(itr_fields *fields, const char *name)
{
    const char *slash = strchr(name, '/');
    for (int field = 0; field < ITR_HISTORY_FIELDS; field++)
        fields->history[field] |= g_str_equal(name, itr_quantity_name(field));
    fields->tracer_time |= g_str_equal(name, "tracer_time");
    fields->shock_share |= g_str_equal(name, "shock_share");
    fields->mass |= g_str_equal(name, "mass");
    fields->position_axes += g_str_has_prefix(name, "position") && fields->position_axes < 3;
    fields->origin_axes += g_str_has_prefix(name, "origin") && fields->origin_axes < 3;
    fields->velocity_axes += g_str_has_prefix(name, "velocity") && fields->velocity_axes < 3;
    for (int i = 0; i < ITR_ISOTOPES && g_str_has_prefix(name, ISOTOPE_GROUP); i++)
        fields->isotopes |= g_str_equal(slash + 1, itr_isotope_names[i]) ? 1U << i : 0;
    if (g_str_has_prefix(name, KEPT_GROUP) && fields->kept < ITR_MAX_KEPT)
        g_strlcpy(fields->kept_name[fields->kept++], slash + 1, sizeof *fields->kept_name);
    else if (slash && itr_element_find(slash + 1))
        fields->mass_fractions |= ITR_ELEMENT(itr_element_find(slash + 1));
}

static bool parse_fields(const char *names, itr_fields *fields)
{
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    for (char **name = list; *name; name++)
        add_field(fields, *name);
    g_autofree char *understood = names_of(fields);
    return g_str_equal(names, understood) && fields->history[ITR_TEMPERATURE] &&
           (fields->history[ITR_DENSITY] || fields->history[ITR_ELECTRON_DENSITY]);
}

/* The root's attributes that are whole numbers. */
static const struct {
    const char *name;
    size_t member;
    double least, most;
} counts[] = {
    {"first_snapshot", offsetof(itr_store_head, first_snapshot), 0, 0x1p53},
    {"snapshots", offsetof(itr_store_head, snapshots), 1, ITR_STORE_MOST_SNAPSHOTS},
    {"launch", offsetof(itr_store_head, launch), 0, 0x1p53},
    {"piece", offsetof(itr_store_head, piece), 0, INT32_MAX},
    {"pieces", offsetof(itr_store_head, pieces), 1, INT32_MAX},
    {"tiles", offsetof(itr_store_head, tiles), 0, INT32_MAX},
    {"tile_rows", offsetof(itr_store_head, tile_rows), 1, ITR_STORE_TILE_VALUES},
};

static itr_h5 mark_type(void)
{
    itr_h5 type = H5Tcreate(H5T_COMPOUND, sizeof(itr_store_mark));
    H5Tinsert(type, "time", offsetof(itr_store_mark, time), H5T_NATIVE_DOUBLE);
    H5Tinsert(type, "step", offsetof(itr_store_mark, step), H5T_NATIVE_INT64);
    H5Tinsert(type, "tracers", offsetof(itr_store_mark, tracers), H5T_NATIVE_INT64);
    H5Tinsert(type, "frame", offsetof(itr_store_mark, frame), H5T_NATIVE_INT64);
    return type;
}

/* Unlike those of variable length, such strings lie in a header that has a checksum. */
static bool put_text(itr_h5 object, const char *name, const char *text)
{
    g_auto(itr_h5) type = H5Tcopy(H5T_C_S1);
    return H5Tset_size(type, strlen(text) + 1) >= 0 &&
           itr_h5_put_numbers(object, name, type, 0, text);
}

static bool describe_root(itr_h5 file, const itr_store_head *head)
{
    const int version = ITR_STORE_VERSION;
    const itr_geometry *geometry = &head->geometry;
    g_autofree char *names = names_of(&head->fields);
    bool ok = put_text(file, "format", ITR_STORE_FORMAT) &&
              itr_h5_put_numbers(file, "format_version", H5T_NATIVE_INT, 0, &version) &&
              put_text(file, "program_version", ITR_VERSION) && put_text(file, "fields", names) &&
              put_text(file, "geometry", geometry->name) &&
              itr_h5_put_numbers(file, "mu", H5T_NATIVE_DOUBLE, 0, &head->fields.mu);
    for (size_t i = 0; ok && i < G_N_ELEMENTS(counts); i++)
        ok = itr_h5_put_numbers(file, counts[i].name, H5T_NATIVE_INT64, 0,
                                (const char *)head + counts[i].member);
    if (geometry->is_assumed)
        ok = ok && put_text(file, "geometry_is_assumed", "yes");
    return ok && itr_h5_put_domain(file, geometry);
}

static int shape_of(const itr_store_array *array, hsize_t rows, hsize_t size[2])
{
    size[0] = rows;
    size[1] = array->width;
    return array->column.kind == ITR_BIRTH_COLUMN ? 1 : 2;
}

/* zlib's own checksum misses some changes of one byte in the stream of a regular pattern. */
static itr_h5 add_dataset(itr_h5 file, const char *name, itr_h5 type, int rank, const hsize_t *size,
                          const hsize_t *chunk)
{
    const hsize_t most[] = {MAX(size[0], chunk[0]), chunk[rank - 1]};
    g_auto(itr_h5) space = H5Screate_simple(rank, size, most);
    g_auto(itr_h5) linking = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(linking, 1);
    g_auto(itr_h5) creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, rank, chunk);
    H5Pset_shuffle(creation);
    H5Pset_deflate(creation, 1);
    H5Pset_fletcher32(creation);
    return H5Dcreate2(file, name, type, space, linking, creation, H5P_DEFAULT);
}

bool itr_store_lay_out(itr_h5 file, const itr_store_head *head, const itr_store_mark *marks)
{
    const hsize_t snapshots = (hsize_t)head->snapshots;
    g_auto(itr_h5) type = mark_type();
    g_auto(itr_h5) table = add_dataset(file, "snapshots", type, 1, &snapshots, &snapshots);
    bool ok = table >= 0 && H5Dwrite(table, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, marks) >= 0 &&
              describe_root(file, head);
    itr_store_arrays arrays = itr_store_arrays_of(head, marks);
    for (const itr_store_array *array = arrays.array; ok && array < arrays.array + arrays.count;
         array++) {
        if (array->width == 0)
            continue;
        hsize_t size[2], chunk[2];
        int rank = shape_of(array, (hsize_t)head->tiles * (hsize_t)head->tile_rows, size);
        shape_of(array, (hsize_t)head->tile_rows, chunk);
        g_auto(itr_h5) made =
            add_dataset(file, array->name, itr_store_type(array), rank, size, chunk);
        ok = made >= 0 && put_text(made, "units", array->units);
    }
    return ok;
}

bool itr_store_is_file(itr_h5 file)
{
    g_autofree char *format = itr_h5_get_text(file, "format");
    return format && g_str_equal(format, ITR_STORE_FORMAT);
}

static itr_status damaged(const char *path, const char *name, itr_error *err)
{
    return itr_fail(err, "%s: is damaged: \"%s\" is missing or wrong", path, name);
}

static itr_status read_root(itr_h5 file, const char *path, itr_store_head *head, itr_error *err)
{
    double value = 0;
    if (!itr_store_is_file(file) || !itr_h5_get_numbers(file, "format_version", 1, &value))
        return itr_fail(err, "%s: is damaged, or is not a file of a store", path);
    if (value != ITR_STORE_VERSION)
        return itr_fail(err, "%s: has format version %g, but this iontrace reads version %d", path,
                        value, ITR_STORE_VERSION);
    *head = (itr_store_head){0};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        if (!itr_h5_get_numbers(file, counts[i].name, 1, &value) ||
            !(value >= counts[i].least && value <= counts[i].most))
            return damaged(path, counts[i].name, err);
        *(int64_t *)((char *)head + counts[i].member) = (int64_t)value;
    }
    if (head->tile_rows * head->snapshots > ITR_STORE_TILE_VALUES)
        return damaged(path, "tile_rows", err);
    /* A chunk of temperatures takes over a 2000th of their bytes, and at least its checksum. */
    hsize_t file_bytes = 0;
    H5Fget_filesize(file, &file_bytes);
    if (head->tiles * MAX(head->tile_rows * head->snapshots / 500, 4) > (int64_t)file_bytes)
        return itr_fail(err, "%s: claims %" PRId64 " rows, far more than the file holds", path,
                        head->tiles * head->tile_rows);
    g_autofree char *names = itr_h5_get_text(file, "fields");
    if (!names || !parse_fields(names, &head->fields))
        return damaged(path, "fields", err);
    if (!itr_h5_get_numbers(file, "mu", 1, &head->fields.mu))
        return damaged(path, "mu", err);
    itr_h5_get_geometry(file, &head->geometry);
    head->geometry.is_assumed = H5Aexists(file, "geometry_is_assumed") > 0;
    return ITR_OK;
}

itr_status itr_store_read_head(const char *path, itr_store_head *head,
                               itr_store_mark marks[ITR_STORE_MOST_SNAPSHOTS], itr_error *err)
{
    g_auto(itr_h5) file = H5I_INVALID_HID;
    ITR_TRY(itr_h5_open(path, &file, err));
    ITR_TRY(read_root(file, path, head, err));
    g_auto(itr_h5) table = H5I_INVALID_HID;
    g_auto(itr_h5) type = mark_type();
    itr_h5_shape shape;
    bool ok = itr_h5_open_dataset(file, path, "snapshots", &table, &shape, err) == ITR_OK &&
              shape.rank == 1 && shape.size[0] == (hsize_t)head->snapshots &&
              H5Dread(table, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, marks) >= 0;
    for (int64_t s = 0; ok && s < head->snapshots; s++)
        ok = isfinite(marks[s].time) && marks[s].tracers >= 0 &&
             marks[s].tracers <= head->tiles * head->tile_rows;
    return ok ? ITR_OK : damaged(path, "snapshots", err);
}

static bool has_filter(itr_h5 creation, unsigned place, H5Z_filter_t filter)
{
    return H5Pget_filter2(creation, place, NULL, NULL, NULL, 0, NULL, NULL) == filter;
}

itr_status itr_store_open_array(itr_h5 file, const char *path, const itr_store_head *head,
                                const itr_store_array *array, itr_h5 *dataset, itr_error *err)
{
    itr_h5_shape shape;
    if (itr_h5_open_dataset(file, path, array->name, dataset, &shape, err) != ITR_OK)
        return damaged(path, array->name, err);
    g_auto(itr_h5) creation = H5Dget_create_plist(*dataset);
    g_auto(itr_h5) type = H5Dget_type(*dataset);
    hsize_t size[2], chunk[] = {0, array->width};
    int rank = shape_of(array, (hsize_t)head->tiles * (hsize_t)head->tile_rows, size);
    if (shape.rank == rank && memcmp(shape.size, size, (size_t)rank * sizeof *size) == 0 &&
        H5Pget_chunk(creation, rank, chunk) == rank && chunk[0] == (hsize_t)head->tile_rows &&
        chunk[1] == array->width && H5Tequal(type, itr_store_type(array)) > 0 &&
        H5Pget_nfilters(creation) == 3 && has_filter(creation, 0, H5Z_FILTER_SHUFFLE) &&
        has_filter(creation, 1, H5Z_FILTER_DEFLATE) &&
        has_filter(creation, 2, H5Z_FILTER_FLETCHER32))
        return ITR_OK;
    return itr_fail(err, "%s: \"%s\" has been rewritten with another shape, type or filter", path,
                    array->name);
}
