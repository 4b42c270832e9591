/** From the file of paths to blocks, a snapshot at a time. */
#include "io/dumps.h"
#include "io/mesh/run.h"

#include <math.h>

typedef struct {
    const itr_input *input;
    const itr_mesh_run *run;
    int64_t snapshot;
    itr_rows rows;
    int64_t tag[ITR_FILTER_ROWS];
    double mass[ITR_FILTER_ROWS];
    float field[ITR_PATH_FIELDS][ITR_FILTER_ROWS];
    itr_species_room species;
    float shares[]; /* [component][ITR_FILTER_ROWS] */
} delivery;

static itr_status fetch(delivery *job, int field, const float **values, itr_error *err)
{
    *values = job->field[field];
    return itr_path_file_get(job->run->paths, job->snapshot, field, job->rows, job->field[field],
                             err);
}

static itr_status fill(delivery *job, bool frame, itr_block *block, itr_error *err)
{
    const itr_input *input = job->input;
    const itr_fields *fields = &input->info.fields;
    const float **history = block->history;
    ITR_TRY(fetch(job, ITR_PATH_FIELD(gas.temperature), &history[ITR_TEMPERATURE], err));
    ITR_TRY(fetch(job, ITR_PATH_FIELD(gas.density), &history[ITR_DENSITY], err));
    if (fields->history[ITR_ELECTRON_TEMPERATURE])
        ITR_TRY(fetch(job, ITR_PATH_FIELD(gas.electron_temperature),
                      &history[ITR_ELECTRON_TEMPERATURE], err));
    ITR_TRY(fetch(job, ITR_PATH_SHOCK_SHARE, &block->shock_share, err));
    for (size_t i = 0; job->snapshot == 0 && i < block->tracers; i++) /* no interval ends there */
        job->field[ITR_PATH_SHOCK_SHARE][i] = NAN;
    for (size_t i = 0; i < block->tracers; i++)
        job->tag[i] = job->rows.first + (int64_t)i + 1;
    /* A tracer that has started is in all later dumps. */
    const bool births =
        job->snapshot == 0 || input->rows[job->snapshot] > input->rows[job->snapshot - 1];
    for (int axis = 0; axis < fields->position_axes && (frame || births); axis++) {
        const float *position;
        ITR_TRY(fetch(job, ITR_PATH_FIELD(position) + axis, &position, err));
        block->origin[axis] = births ? position : NULL;
        block->position[axis] = frame ? position : NULL;
        if (frame)
            ITR_TRY(fetch(job, ITR_PATH_FIELD(gas.velocity) + axis, &block->velocity[axis], err));
    }
    if (!births)
        return ITR_OK;
    ITR_TRY(itr_path_file_get_births(job->run->paths, job->rows, job->mass, job->shares,
                                     ITR_FILTER_ROWS, err));
    block->mass = fields->mass ? job->mass : NULL;
    itr_mesh_species_mix(&job->run->species, fields, job->shares, &job->species, block);
    return ITR_OK;
}

itr_status itr_mesh_deliver(itr_input *input, int64_t first, int count, bool frame,
                            itr_block_sink sink, void *context, itr_error *err)
{
    const itr_mesh_run *run = itr_mesh_run_of(input);
    g_assert(run->paths);
    g_autofree delivery *job =
        g_malloc(sizeof *job + run->species.components->len * sizeof(float[ITR_FILTER_ROWS]));
    job->input = input;
    job->run = run;
    const itr_columns columns = itr_columns_of(&input->info.fields);
    const itr_rows own = itr_even_rows(input->team, run->tracers);
    for (job->snapshot = first; job->snapshot < first + count; job->snapshot++)
        for (size_t done = 0; done < own.count; done += ITR_FILTER_ROWS) {
            job->rows =
                (itr_rows){own.first + (int64_t)done, MIN(own.count - done, ITR_FILTER_ROWS)};
            itr_block block = {.tracers = job->rows.count,
                               .snapshots = 1,
                               .first_snapshot = job->snapshot,
                               .stride = ITR_FILTER_ROWS,
                               .time = input->time + job->snapshot,
                               .tag = job->tag};
            ITR_TRY(fill(job, frame && job->snapshot == first + count - 1, &block, err));
            ITR_TRY(itr_deliver_present(&block, &columns, sink, context, err));
        }
    return ITR_OK;
}
