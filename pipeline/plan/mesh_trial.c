#include "pipeline/plan/mesh_trial.h"

#include "core/settings.h"
#include "core/stop.h"
#include "io/mesh/run.h"
#include "mapper/tracing/leaf_tree.h"
#include "mapper/tracing/seeds.h"
#include "mapper/tracing/tracing.h"

enum {
    MOST_DUMPS = 64,
    SEEDED_CELLS = 64 * ITR_MESH_READ_CELLS,
    OPEN_DUMPS = 3,
    PARENTS_PERCENT = 25 /* more cells that pages bring: parents, and other ranks' */
};
#define TRIED_TRACERS "4096"

static void thin_dumps(itr_input *input, itr_mesh_run *run)
{
    const int64_t last = input->info.snapshots - 1;
    if (last < MOST_DUMPS)
        return;
    for (int64_t kept = 1; kept < MOST_DUMPS; kept++) {
        const int64_t dump = kept * last / (MOST_DUMPS - 1);
        char *path = run->dumps->pdata[dump];
        run->dumps->pdata[dump] = run->dumps->pdata[kept];
        run->dumps->pdata[kept] = path;
        input->time[kept] = input->time[dump];
    }
    g_ptr_array_set_size(run->dumps, MOST_DUMPS);
    itr_input_allot(input, MOST_DUMPS);
}

itr_status itr_mesh_trial(itr_input *input, itr_settings *settings, itr_excerpt *excerpt,
                          itr_tracing_work *work, itr_error *err)
{
    itr_mesh_run *run = itr_mesh_run_of(input);
    if (!run)
        return ITR_OK;
    const int64_t dumps = input->info.snapshots, most_tracers = input->rows[0];
    thin_dumps(input, run);
    /* A few stretches of cells may all miss a region, so the plan is for the whole mesh. */
    input->skipped_tiles = (int)(run->cells / SEEDED_CELLS);
    ITR_TRY(itr_settings_set(settings, "trace.where", "", NULL, err));
    ITR_TRY(itr_settings_set(settings, "trace.tracers", TRIED_TRACERS, NULL, err));
    g_autoptr(itr_tracing) tracing = NULL;
    ITR_TRY(itr_tracing_begin(input, NULL, &tracing, err));
    const double started = itr_clock_s();
    while (itr_tracing_reached(tracing) > 0)
        ITR_TRY(itr_tracing_step(tracing, err));
    const double spent_s = itr_clock_s() - started;
    ITR_TRY(itr_tracing_end(tracing, err));

    const int64_t tracers = input->info.fields.mass ? most_tracers : run->tracers;
    excerpt->more_snapshots = (double)dumps / (double)input->info.snapshots;
    excerpt->more_tracers = (double)tracers / (double)run->tracers;
    const itr_tracing_cost cost = itr_tracing_cost_of(tracing);
    const double cells = (double)run->cells * (1 + PARENTS_PERCENT / 100.0);
    const int64_t tried_copies = itr_tracing_copies(run->tracers),
                  copies = itr_tracing_copies(tracers);
    /* One set of copies takes every second step. */
    const double moves = ((double)tracers + 1.5 * (double)copies) /
                         ((double)run->tracers + 1.5 * (double)tried_copies);
    const itr_path_file_shape shape = {0, dumps, tracers + 2 * copies,
                                       (int)run->species.components->len, &input->info.fields};
    *work = (itr_tracing_work){
        .opening_s = cost.opening_s * excerpt->more_snapshots,
        .moving_s =
            MAX(spent_s - cost.opening_s - cost.reading_s, 0) * excerpt->more_snapshots * moves +
            cost.reading_s / cost.cells * cells * (double)dumps,
        .memory_bytes = OPEN_DUMPS * cells * sizeof(itr_gas) +
                        (double)tracers * (sizeof(itr_mesh_seed) + sizeof(itr_path_point)),
        .rank_bytes =
            OPEN_DUMPS * (double)run->blocks * (sizeof(itr_mesh_leaf) + sizeof(itr_leaf_node)),
        .disk_bytes = itr_path_file_bytes(&shape)};
    return ITR_OK;
}
