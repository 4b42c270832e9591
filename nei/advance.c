/* From a block's samples to the tiles that a back end takes: first states, exposures and shocks. */
#include "cpu.h"
#include "nei/bounds.h"
#include "nei/shocks.h"
#include "nei/solver_private.h"

#include <math.h>
#include <string.h>

static const double HOT_START_TEMPERATURE = 1e4; /* K */
static const float JUMP_RATIO = 3;

/* A first shock takes the gas above this temperature, to JUMP_RATIO times its lowest so far, and to
 * twice what compression alone would give. */
static const float SHOCKED_TEMPERATURE = 1e5f; /* K */

static itr_shock_watch *watch_of(const itr_solver *solver, last_sample *state)
{
    return (itr_shock_watch *)((char *)state + solver->watch_offset);
}

/* The density whose entropy tells of shocks. */
static const float *gas_density(const itr_block *block)
{
    return block->history[block->history[ITR_DENSITY] ? ITR_DENSITY : ITR_ELECTRON_DENSITY];
}

static itr_status take_own_gas(const itr_solver *solver, const itr_block *block, size_t tracer,
                               itr_gas *gas, itr_error *err)
{
    double mass_fraction[ITR_MAX_Z + 1] = {0}, sum = 0, least = 0;
    ITR_FOR_ELEMENTS (z, solver->options.fields.mass_fractions) {
        mass_fraction[z] = block->mass_fraction[z][tracer];
        sum += mass_fraction[z];
        least = fmin(least, mass_fraction[z]);
        mass_fraction[z] = fmax(mass_fraction[z], 0); /* interpolation undershoots */
    }
    if (!(fabs(sum - 1) <= 0.01 && least >= -0.01))
        return itr_fail(err,
                        "tag %lld: its mass fractions sum to %g and the least is %g; they must "
                        "sum to 1 and not be negative",
                        (long long)block->tag[tracer], sum, least);
    *gas =
        itr_gas_of(mass_fraction, solver->problem.self_consistent ? solver->problem.elements : 0);
    return ITR_OK;
}

/* Start a tracer at its first sample in the block, if it has one. */
static itr_status start(const itr_solver *solver, const itr_block *block, size_t tracer,
                        last_sample *state, itr_error *err)
{
    int snapshot = 0;
    size_t at = tracer;
    for (; isnan(block->history[ITR_TEMPERATURE][at]); at += block->stride)
        if (++snapshot == block->snapshots)
            return ITR_OK;
    if (!solver->problem.common_gas)
        ITR_TRY(take_own_gas(solver, block, tracer, (itr_gas *)(state + 1), err));

    float temperature = block->history[solver->temperature][at];
    itr_ionization ions;
    itr_start chosen = {.fraction = ions.fraction};
    const itr_solver_options *options = &solver->options;
    if (options->choose_start)
        ITR_TRY(options->choose_start(options->start_context, block, tracer, &chosen, err));
    itr_element_set settled = solver->problem.elements & ~chosen.given;
    bool hot = settled && chosen.temperature == 0 && temperature > options->max_initial_temperature;
    *state = (last_sample){.time = itr_block_time(block, snapshot, tracer),
                           .shock_time = NAN,
                           .temperature = temperature,
                           .lowest_temperature = INFINITY,
                           .started = true,
                           .started_hot = hot};
    if (chosen.temperature == 0)
        chosen.temperature = hot ? HOT_START_TEMPERATURE : temperature;
    double log_t = log10(chosen.temperature);
    ITR_FOR_ELEMENTS (z, settled)
        itr_rates_equilibrium(options->rates, z, log_t, ions.fraction[z]);
    temperature = within(temperature, solver->coldest, solver->hottest);
    if (solver->problem.coulomb) { /* a hot start is a strong shock that takes no time */
        temperature = hot ? HOT_START_TEMPERATURE : temperature;
        *watch_of(solver, state) =
            itr_shock_watch_from(temperature, gas_density(block)[at] / (hot ? 4 : 1));
    }
    solver->backend->start(solver->method, (char *)state + solver->method_offset, temperature,
                           &ions);
    if (HAS_GPU(solver))
        itr_gpu_replace(solver->gpu, (char *)state + solver->method_offset);
    return ITR_OK;
}

/* The last samples of a tile's tracers, laid out for vector instructions. */
typedef struct {
    double time[ITR_TILE_TRACERS];
    float temperature[ITR_TILE_TRACERS], density[ITR_TILE_TRACERS];
    float peak_temperature[ITR_TILE_TRACERS], exposure_in_jumps[ITR_TILE_TRACERS];
    float lowest_temperature[ITR_TILE_TRACERS], density_then[ITR_TILE_TRACERS];
    float electrons_per_gram[ITR_TILE_TRACERS];
    uint32_t samples_outside[ITR_TILE_TRACERS];
} last_samples;

/* One snapshot of a tile's tracers. `presence` is NaN for those that are absent. */
typedef struct {
    float presence[ITR_TILE_TRACERS], temperature[ITR_TILE_TRACERS], density[ITR_TILE_TRACERS];
    double time[ITR_TILE_TRACERS]; /* if tracers have their own */
} snapshot_row;

static inline __attribute__((always_inline)) void gather_row(const itr_solver *solver,
                                                             const itr_block *block, int snapshot,
                                                             size_t first, size_t count,
                                                             snapshot_row *row)
{
    size_t at = (size_t)snapshot * block->stride + first;
    memcpy(row->presence, block->history[ITR_TEMPERATURE] + at, count * sizeof(float));
    memcpy(row->temperature, block->history[solver->temperature] + at, count * sizeof(float));
    memcpy(row->density, block->history[solver->density] + at, count * sizeof(float));
    if (block->tracer_time)
        memcpy(row->time, block->tracer_time + at, count * sizeof(double));

    /* Rows are too far apart for the processor to see that the next tile is coming. */
    __builtin_prefetch(block->history[solver->temperature] + at + count, 0, 2);
    __builtin_prefetch(block->history[solver->density] + at + count, 0, 2);
}

/* Whether tracer i's sample shows its first shock. The temperature is NaN if it is absent. */
static inline int finds_shock(const last_samples *last, last_samples *next, int i,
                              float temperature, float density)
{
    float lowest = last->lowest_temperature[i], density_then = last->density_then[i];
    float heating = temperature / lowest, compression = density / density_then;
    int shocked =
        (temperature > SHOCKED_TEMPERATURE) & (heating > JUMP_RATIO) &
        ((heating * heating * heating > 8 * compression * compression) | (density_then == 0));
    next->density_then[i] = temperature <= lowest ? density : density_then;
    lowest = temperature < lowest ? temperature : lowest;
    next->lowest_temperature[i] = shocked ? NAN : lowest;
    return shocked;
}

/* Snapshots go back and forth between two copies of the last samples. Updating one in place makes
 * masked stores, which the next snapshot would have to wait for. */
ITR_FOR_EACH_CPU static void fill_tile(const itr_solver *solver, const itr_block *block,
                                       size_t first_tracer, int first_snapshot,
                                       last_samples *restrict kept, itr_tile *restrict tile)
{
    float coldest = solver->coldest, hottest = solver->hottest;
    snapshot_row row = {0};
    last_samples turns[2] = {*kept, *kept};
    memset(tile->first_shock, -1, sizeof tile->first_shock);
    for (int s = 0; s < tile->snapshots; s++) {
        if (tile->tracers == ITR_TILE_TRACERS) /* a constant count makes copies single moves */
            gather_row(solver, block, first_snapshot + s, first_tracer, ITR_TILE_TRACERS, &row);
        else
            gather_row(solver, block, first_snapshot + s, first_tracer, tile->tracers, &row);
        const last_samples *last = &turns[s % 2];
        last_samples *next = &turns[1 - s % 2];
        double common_time = block->tracer_time ? 0 : block->time[first_snapshot + s];
#pragma omp simd
        for (int i = 0; i < ITR_TILE_TRACERS; i++) {
            int present = row.presence[i] == row.presence[i];
            float old_temperature = last->temperature[i], old_density = last->density[i];
            float new_temperature = row.temperature[i], new_density = row.density[i];
            double old_time = last->time[i], new_time = common_time + row.time[i];
            float temperature = present ? new_temperature : old_temperature;
            float density = present ? new_density : old_density;
            double time = present ? new_time : old_time;

            float electrons = (old_density + density) / 2 * last->electrons_per_gram[i];
            float exposure = within(electrons * (float)(time - old_time), 0, ITR_MAX_EXPOSURE);
            float tabulated = within(temperature, coldest, hottest),
                  peak = last->peak_temperature[i];
            tile->temperature[s][i] = tabulated;
            tile->exposure[s][i] = present ? exposure : -1;
            tile->first_shock[i] += (s + 1) & -finds_shock(last, next, i, row.presence[i], density);
            next->exposure_in_jumps[i] =
                last->exposure_in_jumps[i] +
                (temperature > JUMP_RATIO * old_temperature ? exposure : 0);
            next->samples_outside[i] =
                last->samples_outside[i] + (present & (tabulated != temperature));
            next->peak_temperature[i] = temperature > peak ? temperature : peak;
            next->time[i] = time;
            next->density[i] = density;
            next->temperature[i] = temperature;
        }
    }
    *kept = turns[tile->snapshots % 2];
}

static last_sample *state_at(const itr_solver *solver, void *states, size_t tracer)
{
    return (last_sample *)((char *)states + tracer * solver->state_bytes);
}

static void fill_heating(const itr_solver *solver, const itr_block *block, size_t first_tracer,
                         int first_snapshot, void *states, itr_tile *tile)
{
    const float *density = gas_density(block), *electrons = block->history[ITR_ELECTRON_DENSITY];
    for (int i = 0; i < tile->tracers; i++) {
        itr_shock_watch *kept = watch_of(solver, state_at(solver, states, first_tracer + i));
        itr_shock_watch watch = *kept;
        double offset = itr_entropy(1, tile->gas[i]->electrons_per_gram);
        size_t at = first_snapshot * block->stride + first_tracer + i;
        for (int s = 0; s < tile->snapshots; s++, at += block->stride) {
            if (tile->exposure[s][i] < 0)
                continue;
            float temperature = tile->temperature[s][i];
            itr_heating *heating = &tile->heating[i][s];
            *heating = itr_shock_watch_take(&watch, tile->gas[i], solver->options.shock_ratio,
                                            temperature, density[at]);
            if (!electrons)
                heating->entropy = (float)(watch.entropy + offset);
            else if (electrons != density)
                heating->entropy = (float)itr_entropy(temperature, electrons[at]);
        }
        *kept = watch;
    }
}

static itr_status advance_tracers(const itr_solver *solver, int thread, const itr_block *block,
                                  size_t first, int count, void *states, itr_error *err)
{
    itr_tile tile;
    last_samples last = {0};
    tile.tracers = count;
    tile.tag = block->tag + first;
    for (int i = 0; i < count; i++) {
        last_sample *state = state_at(solver, states, first + i);
        if (!state->started)
            ITR_TRY(start(solver, block, first + i, state, err));
        tile.state[i] = (char *)state + solver->method_offset;
        tile.gas[i] = gas_of(solver, state);
        last.time[i] = state->time;
        last.temperature[i] = state->temperature;
        last.density[i] = state->density;
        last.peak_temperature[i] = state->peak_temperature;
        last.exposure_in_jumps[i] = state->exposure_in_jumps;
        last.lowest_temperature[i] = state->lowest_temperature;
        last.density_then[i] = state->density_then;
        last.samples_outside[i] = state->samples_outside;
        last.electrons_per_gram[i] = electrons_per_density(solver, tile.gas[i]);
    }
    for (int done = 0; done < block->snapshots; done += tile.snapshots) {
        int left = block->snapshots - done;
        tile.snapshots = left < ITR_TILE_SNAPSHOTS ? left : ITR_TILE_SNAPSHOTS;
        fill_tile(solver, block, first, done, &last, &tile);
        for (int i = 0; i < count; i++)
            if (tile.first_shock[i] >= 0)
                state_at(solver, states, first + i)->shock_time =
                    itr_block_time(block, done + tile.first_shock[i], first + i);
        if (solver->problem.coulomb)
            fill_heating(solver, block, first, done, states, &tile);
        ITR_TRY(HAS_GPU(solver) ? itr_gpu_advance(solver->gpu, thread, &tile, err)
                                : solver->backend->advance(solver->method, thread, &tile, err));
    }
    for (int i = 0; i < count; i++) {
        last_sample *state = state_at(solver, states, first + i);
        state->time = last.time[i];
        state->temperature = last.temperature[i];
        state->density = last.density[i];
        state->peak_temperature = last.peak_temperature[i];
        state->exposure_in_jumps = last.exposure_in_jumps[i];
        state->lowest_temperature = last.lowest_temperature[i];
        state->density_then = last.density_then[i];
        state->samples_outside = last.samples_outside[i];
    }
    return ITR_OK;
}

itr_status itr_solver_advance(itr_solver *solver, int thread, const itr_block *block, void *states,
                              itr_error *err)
{
    for (size_t first = 0; first < block->tracers; first += ITR_TILE_TRACERS) {
        size_t left = block->tracers - first;
        ITR_TRY(advance_tracers(solver, thread, block, first,
                                left < ITR_TILE_TRACERS ? (int)left : ITR_TILE_TRACERS, states,
                                err));
    }
    return ITR_OK;
}
