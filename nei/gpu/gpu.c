#include "nei/gpu/gpu.h"

#include "nei/gpu/batches.h"
#include "nei/gpu/share.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { TILE = ITR_TILE_TRACERS };

typedef struct {
    _Alignas(64) itr_batches batches;
    double solving_s;
    int64_t gpu_samples, cpu_samples;
} worker;

struct itr_gpu {
    itr_fast *host;
    itr_device *device;
    size_t record_bytes;
    uint64_t constants; /* on the device, with the table behind them */
    int threads;
    worker *workers;

    /* The placement: the device has records for `room` tiles, and `share` tells whose they are. */
    uint64_t records;
    size_t room, most_room;
    int share;
    bool placed;
    uint16_t *resident; /* [tile]: bit i is set if tracer i's record is its true state */
    size_t tiles;

    char *states;
    size_t stride;
    int snapshots;

    bool splitting, timed;
    itr_split split;
    double opened_at, busy_s, block_s;
};

/* The device has only the whole layout. It follows the constants, and its rates follow it. */
static itr_status upload_constants(itr_gpu *gpu, itr_gpu_constants *constants,
                                   const itr_layouts *layouts, itr_error *err)
{
    itr_layout *own = itr_whole_layout(layouts);
    size_t nodes = 2 * (size_t)layouts->table.nodes;
    for (size_t node = 0; node < nodes; node += ITR_NODES_PER_SLOPE)
        itr_layout_arrange(layouts, own, (int)node);
    size_t rate_bytes = sizeof(float) * (nodes + nodes / ITR_NODES_PER_SLOPE) * own->node_floats;
    ITR_TRY(itr_device_allocate(gpu->device, sizeof *constants + rate_bytes, &gpu->constants, err));
    if (!gpu->constants)
        return itr_fail(err, "%s has no memory for the rate table", itr_device_name(gpu->device));

    uint64_t start = gpu->constants, rates = start + sizeof *constants;
    constants->layout = *own;
    constants->layout.coefficients = (float *)rates;
    constants->layout.slopes = (float *)rates + nodes * own->node_floats;
    constants->layouts.band[0][ITR_BAND_EDGES - 1] =
        (itr_layout *)(start + offsetof(itr_gpu_constants, layout));
    constants->fast.layouts = (itr_layouts *)(start + offsetof(itr_gpu_constants, layouts));
    constants->fast.problem = (itr_problem *)(start + offsetof(itr_gpu_constants, problem));
    constants->problem.ion_table =
        (itr_ion_table *)(start + offsetof(itr_gpu_constants, ion_table));
    itr_device *device = gpu->device;
    const itr_queue *queue = gpu->workers->batches.queues;
    ITR_TRY(itr_queue_upload(device, queue, start, constants, sizeof *constants, err));
    ITR_TRY(itr_queue_upload(device, queue, rates, own->coefficients, rate_bytes, err));

    /* An empty launch shows that the kernels run, and has the driver reserve their stacks. */
    for (int kernel = 0; kernel < ITR_KERNELS; kernel++)
        ITR_TRY(itr_queue_launch(device, queue, kernel, start, 0, 0, err));
    return itr_queue_wait(device, queue, err);
}

static itr_status set_up_method(itr_gpu *gpu, itr_error *err)
{
    const itr_problem *problem = gpu->host->problem;
    gpu->record_bytes = (gpu->host->state_bytes + sizeof(itr_gpu_extras) + 7) / 8 * 8;

    itr_gpu_constants constants = {.fast = *gpu->host,
                                   .problem = *problem,
                                   .ion_table = *problem->ion_table,
                                   .record_bytes = gpu->record_bytes};
    constants.fast.kernel = NULL;
    constants.fast.queues = NULL;
    constants.problem.options = NULL;
    constants.problem.common_gas = NULL; /* every record has its gas */
    constants.problem.reference = NULL;
    itr_layouts *layouts;
    itr_status status = itr_layouts_create(problem->options->rates, problem->elements,
                                           ITR_GROUP_THREADS, gpu->host->tolerance, &layouts, err);
    if (status == ITR_OK)
        status = upload_constants(gpu, &constants, layouts, err);
    itr_layouts_free(layouts);
    return status;
}

itr_status itr_gpu_create(itr_fast *host, itr_gpu **out, itr_error *err)
{
    const itr_solver_options *options = host->problem->options;
    itr_gpu *gpu = *out = calloc(1, sizeof *gpu);
    if (!gpu ||
        !(gpu->workers = aligned_alloc(_Alignof(worker), options->threads * sizeof(worker))))
        return itr_fail(err, "no memory for a solver");
    gpu->host = host;
    gpu->splitting = options->placement.device == ITR_ON_BOTH;
    gpu->split = gpu->splitting ? itr_split_start() : (itr_split){.wanted = ITR_ALL_TILES};
    ITR_TRY(itr_device_open(options->placement, &gpu->device, err));
    while (gpu->threads < options->threads) {
        worker *each = &gpu->workers[gpu->threads++];
        *each = (worker){0};
        ITR_TRY(itr_batches_open(gpu->device, options->threads, &each->batches, err));
    }
    ITR_TRY(set_up_method(gpu, err));
    for (int thread = 0; thread < gpu->threads; thread++)
        gpu->workers[thread].batches.constants = gpu->constants;
    size_t bytes;
    ITR_TRY(itr_device_room(gpu->device, &bytes, err));
    gpu->most_room = (bytes - bytes / 10) / (TILE * gpu->record_bytes);
    return ITR_OK;
}

void itr_gpu_free(itr_gpu *gpu)
{
    if (!gpu)
        return;
    for (int thread = 0; thread < gpu->threads; thread++)
        itr_batches_close(&gpu->workers[thread].batches);
    itr_device_free(gpu->device, gpu->records);
    itr_device_free(gpu->device, gpu->constants);
    itr_device_close(gpu->device);
    free(gpu->workers);
    free(gpu->resident);
    free(gpu);
}

/* Wait for the last block. *move tells whether its timing calls for another share. */
static itr_status drain(itr_gpu *gpu, bool *move, itr_error *err)
{
    itr_timing block = {.cores = gpu->block_s};
    for (worker *each = gpu->workers; each < gpu->workers + gpu->threads; each++) {
        ITR_TRY(itr_batches_wait(&each->batches, err));
        block.cores -= each->batches.waited_s / gpu->threads;
        block.solving += each->solving_s / gpu->threads;
        each->batches.waited_s = each->solving_s = 0;
    }
    block.gpu = itr_device_busy_s(gpu->device) - gpu->busy_s;
    *move = gpu->splitting && gpu->timed && itr_split_review(&gpu->split, gpu->share, block);
    gpu->timed = false;
    return ITR_OK;
}

static uint64_t records_of(const itr_gpu *gpu, size_t tile)
{
    return gpu->records + itr_share_before(gpu->share, tile) * TILE * gpu->record_bytes;
}

/* The tiles' records fit in a batch. */
static itr_status recall_tiles(itr_gpu *gpu, const itr_queue *queue, size_t first, size_t end,
                               bool last, itr_error *err)
{
    uint64_t start = records_of(gpu, first), bytes = records_of(gpu, end) - start;
    if (bytes == 0)
        return ITR_OK;
    if (last)
        ITR_TRY(itr_queue_launch(gpu->device, queue, ITR_FINISH_KERNEL, gpu->constants, start,
                                 (int)(bytes / (TILE * gpu->record_bytes)), err));
    ITR_TRY(itr_queue_download(gpu->device, queue, start, bytes, err));
    ITR_TRY(itr_queue_wait(gpu->device, queue, err));
    for (size_t tile = first; tile < end; tile++) {
        for (uint32_t left = gpu->resident[tile]; left; left &= left - 1) {
            int i = __builtin_ctz(left);
            char *record = queue->host + (records_of(gpu, tile) - start) + i * gpu->record_bytes;
            if (itr_gpu_extras_of(record, gpu->record_bytes)->abandoned)
                return itr_fail(err,
                                "a tracer's history needs the reference solver, which does not "
                                "run on a GPU; resume with --device cpu");
            memcpy(gpu->states + (tile * TILE + i) * gpu->stride, record, gpu->host->state_bytes);
        }
        gpu->resident[tile] = 0;
    }
    return ITR_OK;
}

itr_status itr_gpu_recall(itr_gpu *gpu, bool last, itr_error *err)
{
    if (!gpu->placed)
        return ITR_OK;
    bool move;
    ITR_TRY(drain(gpu, &move, err));
    gpu->placed = false;
    size_t turn = gpu->workers->batches.bytes / (TILE * gpu->record_bytes);
    itr_status status = ITR_OK;
#pragma omp parallel for schedule(dynamic) num_threads(gpu->threads) if (gpu->tiles > turn)
    for (size_t first = 0; first < gpu->tiles; first += turn) {
        itr_error cause;
        size_t end = first + turn < gpu->tiles ? first + turn : gpu->tiles;
        const itr_queue *queue = gpu->workers[omp_get_thread_num()].batches.queues;
        if (recall_tiles(gpu, queue, first, end, last, &cause) != ITR_OK) {
#pragma omp critical
            {
                *err = cause;
                status = ITR_FAILED;
            }
        }
    }
    return status;
}

/* Choose the share for so many tiles. Other processes may have taken memory since the start. */
static itr_status place(itr_gpu *gpu, size_t tiles, itr_error *err)
{
    for (;;) {
        gpu->share = itr_share_within(gpu->split.wanted, tiles, gpu->most_room);
        size_t room = itr_share_before(gpu->share, tiles);
        if (room <= gpu->room)
            break;
        itr_device_free(gpu->device, gpu->records);
        gpu->records = gpu->room = 0;
        ITR_TRY(
            itr_device_allocate(gpu->device, room * TILE * gpu->record_bytes, &gpu->records, err));
        if (gpu->records)
            gpu->room = room;
        else
            gpu->most_room = room / 2;
    }
    gpu->placed = true;
    return ITR_OK;
}

itr_status itr_gpu_open_block(itr_gpu *gpu, char *states, size_t stride, size_t tracers,
                              int snapshots, itr_error *err)
{
    if (snapshots > ITR_MAX_BLOCK_SNAPSHOTS)
        return itr_fail(err, "a GPU takes blocks of at most %d snapshots, not %d",
                        ITR_MAX_BLOCK_SNAPSHOTS, snapshots);
    gpu->states = states;
    gpu->stride = stride;
    gpu->snapshots = snapshots;
    size_t tiles = (tracers + TILE - 1) / TILE;
    bool move, outgrown = gpu->placed && itr_share_before(gpu->share, tiles) > gpu->room;
    ITR_TRY(drain(gpu, &move, err));
    if (move || outgrown)
        ITR_TRY(itr_gpu_recall(gpu, false, err));
    if (!gpu->placed)
        ITR_TRY(place(gpu, outgrown ? tiles + tiles / 4 : tiles, err));
    if (tiles > gpu->tiles) {
        uint16_t *resident = realloc(gpu->resident, tiles * sizeof *resident);
        if (!resident)
            return itr_fail(err, "no memory to keep track of %zu tracers", tracers);
        memset(resident + gpu->tiles, 0, (tiles - gpu->tiles) * sizeof *resident);
        gpu->resident = resident;
    }
    gpu->tiles = tiles;
    gpu->busy_s = itr_device_busy_s(gpu->device);
    gpu->opened_at = omp_get_wtime();
    return ITR_OK;
}

static size_t slot_of(const itr_gpu *gpu, const void *state)
{
    return ((const char *)state - gpu->states) / gpu->stride;
}

void itr_gpu_replace(itr_gpu *gpu, const void *state)
{
    size_t slot = slot_of(gpu, state);
    gpu->resident[slot / TILE] &= ~(1U << slot % TILE);
}

/* A new job brings the records that the device lacks. Those past the last tracer are zeros, like
 * those of tracers that have not started, so that every record can be finished. */
static itr_status begin_job(itr_gpu *gpu, itr_batches *batches, size_t index, const itr_tile *tile,
                            itr_error *err)
{
    size_t tiles = gpu->snapshots / ITR_TILE_ROWS + 2;
    size_t usual_bytes = tiles * itr_gpu_tile_bytes(gpu->host->problem, ITR_TILE_ROWS);
    ITR_TRY(itr_batches_begin(batches, TILE * gpu->record_bytes + usual_bytes, err));
    itr_gpu_job *job = itr_batches_job(batches);
    *job = (itr_gpu_job){.records = records_of(gpu, index),
                         .arrivals_at = batches->filled,
                         .arrivals = (uint16_t)~gpu->resident[index],
                         .tracers = tile->tracers};
    for (uint32_t left = job->arrivals; left; left &= left - 1) {
        int i = __builtin_ctz(left);
        char *record = memset(itr_batches_append(batches, gpu->record_bytes), 0, gpu->record_bytes);
        if (i < tile->tracers) {
            memcpy(record, tile->state[i], gpu->host->state_bytes);
            itr_gpu_extras_of(record, gpu->record_bytes)->gas = *tile->gas[i];
        }
    }
    gpu->resident[index] = (1U << tile->tracers) - 1;
    job->tiles_at = batches->filled;
    return ITR_OK;
}

static void extend_job(const itr_problem *problem, itr_batches *batches, const itr_tile *tile)
{
    itr_gpu_tile *sent = itr_batches_append(batches, itr_gpu_tile_bytes(problem, tile->rows));
    *sent = (itr_gpu_tile){.rows = tile->rows};
    memcpy(sent->ionizes, tile->ionizes, sizeof sent->ionizes);
    memcpy(sent->first_shock, tile->first_shock, sizeof sent->first_shock);
    const void *arrays[] = {tile->exposure, tile->temperature, tile->log_density, tile->log_rest,
                            tile->lag};
    size_t bytes = tile->rows * sizeof *tile->exposure;
    for (int a = 0; a < (problem->coulomb ? 5 : 2); a++)
        memcpy((char *)(sent + 1) + a * bytes, arrays[a], bytes);
    itr_batches_job(batches)->tiles++;
}

static itr_status solve_on_cores(itr_gpu *gpu, int thread, const itr_tile *tile, itr_error *err)
{
    worker *self = &gpu->workers[thread];
    double started = omp_get_wtime();
    ITR_TRY(itr_fast_backend.advance(gpu->host, thread, tile, err));
    ITR_TRY(itr_fast_backend.flush(gpu->host, thread, err));
    self->solving_s += omp_get_wtime() - started;
    self->cpu_samples += tile->tracers * tile->rows;
    return ITR_OK;
}

itr_status itr_gpu_advance(itr_gpu *gpu, int thread, const itr_tile *tile, itr_error *err)
{
    const itr_problem *problem = gpu->host->problem;
    worker *self = &gpu->workers[thread];
    itr_batches *batches = &self->batches;
    size_t index = slot_of(gpu, tile->state[0]) / TILE;
    if (!itr_share_has(gpu->share, index))
        return solve_on_cores(gpu, thread, tile, err);
    const itr_gpu_job *job = itr_batches_job(batches);
    bool continues = job && job->records == records_of(gpu, index);

    /* A sample may give many rows. A job that outgrows its batch must end before it goes on. */
    if (continues && batches->filled + itr_gpu_tile_bytes(problem, tile->rows) > batches->bytes) {
        ITR_TRY(itr_batches_send(batches, err));
        ITR_TRY(itr_batches_wait(batches, err));
        continues = false;
    }
    if (!continues)
        ITR_TRY(begin_job(gpu, batches, index, tile, err));
    extend_job(problem, batches, tile);
    self->gpu_samples += tile->tracers * tile->rows;
    return ITR_OK;
}

itr_status itr_gpu_close_block(itr_gpu *gpu, itr_error *err)
{
    for (int thread = 0; thread < gpu->threads; thread++)
        ITR_TRY(itr_batches_send(&gpu->workers[thread].batches, err));
    gpu->block_s = omp_get_wtime() - gpu->opened_at;
    gpu->timed = true;
    return ITR_OK;
}

itr_solver_work itr_gpu_work(const itr_gpu *gpu)
{
    itr_solver_work work = {.gpu_name = itr_device_name(gpu->device)};
    for (int thread = 0; thread < gpu->threads; thread++) {
        work.gpu_samples += gpu->workers[thread].gpu_samples;
        work.cpu_samples += gpu->workers[thread].cpu_samples;
    }
    return work;
}
