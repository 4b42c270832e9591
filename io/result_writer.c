#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for sync_file_range */
#include "io/result_writer.h"

#include "core/files.h"
#include "io/result_reader.h"

#include <fcntl.h>
#include <iontrace/version.h>
#include <string.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, METADATA_BYTES = 1 << 18 };

struct itr_result_writer {
    itr_team team;
    const itr_result_schema *schema;
    char *path;
    haddr_t *address; /* [dataset], in the file */
    int descriptor;
    itr_result *in_memory; /* in place of the file, or NULL */
};

static itr_status open_draft(itr_result_writer *writer, int flags, itr_error *err)
{
    g_autofree char *draft = itr_file_draft(writer->path);
    writer->descriptor = open(draft, O_WRONLY | O_CLOEXEC | flags, 0666);
    return writer->descriptor < 0 ? itr_fail_to_write(writer->path, err) : ITR_OK;
}

/* Network file systems send what is left, and report a full disk, when the file is closed. */
static itr_status close_draft(itr_result_writer *writer, itr_status status, itr_error *err)
{
    if (writer->descriptor >= 0 && close(writer->descriptor) != 0 && status == ITR_OK)
        status = itr_fail_to_write(writer->path, err);
    writer->descriptor = -1;
    return status;
}

static itr_status write_at(const itr_result_writer *writer, const char *bytes, size_t size,
                           size_t address, itr_error *err)
{
    return itr_file_put(writer->descriptor, bytes, size, address)
               ? ITR_OK
               : itr_fail_to_write(writer->path, err);
}

/* HDF5 1.10 crashes at exit if it has failed to close a file, so first make sure that there is
 * room for its metadata, and that a file may be this long. */
static itr_status check_room(itr_result_writer *writer, const itr_result_head *head, itr_error *err)
{
    g_autofree char *zeros = g_malloc0(METADATA_BYTES);
    size_t data_bytes = (size_t)head->rows * head->schema->record_bytes +
                        (size_t)head->schema->dataset_count * PAGE_BYTES;
    ITR_TRY(open_draft(writer, O_CREAT | O_TRUNC, err));
    return close_draft(writer, write_at(writer, zeros, METADATA_BYTES, data_bytes, err), err);
}

static bool describe_root(itr_h5 file, const itr_result_head *head)
{
    const int version = ITR_RESULT_FORMAT_VERSION;
    const itr_geometry *geometry = head->geometry;
    bool ok = itr_h5_put_numbers(file, "time", H5T_NATIVE_DOUBLE, 0, &head->time) &&
              itr_h5_put_numbers(file, "format_version", H5T_NATIVE_INT, 0, &version) &&
              itr_h5_put_text(file, "program_version", ITR_VERSION) &&
              itr_h5_put_text(file, "geometry", geometry->name) &&
              itr_h5_put_domain(file, geometry);
    for (int a = 0; ok && a < head->schema->attribute_count; a++)
        ok = itr_h5_put_text(file, head->schema->attributes[a].name,
                             head->schema->attributes[a].value);
    return ok;
}

static bool add_datasets(itr_h5 file, const itr_result_head *head, haddr_t *address)
{
    g_auto(itr_h5) linking = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(linking, 1);
    g_auto(itr_h5) creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(creation, false); /* so that equal results are equal files */
    for (int d = 0; d < head->schema->dataset_count; d++) {
        const itr_dataset *dataset = &head->schema->datasets[d];
        const hsize_t size[] = {(hsize_t)head->rows, (hsize_t)dataset->columns};
        g_auto(itr_h5) space = H5Screate_simple(dataset->columns ? 2 : 1, size, NULL);
        g_auto(itr_h5) made = H5Dcreate2(file, dataset->name, itr_h5_value_type(dataset->type),
                                         space, linking, creation, H5P_DEFAULT);
        address[d] = H5Dget_offset(made);
        if (made < 0 || !itr_h5_put_text(made, "units", dataset->units) ||
            !itr_h5_put_text(made, "description", dataset->description))
            return false;
    }
    return true;
}

static itr_status lay_out(itr_result_writer *writer, const itr_result_head *head, itr_error *err)
{
    ITR_TRY(check_room(writer, head, err));
    g_autofree char *draft = itr_file_draft(writer->path);
    g_auto(itr_h5) access = itr_h5_access();
    /* HDF5 2 would choose a later format, which stamps each group with the time. */
    H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST);
    H5Pset_alignment(access, PAGE_BYTES, PAGE_BYTES);
    itr_h5 file = itr_h5_create(draft, access);
    bool ok = file >= 0 && describe_root(file, head) && add_datasets(file, head, writer->address);
    return itr_h5_finish(file, writer->path,
                         ok ? ITR_OK : itr_h5_fail(err, writer->path, "cannot be written"), err);
}

itr_status itr_result_writer_open(const char *path, const itr_result_head *head, itr_team team,
                                  itr_result_writer **out, itr_error *err)
{
    size_t datasets = (size_t)head->schema->dataset_count;
    itr_result_writer *writer = g_new(itr_result_writer, 1);
    *writer = (itr_result_writer){team, head->schema, g_strdup(path), g_new0(haddr_t, datasets),
                                  -1,   NULL};
    itr_status status = team.rank == 0 ? lay_out(writer, head, err) : ITR_OK;
    status = itr_team_agree(team, status, err);
    if (status == ITR_OK) {
        itr_team_broadcast(team, writer->address, datasets * sizeof *writer->address);
        status = itr_team_agree(team, open_draft(writer, 0, err), err);
    }
    if (status != ITR_OK)
        return itr_result_writer_close(writer, status, err);
    *out = writer;
    return ITR_OK;
}

itr_status itr_result_writer_open_in_memory(const itr_result_head *head, itr_result **result,
                                            itr_result_writer **out, itr_error *err)
{
    const itr_result_schema *schema = head->schema;
    *result = g_new0(itr_result, 1);
    (*result)->file = itr_h5_create_in_memory(*result);
    if (!describe_root((*result)->file, head))
        return itr_h5_fail(err, "the result", "cannot be made");
    ITR_TRY(itr_result_allot(*result, schema->datasets, schema->dataset_count, (size_t)head->rows,
                             err));
    *out = g_new(itr_result_writer, 1);
    **out = (itr_result_writer){.schema = schema, .in_memory = *result};
    return ITR_OK;
}

itr_status itr_result_writer_put(itr_result_writer *writer, int64_t first_row,
                                 const itr_result_rows *rows, itr_error *err)
{
    const itr_result_schema *schema = writer->schema;
    for (int d = 0; d < schema->dataset_count; d++) {
        const size_t row_bytes = itr_row_bytes(&schema->datasets[d]);
        const size_t before = (size_t)first_row * row_bytes, bytes = rows->count * row_bytes;
        const char *values = itr_result_row(rows, d, 0);
        if (writer->in_memory)
            memcpy((char *)itr_result_find(writer->in_memory, schema->datasets[d].name)->rows +
                       before,
                   values, bytes);
        else
            ITR_TRY(write_at(writer, values, bytes, writer->address[d] + before, err));
    }
    /* The disk works while the next rows are made, rather than all at the end. */
    if (!writer->in_memory)
        sync_file_range(writer->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    return ITR_OK;
}

itr_status itr_result_writer_close(itr_result_writer *writer, itr_status status, itr_error *err)
{
    if (writer->in_memory) {
        g_free(writer);
        return status;
    }
    itr_team team = writer->team;
    /* Committing flushes only what the first rank's node has written. */
    if (status == ITR_OK && team.rank > 0 && fsync(writer->descriptor) != 0)
        status = itr_fail_to_write(writer->path, err);
    status = itr_team_agree(team, close_draft(writer, status, err), err);
    if (team.rank == 0)
        status = itr_file_finish(writer->path, status, err);
    g_free(writer->path);
    g_free(writer->address);
    g_free(writer);
    return itr_team_agree(team, status, err);
}
