#include "analysis/export/particles.h"

#include "analysis/view/view.h"
#include "core/files.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PARTICLES = 1 << 28, EXTRA_FIELDS = 64, METADATA_BYTES = 1 << 20 };
enum { ROWS_PER_PART = 1 << 15, BYTES_PER_RELEASE = 1 << 26 };

/* Multiples of these, the first two inverse powers of the plastic number, fill a square evenly. */
static const double irrational[] = {0.7548776662466927, 0.5698402909980532};

bool itr_export_takes(const itr_export *what, const itr_result_dataset *dataset)
{
    const char *slash = strrchr(dataset->name, '/');
    int z = slash ? itr_element_find(slash + 1) : 0;
    return z == 0 || what->elements & ITR_ELEMENT(z);
}

/* Give a copy the angles that its tracer lacks. Copies are evenly spread, and each tracer's start
 * somewhere else. */
static void revolve(const itr_particles_file *out, size_t particle, itr_coordinates *space,
                    double native[3])
{
    size_t tracer = particle / out->copies, copy = particle % out->copies;
    double along = ((double)copy + fmod((double)tracer * irrational[0], 1)) / (double)out->copies;
    space->dimensions = 3;
    if (space->shape == ITR_RING) {
        native[space->azimuth] = 2 * G_PI * along;
    } else {
        native[space->colatitude] = acos(1 - 2 * along);
        native[space->azimuth] =
            2 * G_PI * ((double)copy * ITR_GOLDEN + (double)tracer * irrational[1]);
    }
}

typedef struct {
    double *along[3]; /* [axis][tracer]; NULL for an axis that the result lacks */
} vectors;

static void vectors_clear(vectors *each)
{
    for (int a = 0; a < 3; a++)
        g_free(each->along[a]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vectors, vectors_clear)

static itr_status place(itr_particles_file *out, itr_error *err)
{
    g_auto(vectors) places = {0}, motions = {0};
    ITR_TRY(itr_result_read_vector(out->what->result, "position", places.along, err));
    ITR_TRY(itr_result_read_vector(out->what->result, "velocity", motions.along, err));
    out->position = g_new(double, 3 * out->count);
    out->velocity = motions.along[0] ? g_new(double, 3 * out->count) : NULL;
    for (size_t p = 0; p < out->count; p++) {
        double native[3], components[3];
        size_t row = out->row[p / out->copies];
        for (int a = 0; a < 3; a++) {
            native[a] = places.along[a] ? places.along[a][row] : 0;
            components[a] = motions.along[a] ? motions.along[a][row] : 0;
        }
        itr_coordinates space = out->coordinates;
        if (out->copies > 1)
            revolve(out, p, &space, native);
        itr_to_cartesian(&space, native, out->position + 3 * p);
        if (out->velocity)
            itr_vector_to_cartesian(&space, native, components, out->velocity + 3 * p);
    }
    return ITR_OK;
}

static itr_status count_particles(itr_particles_file *out, size_t wanted, itr_error *err)
{
    const itr_result *result = out->what->result;
    int axes = itr_result_axes(result, "position");
    if (axes == 0)
        return itr_fail(err, "%s: has no tracer positions, which particles need; a .csv needs none",
                        result->path);
    ITR_TRY(itr_error_in(result->path,
                         itr_coordinates_of(&result->geometry, axes, &out->coordinates, err), err));
    out->row = g_new0(size_t, result->tracers);
    for (size_t t = 0; t < result->tracers; t++)
        if (out->what->chosen[t])
            out->row[out->tracers++] = t;
    bool round = out->coordinates.shape == ITR_RING || out->coordinates.shape == ITR_SHELL;
    if (!round && out->what->copies > 1)
        return itr_misuse(err, "%s: is neither axisymmetric nor spherical, so it takes no copies",
                          result->path);
    out->copies = !round              ? 1
                  : out->what->copies ? (size_t)out->what->copies
                  : wanted            ? MAX(wanted / MAX(out->tracers, 1), 2)
                                      : 1;
    out->count = out->tracers * out->copies;
    if (out->count > MOST_PARTICLES)
        return itr_fail(err, "%zu particles are more than the limit of %d", out->count,
                        MOST_PARTICLES);
    return ITR_OK;
}

/* HDF5 1.10 crashes at exit if a full disk has kept it from closing a file. */
static itr_status check_room(const itr_particles_file *out, const char *draft, itr_error *err)
{
    const itr_result *result = out->what->result;
    size_t bytes = EXTRA_FIELDS * sizeof(float);
    for (const itr_result_dataset *d = result->datasets;
         d < result->datasets + result->dataset_count; d++)
        if (itr_export_takes(out->what, d))
            bytes += itr_value_bytes(d->type) * (size_t)(d->columns + 1);
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return itr_fail_to_write(out->path, err);
    int failure = posix_fallocate(descriptor, 0, (off_t)(METADATA_BYTES + bytes * out->count));
    close(descriptor);
    errno = failure;
    return failure ? itr_fail_to_write(out->path, err) : ITR_OK;
}

itr_status itr_particles_open(itr_particles_file *out, const itr_export *what,
                              itr_particles_layout layout, const char *path, itr_error *err)
{
    *out = (itr_particles_file){.what = what, .path = path, .per_group = layout.per_group};
    g_autofree char *draft = itr_file_draft(path);
    ITR_TRY(count_particles(out, layout.wanted, err));
    ITR_TRY(check_room(out, draft, err));
    ITR_TRY(place(out, err));
    out->file = itr_h5_create(draft, H5P_DEFAULT);
    if (out->file < 0)
        return itr_h5_fail(err, path, "cannot be written");
    size_t groups = (out->count - 1) / out->per_group + 1;
    out->groups = g_new(itr_h5, groups);
    for (size_t g = 0; g < groups; g++) {
        g_autofree char *name = groups > 1 ? g_strdup_printf("part%zu", g) : g_strdup(layout.group);
        out->groups[g] = H5Gcreate2(out->file, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
        if (out->groups[g] < 0)
            return itr_h5_fail(err, path, "cannot be written");
        out->group_count++;
    }
    return ITR_OK;
}

static itr_status close_file(itr_particles_file *out, itr_status status, itr_error *err)
{
    while (out->group_count > 0)
        itr_h5_close(out->groups[--out->group_count]);
    itr_h5 file = out->file;
    out->file = 0;
    return itr_h5_finish(file, out->path, status, err);
}

itr_status itr_particles_commit(itr_particles_file *out, itr_error *err)
{
    ITR_TRY(close_file(out, ITR_OK, err));
    return itr_file_commit(out->path, err);
}

void itr_particles_clear(itr_particles_file *out)
{
    close_file(out, ITR_FAILED, NULL);
    if (out->path)
        itr_file_discard(out->path);
    g_free(out->groups);
    g_free(out->row);
    g_free(out->position);
    g_free(out->velocity);
}

/* The number of chosen tracers before a row. */
static size_t tracers_before(const itr_particles_file *out, size_t row)
{
    size_t lower = 0, upper = out->tracers;
    while (lower < upper) {
        size_t middle = (lower + upper) / 2;
        if (out->row[middle] < row)
            lower = middle + 1;
        else
            upper = middle;
    }
    return lower;
}

static inline void gather(const itr_particles_file *out, itr_field field, size_t first, size_t end,
                          size_t bytes, char *packed)
{
    for (size_t t = first, p = first * out->copies; t < end; t++)
        for (size_t copy = 0; copy < out->copies; copy++, p++, packed += bytes)
            memcpy(packed,
                   field.values +
                       (field.of_particles ? p : out->row[t] - field.first) * field.stride,
                   bytes);
}

static bool create_datasets(const itr_particles_file *out, itr_field field)
{
    for (size_t g = 0; g < out->group_count; g++) {
        const hsize_t size[] = {itr_particles_in_group(out, g), (hsize_t)field.columns};
        g_auto(itr_h5) space = H5Screate_simple(field.columns ? 2 : 1, size, NULL);
        g_auto(itr_h5) dataset =
            H5Dcreate2(out->groups[g], field.name, itr_h5_value_type(field.type), space,
                       H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
        if (dataset < 0 || !itr_h5_put_text(dataset, "units", field.units))
            return false;
    }
    return true;
}

/* Start the file's new bytes on their way to the disk, and free the page cache of those that have
 * arrived. A large export would otherwise take as much fresh memory as it has bytes. */
static void release_written(itr_particles_file *out, size_t bytes)
{
    out->unreleased += bytes;
    if (out->unreleased < BYTES_PER_RELEASE)
        return;
    out->unreleased = 0;
    g_autofree char *draft = itr_file_draft(out->path);
    int descriptor = open(draft, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    close(descriptor);
}

/* Write the chosen tracers from `first` up to `end`, into the groups that hold their particles. */
static bool write_tracers(itr_particles_file *out, itr_field field, size_t first, size_t end)
{
    size_t bytes = itr_value_bytes(field.type) * (size_t)MAX(field.columns, 1);
    g_autofree char *packed = g_malloc_n((end - first) * out->copies, bytes);
    if (bytes == sizeof(float)) /* the usual size, as a constant */
        gather(out, field, first, end, sizeof(float), packed);
    else
        gather(out, field, first, end, bytes, packed);
    for (size_t start = first * out->copies, p = start; p < end * out->copies;) {
        const hsize_t offset[] = {p % out->per_group, 0};
        const hsize_t size[] = {MIN(end * out->copies - p, out->per_group - offset[0]),
                                (hsize_t)field.columns};
        g_auto(itr_h5) dataset = H5Dopen2(out->groups[p / out->per_group], field.name, H5P_DEFAULT);
        g_auto(itr_h5) whole = H5Dget_space(dataset);
        g_auto(itr_h5) part = H5Screate_simple(field.columns ? 2 : 1, size, NULL);
        if (H5Sselect_hyperslab(whole, H5S_SELECT_SET, offset, NULL, size, NULL) < 0 ||
            H5Dwrite(dataset, itr_h5_value_type(field.type), part, whole, H5P_DEFAULT,
                     packed + (p - start) * bytes) < 0)
            return false;
        release_written(out, size[0] * bytes);
        p += size[0];
    }
    return true;
}

itr_status itr_particles_put(itr_particles_file *out, itr_field field, itr_error *err)
{
    bool written = field.first > 0 || create_datasets(out, field);
    size_t end = field.rows ? tracers_before(out, field.first + field.rows) : out->tracers;
    for (size_t t = tracers_before(out, field.first); written && t < end; t += ROWS_PER_PART)
        written = write_tracers(out, field, t, MIN(t + ROWS_PER_PART, end));
    return written ? ITR_OK : itr_h5_fail(err, out->path, "cannot be written");
}

itr_status itr_particles_put_doubles(itr_particles_file *out, const char *name, const char *units,
                                     const double *values, itr_error *err)
{
    itr_field field = {name, units, ITR_FLOAT64, .values = (const char *)values,
                       .stride = sizeof *values};
    return itr_particles_put(out, field, err);
}

itr_field itr_particles_vectors(const char *name, const char *units, const double *values)
{
    return (itr_field){name,
                       units,
                       ITR_FLOAT64,
                       3,
                       (const char *)values,
                       3 * sizeof *values,
                       .of_particles = true};
}

static itr_status visit_masses(itr_particles_file *out, const itr_result_dataset *dataset,
                               itr_column_visitor visit, void *context, itr_error *err)
{
    const itr_result *result = out->what->result;
    g_autofree double *mass = g_new(double, result->tracers);
    ITR_TRY(itr_result_read(result, dataset, 0, mass, err));
    for (size_t t = 0; t < result->tracers; t++)
        mass[t] /= (double)out->copies;
    itr_field field = {
        dataset->name,          dataset->units,         ITR_FLOAT64, .values = (const char *)mass,
        .stride = sizeof *mass, .rows = result->tracers};
    return visit(out, dataset, 0, field, context, err);
}

static itr_status visit_dataset(itr_particles_file *out, const itr_result_dataset *dataset,
                                itr_column_visitor visit, void *context, itr_error *err)
{
    const itr_result *result = out->what->result;
    if (g_str_equal(dataset->name, "mass"))
        return visit_masses(out, dataset, visit, context, err);
    size_t bytes = itr_value_bytes(dataset->type);
    itr_field field = {.units = dataset->units,
                       .type = dataset->type,
                       .stride = bytes * (size_t)MAX(dataset->columns, 1)};
    g_autofree char *rows = g_malloc_n(MIN(ROWS_PER_PART, result->tracers), field.stride);
    for (; field.first < result->tracers; field.first += field.rows) {
        field.rows = MIN(ROWS_PER_PART, result->tracers - field.first);
        ITR_TRY(itr_result_read_rows(result, dataset, field.first, field.rows, rows, err));
        for (int c = 0; c < MAX(dataset->columns, 1); c++) {
            g_autofree char *name = dataset->columns ? g_strdup_printf("%s_%d", dataset->name, c)
                                                     : g_strdup(dataset->name);
            field.name = g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
            field.values = rows + (size_t)c * bytes;
            ITR_TRY(visit(out, dataset, c, field, context, err));
        }
    }
    return ITR_OK;
}

itr_status itr_particles_visit(itr_particles_file *out, itr_column_visitor visit, void *context,
                               itr_error *err)
{
    const itr_result *result = out->what->result;
    for (const itr_result_dataset *d = result->datasets;
         d < result->datasets + result->dataset_count; d++)
        if (itr_export_takes(out->what, d) && !g_str_equal(d->name, "position") &&
            !g_str_equal(d->name, "velocity"))
            ITR_TRY(visit_dataset(out, d, visit, context, err));
    return ITR_OK;
}
