#include "mapper/archive.h"

#include "core/files.h"
#include "core/lock.h"
#include "core/region.h"
#include "io/store/catalog.h"
#include "io/store/commit.h"
#include "io/store/writer.h"
#include "mapper/timing.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

/* Longer blocks compress better, but writers and readers hold one in memory. */
enum { BLOCK_BYTES = 64 << 20, SHORTEST_BLOCK = 16, LONGEST_BLOCK = 256, NAN_BYTE = 0xff };

const itr_setting itr_archive_settings[] = {
    {.key = "store.every",
     .type = ITR_INTEGER,
     .fallback = "16",
     .unit = "snapshots",
     .most = INFINITY,
     .option = "every",
     .help = "Keep a frame, with positions and velocities, this often. The first and last "
             "snapshots always have one. 0 keeps no others."},
    {.key = "store.block_snapshots",
     .type = ITR_INTEGER,
     .fallback = "0",
     .most = 1024,
     .help = "Snapshots in a file. 0 chooses by the number of tracers."},
    {0},
};

struct itr_archive {
    itr_archive_setup setup;
    itr_team group; /* the ranks whose tracers go to one file */
    itr_pool *pool; /* NULL if they all write */
    char *folder;
    itr_lock *lock;      /* of the directory, on the first rank */
    itr_store_head head; /* of the block so far */
    itr_commit *commit;  /* of the block before, until it is known to be on the disk */
    itr_columns columns;
    itr_exchange *exchange;
    itr_scatter *scatter;
    itr_timing *timing;
    itr_store_mark marks[ITR_STORE_MOST_SNAPSHOTS];

    /* Frame f of a column is row f of its region, as if all rows had that frame's stride. Strides
     * only grow, so the rows never overlap. */
    itr_region frames[ITR_MAX_COLUMNS];
    size_t frame_count, frame_stride[ITR_STORE_MOST_SNAPSHOTS];
};

static void join_node(itr_archive *archive)
{
    itr_team team = archive->setup.team;
    int most_ranks = (int)itr_settings_integer(archive->setup.settings, "plugin.ranks_per_writer");
    MPI_Comm node, group;
    MPI_Comm_split_type(team.comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_split(node, most_ranks ? itr_team_of(node).rank / most_ranks : 0, 0, &group);
    MPI_Comm_free(&node);
    archive->group = itr_team_of(group);
    itr_store_head *head = &archive->head;
    head->piece = head->pieces = archive->group.rank == 0;
    itr_team_sum_before(team, &head->piece, 1);
    itr_team_broadcast(archive->group, &head->piece, sizeof head->piece);
    itr_team_reduce(team, &head->pieces, 1, MPI_INT64_T, MPI_SUM);
}

itr_status itr_archive_open(const itr_archive_setup *setup, itr_archive **out, itr_error *err)
{
    itr_archive *archive = *out = g_new0(itr_archive, 1);
    archive->setup = *setup;
    archive->group = setup->team;
    archive->head = (itr_store_head){.launch = g_get_real_time(),
                                     .pieces = 1,
                                     .fields = *setup->fields,
                                     .geometry = *setup->geometry};
    archive->columns = itr_columns_of(setup->fields);
    itr_team_broadcast(setup->team, &archive->head.launch, sizeof archive->head.launch);
    bool per_node = setup->writers == ITR_WRITER_PER_NODE;
    if (per_node)
        join_node(archive);
    archive->exchange = itr_exchange_create(archive->group);
    archive->scatter =
        itr_scatter_create(archive->exchange, setup->fields, setup->name, setup->source);
    archive->timing = itr_timing_create(setup->fields, setup->geometry);
    archive->folder = per_node ? itr_store_node_folder(setup->directory, archive->head.launch,
                                                       archive->head.piece)
                               : g_strdup(setup->directory);
    itr_status status = ITR_OK;
    if (setup->writers != ITR_ALL_WRITE)
        status = itr_pool_create(archive->group, per_node, &archive->pool, err);
    if (status == ITR_OK && setup->team.rank == 0)
        status = itr_lock_take(setup->directory, &archive->lock, err);
    return itr_team_agree(setup->team, status, err);
}

void itr_archive_free(itr_archive *archive)
{
    if (!archive)
        return;
    itr_commit_finish(&archive->commit, &(itr_error){0});
    for (int c = 0; c < archive->columns.count; c++)
        itr_region_clear(&archive->frames[c]);
    itr_scatter_free(archive->scatter);
    itr_timing_free(archive->timing);
    itr_exchange_free(archive->exchange);
    itr_pool_free(archive->pool);
    if (archive->setup.writers == ITR_WRITER_PER_NODE)
        MPI_Comm_free(&archive->group.comm);
    itr_lock_release(archive->lock);
    g_free(archive->folder);
    g_free(archive);
}

static GArray *find_folders(const itr_archive *archive)
{
    return itr_store_find_folders((char *[]){(char *)archive->setup.directory, NULL},
                                  archive->setup.team);
}

bool itr_archive_is_taken(const itr_archive *archive)
{
    g_autoptr(GArray) folders = find_folders(archive);
    int taken = 0;
    for (guint i = 0; i < folders->len; i++) {
        int64_t end;
        if (itr_store_tends(folders, i)) {
            g_autoptr(GArray) blocks =
                itr_store_list(g_array_index(folders, itr_store_folder, i).path, &end);
            taken |= blocks->len > 0;
        }
    }
    itr_team_reduce(archive->setup.team, &taken, 1, MPI_INT, MPI_MAX);
    return taken;
}

itr_status itr_archive_find(const itr_archive *archive, int64_t step, double time, itr_moment *last,
                            itr_error *err)
{
    const char *directory = archive->setup.directory;
    g_auto(itr_store_catalog) catalog = {0};
    ITR_TRY(itr_store_catalog_read((char *[]){(char *)directory, NULL}, archive->setup.team,
                                   &catalog, err));
    const itr_store_file *file = NULL;
    bool goes_on = false; /* beyond the step */
    for (guint i = catalog.files->len; i-- > 0 && (!file || file->marks[0].step > step);) {
        file = catalog.files->pdata[i];
        goes_on |= file->marks[file->head.snapshots - 1].step > step;
    }
    if (!file || (file->marks[0].step > step && file->head.first_snapshot == 0))
        return ITR_OK;
    int64_t s = file->head.snapshots - 1;
    while (s > 0 && file->marks[s].step > step)
        s--;
    const itr_store_mark *mark = &file->marks[s];
    if (mark->step > step || (mark->step < step && !goes_on))
        return itr_fail(err,
                        "%s: the store %s at step %" PRId64 ", but the host restarts after step "
                        "%" PRId64
                        "; restart from a step that it holds, or name another plugin.out",
                        directory, mark->step > step ? "begins" : "ends", mark->step, step);
    if (mark->step == step ? !itr_is_same_time(time, mark->time) : mark->time >= time)
        return itr_fail(err,
                        "%s: the store is another run's: it has step %" PRId64 " at %.12g s, but "
                        "the host restarts after step %" PRId64 " at %.12g s",
                        directory, mark->step, mark->time, step, time);
    if (!itr_store_same_fields(&file->head.fields, archive->setup.fields))
        return itr_fail(err, "%s: the store has other columns than the host now gives", directory);
    *last = (itr_moment){file->head.first_snapshot + s, mark->step, mark->time};
    return ITR_OK;
}

itr_status itr_archive_begin(itr_archive *archive, int64_t first_snapshot, itr_error *err)
{
    itr_commit_finish(&archive->commit, &(itr_error){0});
    archive->head.first_snapshot = first_snapshot;
    g_autoptr(GArray) folders = find_folders(archive);
    itr_status status = ITR_OK;
    for (guint i = 0; i < folders->len && status == ITR_OK; i++)
        if (itr_store_tends(folders, i))
            status = itr_store_cut(g_array_index(folders, itr_store_folder, i).path, first_snapshot,
                                   err);
    ITR_TRY(itr_team_agree(archive->setup.team, status, err));
    return itr_team_agree(
        archive->setup.team,
        archive->group.rank == 0 ? itr_directory_make(archive->folder, err) : ITR_OK, err);
}

void itr_archive_put(itr_archive *archive, const itr_block *block)
{
    itr_scatter_put(archive->scatter, block);
}

/* Make room for so many frames of the block's tracers. */
static itr_status reserve_frames(itr_archive *archive, size_t frames, itr_error *err)
{
    const size_t bytes = frames * itr_scatter_block(archive->scatter)->stride * sizeof(float);
    for (int c = 0; c < archive->columns.count; c++)
        if (archive->columns.column[c].kind == ITR_FRAME_COLUMN &&
            !itr_region_try_reserve(&archive->frames[c], bytes))
            return itr_fail(err, ITR_OUT_OF_MEMORY);
    return ITR_OK;
}

static itr_status keep_frame(itr_archive *archive, itr_error *err)
{
    const itr_block *block = itr_scatter_block(archive->scatter);
    const size_t frame = archive->frame_count;
    ITR_TRY(reserve_frames(archive, frame + 1, err));
    for (int c = 0; c < archive->columns.count; c++)
        if (archive->columns.column[c].kind == ITR_FRAME_COLUMN)
            memcpy((float *)archive->frames[c].bytes + frame * block->stride,
                   itr_column_get(&archive->columns.column[c], block),
                   block->stride * sizeof(float));
    archive->frame_stride[archive->frame_count++] = block->stride;
    return ITR_OK;
}

static void note_round(itr_archive *archive, const itr_round *round, int64_t first_step)
{
    const itr_block *block = itr_scatter_block(archive->scatter);
    for (int s = 0; s < round->snapshots; s++) {
        const float *row =
            block->history[ITR_TEMPERATURE] + (size_t)archive->head.snapshots * block->stride;
        int64_t present = 0;
#pragma omp simd reduction(+ : present)
        for (size_t i = 0; i < block->tracers; i++)
            present += !isnan(row[i]);
        archive->marks[archive->head.snapshots++] = (itr_store_mark){
            round->time[s], first_step + s, present, round->frame && s == round->snapshots - 1};
    }
}

/* A block ends at a frame if one comes in time, so that a store that breaks off ends with one. */
static bool is_full(const itr_archive *archive, bool frame)
{
    int64_t length = itr_settings_integer(archive->setup.settings, "store.block_snapshots");
    if (length > 0)
        return archive->head.snapshots >= length;
    size_t bytes =
        itr_scatter_block(archive->scatter)->tracers * itr_sample_bytes(archive->setup.fields);
    length = CLAMP((int64_t)(BLOCK_BYTES / MAX(bytes, 1)), SHORTEST_BLOCK, LONGEST_BLOCK);
    return archive->head.snapshots >= (frame ? length : 2 * length);
}

/* Lay a column's frames out like its snapshots. Tracers are absent from those before they came. */
static const char *widen_frames(const itr_archive *archive, int c, size_t stride)
{
    float *rows = archive->frames[c].bytes;
    for (size_t f = archive->frame_count; f-- > 0;) {
        const size_t old = archive->frame_stride[f];
        memmove(rows + f * stride, rows + f * old, old * sizeof *rows);
        memset(rows + f * stride + old, NAN_BYTE, (stride - old) * sizeof *rows);
    }
    return (const char *)rows;
}

static itr_status write_block(itr_archive *archive, itr_error *err)
{
    const int64_t snapshots = archive->head.snapshots;
    int64_t tracers[ITR_STORE_MOST_SNAPSHOTS];
    for (int64_t s = 0; s < snapshots; s++)
        tracers[s] = archive->marks[s].tracers;
    ITR_TRY(
        itr_team_agree(archive->group, reserve_frames(archive, archive->frame_count, err), err));
    itr_team_reduce(archive->group, tracers, (int)snapshots, MPI_INT64_T, MPI_SUM);
    for (int64_t s = 0; s < snapshots; s++)
        archive->marks[s].tracers = tracers[s];

    itr_store_content content = {archive->head, archive->marks,
                                 *itr_scatter_block(archive->scatter)};
    for (int c = 0; c < archive->columns.count; c++)
        if (archive->columns.column[c].kind == ITR_FRAME_COLUMN)
            itr_column_set(&archive->columns.column[c], &content.block,
                           widen_frames(archive, c, content.block.stride));
    g_autofree char *path = itr_store_block_path(archive->folder, archive->head.first_snapshot);
    ITR_TRY(itr_store_write(path, &content, archive->group, archive->pool, err));
    if (archive->group.rank == 0)
        archive->commit = itr_commit_start(path);
    return ITR_OK;
}

static itr_status await_commit(itr_archive *archive, itr_error *err)
{
    return itr_team_agree(archive->setup.team, itr_commit_finish(&archive->commit, err), err);
}

/* A block is written only once the one before is safe, so that a store has no gap. */
static itr_status end_block(itr_archive *archive, itr_error *err)
{
    if (archive->head.snapshots == 0)
        return ITR_OK;
    ITR_TRY(await_commit(archive, err));
    ITR_TRY(itr_team_agree(archive->setup.team, write_block(archive, err), err));
    archive->head.first_snapshot += archive->head.snapshots;
    archive->head.snapshots = 0;
    archive->frame_count = 0;
    itr_timing_remember_tags(archive->timing, itr_scatter_block(archive->scatter));
    itr_scatter_forget(archive->scatter);
    return ITR_OK;
}

itr_status itr_archive_add(itr_archive *archive, itr_round round, int64_t first_step,
                           itr_status status, itr_error *err)
{
    round.starts_block = archive->head.snapshots == 0;
    itr_scatter_flush(archive->scatter);
    status = itr_exchange_start(archive->exchange, status, err);
    itr_exchange_finish(archive->exchange);
    if (status == ITR_OK) {
        itr_scatter_take(archive->scatter);
        status = itr_scatter_place(archive->scatter, &round, err);
    }
    if (status == ITR_OK && round.frame)
        status = keep_frame(archive, err);
    if (status == ITR_OK && round.timed)
        itr_timing_take(archive->timing, itr_scatter_block(archive->scatter));
    if (status == ITR_OK)
        note_round(archive, &round, first_step);
    int any[] = {status != ITR_OK, is_full(archive, round.frame)};
    itr_team_reduce(archive->setup.team, any, 2, MPI_INT, MPI_MAX);
    if (any[0])
        return itr_team_agree(archive->setup.team, status, err);
    return any[1] ? end_block(archive, err) : ITR_OK;
}

itr_status itr_archive_flush(itr_archive *archive, itr_error *err)
{
    ITR_TRY(end_block(archive, err));
    return await_commit(archive, err);
}

itr_status itr_archive_end(itr_archive *archive, itr_error *err)
{
    ITR_TRY(itr_archive_flush(archive, err));
    itr_status status = ITR_OK;
    if (archive->group.rank == 0 && archive->head.first_snapshot > 0)
        status = itr_store_mark_end(archive->folder, archive->head.first_snapshot, err);
    return itr_team_agree(archive->setup.team, status, err);
}
