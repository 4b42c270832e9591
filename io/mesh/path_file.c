#include "io/mesh/path_file.h"

#include "core/files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { HEAD_BYTES = 4096, PIECE_ROWS = 16384 };

/* The masses and the components follow it, and then the dumps. */
typedef struct {
    uint64_t fingerprint;
    int64_t saved;
} head;

struct itr_path_file {
    char *path;
    bool shared;
    itr_team team;
    int descriptor;
    head head;
    itr_path_file_shape shape;
    int columns, column[ITR_PATH_FIELDS]; /* -1 for a field that the run lacks */
};

static int list_columns(const itr_fields *fields, int column[ITR_PATH_FIELDS])
{
    bool lacks[ITR_PATH_FIELDS] = {false};
    lacks[ITR_PATH_FIELD(gas.electron_temperature)] = !fields->history[ITR_ELECTRON_TEMPERATURE];
    for (int axis = fields->position_axes; axis < 3; axis++)
        lacks[ITR_PATH_FIELD(position) + axis] = lacks[ITR_PATH_FIELD(gas.velocity) + axis] = true;
    int count = 0;
    for (int field = 0; field < ITR_PATH_FIELDS; field++)
        column[field] = lacks[field] ? -1 : count++;
    return count;
}

double itr_path_file_bytes(const itr_path_file_shape *shape)
{
    const double floats =
        (double)shape->dumps * list_columns(shape->fields, (int[ITR_PATH_FIELDS]){0}) +
        shape->components;
    return HEAD_BYTES + (double)shape->rows * (sizeof(double) + floats * sizeof(float));
}

static itr_status put(const itr_path_file *paths, const void *bytes, size_t size, uint64_t offset,
                      itr_error *err)
{
    return itr_file_put(paths->descriptor, bytes, size, offset)
               ? ITR_OK
               : itr_fail_to_write(paths->path, err);
}

static itr_status get(const itr_path_file *paths, void *bytes, size_t size, uint64_t offset,
                      itr_error *err)
{
    return itr_file_get(paths->descriptor, bytes, size, offset)
               ? ITR_OK
               : itr_fail(err, "%s: cannot be read: %s", paths->path, g_strerror(errno));
}

static itr_status open_shared(itr_path_file *paths, int flags, itr_error *err)
{
    paths->descriptor = open(paths->path, O_RDWR | O_CLOEXEC | flags, 0666);
    return paths->descriptor < 0 ? itr_fail_to_write(paths->path, err) : ITR_OK;
}

static itr_status adopt_or_begin(itr_path_file *paths, itr_error *err)
{
    ITR_TRY(open_shared(paths, O_CREAT, err));
    const off_t bytes = (off_t)itr_path_file_bytes(&paths->shape);
    head found;
    if (itr_file_get(paths->descriptor, &found, sizeof found, 0) &&
        found.fingerprint == paths->head.fingerprint && found.saved >= 0 &&
        found.saved < paths->shape.dumps && lseek(paths->descriptor, 0, SEEK_END) == bytes) {
        paths->head = found;
        return ITR_OK;
    }
    return ftruncate(paths->descriptor, 0) == 0 && ftruncate(paths->descriptor, bytes) == 0
               ? ITR_OK
               : itr_fail_to_write(paths->path, err);
}

static itr_status open_temporary(itr_path_file *paths, itr_error *err)
{
    paths->descriptor = g_file_open_tmp("iontrace-paths-XXXXXX", &paths->path, NULL);
    if (paths->descriptor < 0)
        return itr_fail_to_write(g_get_tmp_dir(), err);
    unlink(paths->path);
    return ITR_OK;
}

itr_status itr_path_file_open(const char *path, const itr_path_file_shape *shape, itr_team team,
                              itr_path_file **out, itr_error *err)
{
    itr_path_file *paths = *out = g_new(itr_path_file, 1);
    *paths =
        (itr_path_file){g_strdup(path), path != NULL, team, -1, {shape->fingerprint, shape->dumps},
                        .shape = *shape};
    paths->columns = list_columns(shape->fields, paths->column);
    if (!path)
        return itr_team_agree(team, open_temporary(paths, err), err);
    ITR_TRY(itr_team_agree(team, team.rank == 0 ? adopt_or_begin(paths, err) : ITR_OK, err));
    itr_team_broadcast(team, &paths->head, sizeof paths->head);
    return itr_team_agree(team, team.rank > 0 ? open_shared(paths, 0, err) : ITR_OK, err);
}

void itr_path_file_close(itr_path_file *paths, bool keep_saved)
{
    if (!paths)
        return;
    if (paths->descriptor >= 0)
        close(paths->descriptor);
    if (paths->shared && paths->team.rank == 0 &&
        !(keep_saved && paths->head.saved < paths->shape.dumps))
        unlink(paths->path);
    g_free(paths->path);
    g_free(paths);
}

int64_t itr_path_file_saved(const itr_path_file *paths)
{
    return paths->head.saved;
}

static itr_status flush(const itr_path_file *paths, itr_error *err)
{
    return fdatasync(paths->descriptor) == 0 ? ITR_OK : itr_fail_to_write(paths->path, err);
}

itr_status itr_path_file_save(itr_path_file *paths, int64_t dump, itr_error *err)
{
    if (!paths->shared)
        return ITR_OK;
    ITR_TRY(itr_team_agree(paths->team, flush(paths, err), err));
    paths->head.saved = dump;
    itr_status status =
        paths->team.rank == 0 ? put(paths, &paths->head, sizeof(head), 0, err) : ITR_OK;
    return itr_team_agree(paths->team, status == ITR_OK ? flush(paths, err) : status, err);
}

/* Of a row in one of the arrays of floats, which follow the masses. */
static uint64_t offset_in(const itr_path_file *paths, int64_t array, int64_t row)
{
    const uint64_t rows = (uint64_t)paths->shape.rows;
    return HEAD_BYTES + rows * sizeof(double) +
           ((uint64_t)array * rows + (uint64_t)row) * sizeof(float);
}

static uint64_t offset_of(const itr_path_file *paths, int64_t dump, int field, int64_t row)
{
    return offset_in(paths, paths->shape.components + dump * paths->columns + paths->column[field],
                     row);
}

itr_status itr_path_file_put(const itr_path_file *paths, int64_t dump, int field, itr_rows rows,
                             const float *values, itr_error *err)
{
    return put(paths, values, rows.count * sizeof *values,
               offset_of(paths, dump, field, rows.first), err);
}

itr_status itr_path_file_get(const itr_path_file *paths, int64_t dump, int field, itr_rows rows,
                             float *values, itr_error *err)
{
    return get(paths, values, rows.count * sizeof *values,
               offset_of(paths, dump, field, rows.first), err);
}

static itr_rows piece_of(itr_rows rows, size_t done)
{
    return (itr_rows){rows.first + (int64_t)done, MIN(rows.count - done, PIECE_ROWS)};
}

itr_status itr_path_file_put_points(const itr_path_file *paths, int64_t dump, itr_rows rows,
                                    const itr_path_point *points, itr_error *err)
{
    float values[PIECE_ROWS];
    for (size_t done = 0; done < rows.count; done += PIECE_ROWS)
        for (int field = 0; field < ITR_POINT_FIELDS; field++) {
            if (paths->column[field] < 0)
                continue;
            const itr_rows piece = piece_of(rows, done);
            for (size_t i = 0; i < piece.count; i++)
                values[i] = ((const float *)&points[done + i])[field];
            ITR_TRY(itr_path_file_put(paths, dump, field, piece, values, err));
        }
    return ITR_OK;
}

itr_status itr_path_file_get_points(const itr_path_file *paths, int64_t dump, itr_rows rows,
                                    itr_path_point *points, itr_error *err)
{
    float values[PIECE_ROWS];
    for (size_t done = 0; done < rows.count; done += PIECE_ROWS)
        for (int field = 0; field < ITR_POINT_FIELDS; field++) {
            const itr_rows piece = piece_of(rows, done);
            if (paths->column[field] >= 0)
                ITR_TRY(itr_path_file_get(paths, dump, field, piece, values, err));
            for (size_t i = 0; i < piece.count; i++)
                ((float *)&points[done + i])[field] = paths->column[field] < 0 ? 0 : values[i];
        }
    return ITR_OK;
}

itr_status itr_path_file_put_births(const itr_path_file *paths, itr_rows rows, const double *mass,
                                    const float *shares, size_t stride, itr_error *err)
{
    for (int c = 0; c < paths->shape.components; c++, shares += stride)
        ITR_TRY(
            put(paths, shares, rows.count * sizeof *shares, offset_in(paths, c, rows.first), err));
    return put(paths, mass, rows.count * sizeof *mass,
               HEAD_BYTES + (uint64_t)rows.first * sizeof *mass, err);
}

itr_status itr_path_file_get_births(const itr_path_file *paths, itr_rows rows, double *mass,
                                    float *shares, size_t stride, itr_error *err)
{
    for (int c = 0; c < paths->shape.components; c++, shares += stride)
        ITR_TRY(
            get(paths, shares, rows.count * sizeof *shares, offset_in(paths, c, rows.first), err));
    return get(paths, mass, rows.count * sizeof *mass,
               HEAD_BYTES + (uint64_t)rows.first * sizeof *mass, err);
}
