/** The modes that write a store. They differ only in who writes. */
#include "mapper/archive.h"

#include "io/hdf5.h"
#include "mapper/stream/host_checkpoints.h"

#include <inttypes.h>

typedef struct {
    itr_archive *archive;
    const itr_mode_setup *marked; /* if an earlier leg of the run was in situ */
    itr_moment last;
    char step_name[32]; /* of the snapshot being put */
} file_mode;

/* The host may use HDF5 too, and keeps its own way of reporting errors. */
typedef struct {
    H5E_auto2_t report;
    void *data;
} error_handler;

static error_handler note_handler(void)
{
    error_handler handler = {0};
    H5Eget_auto2(H5E_DEFAULT, &handler.report, &handler.data);
    return handler;
}

static void restore_handler(error_handler *handler)
{
    H5Eset_auto2(H5E_DEFAULT, handler->report, handler->data);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(error_handler, restore_handler)

static const char *name_step(const void *self, int64_t snapshot G_GNUC_UNUSED)
{
    return ((const file_mode *)self)->step_name;
}

static itr_status open_archive(const itr_mode_setup *setup, itr_writers writers, void **out,
                               itr_error *err)
{
    file_mode *self = *out = g_new0(file_mode, 1);
    const itr_archive_setup plan = {.team = setup->team,
                                    .settings = setup->settings,
                                    .fields = &setup->fields,
                                    .geometry = &setup->geometry,
                                    .directory = itr_settings_text(setup->settings, "plugin.out"),
                                    .writers = writers,
                                    .name = name_step,
                                    .source = self};
    return itr_archive_open(&plan, &self->archive, err);
}

static itr_status open_store(const itr_mode_setup *setup, itr_writers writers, itr_moment *last,
                             void **self, itr_error *err)
{
    G_GNUC_UNUSED g_auto(error_handler) handler = note_handler();
    const char *directory = itr_settings_text(setup->settings, "plugin.out");
    ITR_TRY(open_archive(setup, writers, self, err));
    file_mode *opened = *self;
    itr_archive *archive = opened->archive;
    ITR_TRY(itr_host_checkpoints_find(setup, last, err));
    if (last->index >= 0) {
        opened->marked = setup;
        opened->last = *last;
    } else if (setup->restart) {
        ITR_TRY(itr_archive_find(archive, setup->restart_step, setup->restart_time, last, err));
    }
    /* A store that begins after the restart's step would be lost whole. */
    if (last->index < 0 && itr_settings_is(setup->settings, "plugin.overwrite", "no") &&
        itr_archive_is_taken(archive))
        return itr_fail(err, "%s: already holds a store; plugin.overwrite=yes replaces it",
                        directory);
    if (setup->restart && last->index < 0 && setup->team.rank == 0)
        g_printerr("iontrace: warning: %s holds nothing up to the restart, so the tracers' "
                   "histories begin at step %" PRId64 "\n",
                   directory, setup->restart_step);
    return itr_archive_begin(archive, last->index + 1, err);
}

static itr_status open_serial(const itr_mode_setup *setup, itr_moment *last, void **self,
                              itr_error *err)
{
    return open_store(setup, ITR_ONE_WRITER, last, self, err);
}

static itr_status open_parallel(const itr_mode_setup *setup, itr_moment *last, void **self,
                                itr_error *err)
{
    return open_store(setup, ITR_ALL_WRITE, last, self, err);
}

static itr_status open_direct(const itr_mode_setup *setup, itr_moment *last, void **self,
                              itr_error *err)
{
    return open_store(setup, ITR_WRITER_PER_NODE, last, self, err);
}

itr_status itr_serial_mode_open_at(const itr_mode_setup *setup, int64_t first, void **self,
                                   itr_error *err)
{
    ITR_TRY(open_archive(setup, ITR_ONE_WRITER, self, err));
    return itr_archive_begin(((file_mode *)*self)->archive, first, err);
}

static itr_status put(void *opened, const itr_snapshot *snapshot,
                      itr_request *request G_GNUC_UNUSED, itr_error *err)
{
    G_GNUC_UNUSED g_auto(error_handler) handler = note_handler();
    file_mode *self = opened;
    const itr_moment *moment = &snapshot->moment;
    self->last = *moment;
    g_snprintf(self->step_name, sizeof self->step_name, "step %" PRId64, moment->step);
    for (size_t p = 0; p < snapshot->part_count; p++)
        itr_archive_put(self->archive, &snapshot->parts[p]);
    const itr_round round = {.first_snapshot = moment->index,
                             .snapshots = 1,
                             .time = &moment->time,
                             .frame = snapshot->frame};
    return itr_archive_add(self->archive, round, moment->step, ITR_OK, err);
}

static itr_status finish(void *opened, bool complete, itr_error *err)
{
    G_GNUC_UNUSED g_auto(error_handler) handler = note_handler();
    file_mode *self = opened;
    return complete ? itr_archive_end(self->archive, err) : itr_archive_flush(self->archive, err);
}

static itr_status checkpoint(void *opened, itr_error *err)
{
    const file_mode *self = opened;
    ITR_TRY(finish(opened, false, err));
    return self->marked ? itr_host_checkpoints_add(self->marked, self->last, err) : ITR_OK;
}

static void free_mode(void *opened)
{
    file_mode *self = opened;
    itr_archive_free(self->archive);
    g_free(self);
}

#define FILE_MODE(its_name, its_open)                                                              \
    {                                                                                              \
        .name = (its_name), .open = (its_open), .put = put, .checkpoint = checkpoint,              \
        .finish = finish, .free = free_mode                                                        \
    }

const itr_mode itr_serial_mode = FILE_MODE("serial", open_serial);
const itr_mode itr_parallel_mode = FILE_MODE("parallel", open_parallel);
const itr_mode itr_direct_mode = FILE_MODE("direct", open_direct);
