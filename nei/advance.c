/* From a block's samples to the intervals that a back end takes. Most samples end one quiet
 * interval, and are handled for a tile's tracers at once. The few that show a shock or a long
 * expansion are then looked at one by one. */
#include "cpu.h"
#include "nei/between.h"
#include "nei/solver_private.h"

#include <string.h>

enum { WIDTH = ITR_TILE_TRACERS, CACHE_LINE = 64 };

/* For `cadence_error`: the share of an interval's exposure that is typically on the wrong side of
 * its shock, relative to that with `linear`. Measured by thinning runs, as docs/equations.md tells.
 */
static const float MISPLACED_BY_RAMP = 1, MISPLACED_BY_MIDDLE = 0.45f, MISPLACED_BY_TIMING = 0.2f;

/* Shocked gas slows down and thins out, so the later sample's velocity dates the shock too late and
 * its density is too low. Moving the shock forward by this times g (1 - g) makes up for both. */
static const float HEAT_LEAD = 0.2f;

/* The last samples of a tile's tracers, laid out for vector instructions. */
typedef struct {
    double time[WIDTH];
    float temperature[WIDTH], density[WIDTH], gas_temperature[WIDTH], gas_density[WIDTH];
    float peak_temperature[WIDTH], exposure_in_jumps[WIDTH];
    float excess[WIDTH], log_rest[WIDTH], expansion[WIDTH], growth[WIDTH];
    float shocked[WIDTH];
    uint32_t samples_outside[WIDTH];
} samples;

/* One snapshot of a tile's tracers, and what the test for shocks makes of it. */
typedef struct {
    size_t index;
    float temperature[WIDTH], density[WIDTH], gas_temperature[WIDTH], gas_density[WIDTH];
    double time[WIDTH]; /* if tracers have their own */
    float log_warming[WIDTH], log_swelling[WIDTH], swelling[WIDTH], rise[WIDTH];
    float shock[WIDTH], special[WIDTH]; /* the second is positive if so */
} snapshot;

/* A tile's tracers on their way through a block. */
typedef struct {
    const itr_solver *solver;
    const itr_block *block;
    size_t first;
    int thread;
    itr_tracer_head *head[WIDTH];
    float electrons_per_density[WIDTH];
    itr_gas own_gas[WIDTH];
    itr_tile tile;
} tile_work;

static inline __attribute__((always_inline)) void gather(const tile_work *p, int s, size_t count,
                                                         snapshot *row)
{
    const itr_solver *solver = p->solver;
    const float *const *history = p->block->history;
    size_t at = (size_t)s * p->block->stride + p->first, bytes = count * sizeof(float);
    row->index = (size_t)s;
    memcpy(row->gas_temperature, history[ITR_TEMPERATURE] + at, bytes);
    memcpy(row->gas_density, history[solver->gas_density] + at, bytes);
    memcpy(row->temperature, history[solver->temperature] + at, bytes);
    memcpy(row->density, history[solver->density] + at, bytes);
    if (p->block->tracer_time)
        memcpy(row->time, p->block->tracer_time + at, count * sizeof(double));

    /* Rows are too far apart for the processor to see that the next tile is coming. */
    __builtin_prefetch(history[solver->temperature] + at + count, 0, 2);
    __builtin_prefetch(history[solver->density] + at + count, 0, 2);
}

static inline float log_ratio(float to, float from)
{
    return itr_logf(within(larger(to, 1e-37f) / larger(from, 1e-37f), 1e-30f, 1e30f));
}

/* An absent tracer keeps what it had. */
#define TAKE(field, value)                                                                         \
    __typeof__(last->field[0]) old_##field = last->field[i], new_##field = value;                  \
    next->field[i] = present ? new_##field : old_##field

/* Apply the test for shocks, which an absent tracer's lack of change leaves as it was. This is not
 * in the loop that calls it, since GCC does not vectorize an OpenMP loop that declares structures.
 */
static inline __attribute__((always_inline)) void watch_sample(const samples *last, samples *next,
                                                               snapshot *row, int i, float duration,
                                                               float coasts, float squeezing,
                                                               float after_heat_lag, float *lag)
{
    itr_change change = {duration,         row->log_warming[i], row->log_swelling[i],
                         row->swelling[i], squeezing,           next->gas_temperature[i]};
    itr_shock_watch watch = {last->excess[i], last->log_rest[i], last->expansion[i],
                             last->growth[i], last->shocked[i]};
    itr_verdict verdict = itr_watch_change(&watch, change);
    next->excess[i] = watch.excess;
    next->log_rest[i] = watch.log_rest;
    next->expansion[i] = watch.expansion;
    float growth = last->growth[i], now = row->gas_temperature[i];
    next->growth[i] = now == now ? watch.growth : growth;
    next->shocked[i] = watch.shocked;
    float floored =
        next->gas_temperature[i] < ITR_WARMEST_FLOOR ? verdict.rise * -watch.log_rest : 0;
    float cut = coasts * itr_need_of_pieces(change.log_swelling, change.log_warming);
    row->rise[i] = verdict.rise;
    row->shock[i] = verdict.shock;
    *lag = verdict.after_heat > 0 ? after_heat_lag : 1;
    row->special[i] = larger(larger(verdict.shock, floored), cut);
}

/* Fill the tile's next row as if each sample ended one interval. Returns whether any is special.
 * Writing `next` apart from `last` avoids masked stores, which the next snapshot would wait for. */
ITR_FOR_EACH_CPU static int take_snapshot(tile_work *restrict p, int s,
                                          const samples *restrict last, samples *restrict next,
                                          snapshot *restrict row)
{
    const itr_solver *solver = p->solver;
    itr_tile *tile = &p->tile;
    if (tile->tracers == WIDTH) /* a constant count makes copies single moves */
        gather(p, s, WIDTH, row);
    else
        gather(p, s, tile->tracers, row);
    float coldest = solver->coldest, hottest = solver->hottest, duration[WIDTH];
    double common_time = p->block->tracer_time ? 0 : p->block->time[s];
    int coasts = solver->options.between == ITR_BETWEEN_SHOCKS, r = tile->rows, any = 0;
    float after_heat_lag = solver->after_heat_lag;
    float squeezing =
        solver->gas_density == ITR_DENSITY ? 0 : 1e-30f; /* then a steady one counts */
#pragma omp simd
    for (int i = 0; i < WIDTH; i++) {
        int present = row->gas_temperature[i] == row->gas_temperature[i];
        TAKE(temperature, row->temperature[i]);
        TAKE(density, row->density[i]);
        TAKE(gas_temperature, row->gas_temperature[i]);
        TAKE(gas_density, row->gas_density[i]);
        TAKE(time, common_time + row->time[i]);
        duration[i] = (float)(next->time[i] - old_time);
    }

    /* In loops of their own, the long chains of a logarithm or an exponential overlap. */
#pragma omp simd
    for (int i = 0; i < WIDTH; i++)
        row->log_swelling[i] = log_ratio(last->gas_density[i], next->gas_density[i]) / 3;
#pragma omp simd
    for (int i = 0; i < WIDTH; i++)
        row->log_warming[i] = log_ratio(next->gas_temperature[i], last->gas_temperature[i]);
#pragma omp simd
    for (int i = 0; i < WIDTH; i++)
        row->swelling[i] = itr_expf(row->log_swelling[i]);
#pragma omp simd
    for (int i = 0; i < WIDTH; i++)
        tile->log_density[r][i] = itr_log_density(next->density[i] * p->electrons_per_density[i]);
#pragma omp simd
    for (int i = 0; i < WIDTH; i++)
        watch_sample(last, next, row, i, duration[i], (float)coasts, squeezing, after_heat_lag,
                     &tile->lag[r][i]);
    if (coasts && solver->density != solver->gas_density) {
#pragma omp simd
        for (int i = 0; i < WIDTH; i++)
            row->swelling[i] = itr_expf(log_ratio(last->density[i], next->density[i]) / 3);
    }
#pragma omp simd
    for (int i = 0; i < WIDTH; i++) {
        int present = row->gas_temperature[i] == row->gas_temperature[i];
        float before = last->density[i], after = next->density[i];
        float coasting = before * itr_coasting_mean(row->swelling[i]),
              straight = (before + after) / 2;
        float electrons = (coasts ? coasting : straight) * p->electrons_per_density[i];
        float exposure = within(electrons * duration[i], 0, ITR_MAX_EXPOSURE);
        float temperature = next->temperature[i], tabulated = within(temperature, coldest, hottest);
        tile->exposure[r][i] = present ? exposure : -1;
        tile->temperature[r][i] = tabulated;
        tile->log_rest[r][i] = next->log_rest[i];
        next->exposure_in_jumps[i] =
            last->exposure_in_jumps[i] +
            (temperature > 3 * last->temperature[i] ? MISPLACED_BY_RAMP * exposure : 0);
        next->samples_outside[i] =
            last->samples_outside[i] + (present & (tabulated != temperature));
        next->peak_temperature[i] = larger(temperature, last->peak_temperature[i]);
    }
    for (int i = 0; i < WIDTH; i++)
        any |= row->special[i] > 0;
    return any;
}

static void empty(itr_tile *tile)
{
    tile->rows = 0;
    memset(tile->ionizes, 0, sizeof tile->ionizes);
    memset(tile->first_shock, -1, sizeof tile->first_shock);
}

static itr_status hand_over(tile_work *p, itr_error *err)
{
    const itr_solver *solver = p->solver;
    itr_tile *tile = &p->tile;
    ITR_TRY(HAS_GPU(solver) ? itr_gpu_advance(solver->gpu, p->thread, tile, err)
                            : solver->backend->advance(solver->method, p->thread, tile, err));
    empty(tile);
    return ITR_OK;
}

static itr_status end_row(tile_work *p, itr_error *err)
{
    return ++p->tile.rows < ITR_TILE_ROWS ? ITR_OK : hand_over(p, err);
}

/* One tracer's special interval. */
typedef struct {
    itr_pieces pieces;
    int first_shock; /* the piece at whose end the shock age starts, or -1 */
} split_interval;

/* The gas keeps its entropy and its expansion until the shock, and then has the later sample's
 * values. `after` is the share of the duration that follows the shock. Returns how far the gas
 * swells before. */
static float split_at_jump(const tile_work *p, const samples *last, const samples *next,
                           const snapshot *row, int i, float after, itr_point from,
                           itr_pieces *pieces)
{
    float duration = (float)(next->time[i] - last->time[i]), before = (1 - after) * duration;
    float electrons = p->electrons_per_density[i];
    float swelling = larger(1 + last->expansion[i] * before, expf(row->log_swelling[i]));
    float log_swelling = logf(swelling);
    itr_interval ahead = {
        {from.temperature / (swelling * swelling), from.log_density - 3 * log_swelling,
         from.log_rest},
        within(last->density[i] * electrons * itr_coasting_mean(swelling) * before, 0,
               ITR_MAX_EXPOSURE),
        1,
        false};
    itr_pieces_coast(pieces, from, ahead, log_swelling);
    itr_interval jump = itr_tile_interval(&p->tile, p->tile.rows, i), behind = jump;
    jump.exposure = 0;
    behind.exposure = within(next->density[i] * electrons * after * duration, 0, ITR_MAX_EXPOSURE);
    pieces->piece[pieces->count++] = jump;
    pieces->piece[pieces->count++] = behind;
    return swelling;
}

static void split_shocked(const tile_work *p, const samples *last, samples *next,
                          const snapshot *row, int i, itr_point from, split_interval *out)
{
    const itr_solver *solver = p->solver;
    itr_tracer_head *head = p->head[i];
    itr_pieces *pieces = &out->pieces;
    float swelling = row->log_swelling[i] > 0 ? expf(row->log_swelling[i]) : 1;
    double time = next->time[i];
    bool jumps = solver->options.between == ITR_BETWEEN_SHOCKS && row->rise[i] > ITR_LOG_TRIPLE;
    if (jumps) {
        const itr_block *block = p->block;
        float timed = block->shock_share
                          ? block->shock_share[row->index * block->stride + p->first + i]
                          : NAN;
        bool is_timed = timed >= 0 && timed <= 1;
        float after = is_timed ? timed + HEAT_LEAD * timed * (1 - timed) : 0.5f;
        swelling = split_at_jump(p, last, next, row, i, after, from, pieces);
        time -= after * (next->time[i] - last->time[i]);
        next->exposure_in_jumps[i] =
            last->exposure_in_jumps[i] + (is_timed ? MISPLACED_BY_TIMING : MISPLACED_BY_MIDDLE) *
                                             within(next->density[i] * p->electrons_per_density[i] *
                                                        (float)(next->time[i] - last->time[i]),
                                                    0, ITR_MAX_EXPOSURE);
    } else {
        pieces->piece[pieces->count++] = itr_tile_interval(&p->tile, p->tile.rows, i);
    }
    int place = pieces->count - (jumps ? 2 : 1);

    /* Ahead of a shock is the temperature that the threshold means. */
    float ahead = last->gas_temperature[i] * itr_expf(-last->excess[i]) / (swelling * swelling);
    itr_shock_effect effect = itr_shock_take(
        &head->shock, &next->growth[i], p->tile.gas[i],
        (itr_shock_interval){row->rise[i], ahead, next->gas_temperature[i],
                             row->log_swelling[i] > ITR_PIECE_SWELLING,
                             solver->problem.self_consistent, solver->options.shock_ratio});
    pieces->piece[place].lag = effect.lag;
    pieces->piece[place].ionizes = effect.ionizes && head->floors;
    if (effect.strong && isnan(head->shock_time)) {
        head->shock_time = time;
        out->first_shock = place;
    }
}

static void split(const tile_work *p, const samples *last, samples *next, const snapshot *row,
                  int i, split_interval *out)
{
    const itr_solver *solver = p->solver;
    itr_point from = {within(last->temperature[i], solver->coldest, solver->hottest),
                      itr_log_density(last->density[i] * p->electrons_per_density[i]),
                      last->log_rest[i]};
    out->pieces.count = 0;
    out->first_shock = -1;
    if (row->shock[i] > 0) {
        split_shocked(p, last, next, row, i, from, out);
        return;
    }
    itr_interval whole = itr_tile_interval(&p->tile, p->tile.rows, i);
    if (row->rise[i] > 0 && next->gas_temperature[i] < ITR_WARMEST_FLOOR)
        whole.end.log_rest = next->log_rest[i] =
            itr_rest_after_floor(next->log_rest[i], row->rise[i]);
    bool coasts = solver->options.between == ITR_BETWEEN_SHOCKS;
    itr_pieces_coast(&out->pieces, from, whole, coasts ? row->log_swelling[i] : 0);
}

static void put(tile_work *p, int i, const split_interval *parts, int k)
{
    itr_tile *tile = &p->tile;
    itr_interval piece = parts->pieces.piece[k];
    piece.end.temperature = within(piece.end.temperature, p->solver->coldest, p->solver->hottest);
    itr_tile_put(tile, tile->rows, i, piece);
    tile->first_shock[i] = k == parts->first_shock ? tile->rows : tile->first_shock[i];
}

/* Replace the special tracers' intervals in the row just filled, and add the rows that they need.
 * In those, the other tracers repeat their point with no interval. */
static itr_status take_special(tile_work *p, const samples *last, samples *next,
                               const snapshot *row, itr_error *err)
{
    itr_tile *tile = &p->tile;
    split_interval parts[WIDTH];
    int special[WIDTH], count = 0, rows = 1;
    for (int i = 0; i < tile->tracers; i++)
        if (row->special[i] > 0) {
            split(p, last, next, row, i, &parts[count]);
            rows = parts[count].pieces.count > rows ? parts[count].pieces.count : rows;
            special[count++] = i;
        }
    for (int k = 0; k < rows; k++) {
        int r = tile->rows, earlier = (r + ITR_TILE_ROWS - 1) % ITR_TILE_ROWS;
        for (int i = 0; k > 0 && i < WIDTH; i++) {
            tile->exposure[r][i] = -1;
            tile->temperature[r][i] = tile->temperature[earlier][i];
            tile->log_density[r][i] = tile->log_density[earlier][i];
            tile->log_rest[r][i] = tile->log_rest[earlier][i];
            tile->lag[r][i] = 1;
        }
        for (int n = 0; n < count; n++)
            if (k < parts[n].pieces.count)
                put(p, special[n], &parts[n], k);
        ITR_TRY(end_row(p, err));
    }
    return ITR_OK;
}

/* Each field that a tracer's head keeps in `samples` meanwhile. */
#define FOR_KEPT(DO)                                                                               \
    DO(time, time), DO(temperature, temperature), DO(density, density),                            \
        DO(gas_temperature, gas_temperature), DO(gas_density, gas_density),                        \
        DO(peak_temperature, peak_temperature), DO(exposure_in_jumps, exposure_in_jumps),          \
        DO(excess, watch.excess), DO(log_rest, watch.log_rest), DO(expansion, watch.expansion),    \
        DO(growth, watch.growth), DO(shocked, watch.shocked), DO(samples_outside, samples_outside)
#define LOAD(lanes, field) (kept->lanes[i] = p->head[i]->field)
#define STORE(lanes, field) (p->head[i]->field = kept->lanes[i])

static itr_status advance_tile(tile_work *p, char *states, itr_error *err)
{
    const itr_solver *solver = p->solver;
    itr_tile *tile = &p->tile;
    samples turns[2] = {0}, *kept = turns;
    snapshot row = {0};
    memset(p->electrons_per_density, 0, sizeof p->electrons_per_density);
    for (int i = 0; i < tile->tracers; i++) {
        itr_tracer_head *head = p->head[i] = (itr_tracer_head *)(states + i * solver->state_bytes);
        if (!head->started)
            ITR_TRY(itr_tracer_start(solver, p->block, p->first + i, head, err));
        else if (head->incomplete)
            ITR_TRY(itr_tracer_complete(solver, p->block, p->first + i, head, err));
        tile->state[i] = itr_method_state(solver, head);
        tile->gas[i] = itr_tracer_gas(solver, head, &p->own_gas[i]);
        p->electrons_per_density[i] = itr_electrons_per_density(solver, tile->gas[i]);
        FOR_KEPT(LOAD);
    }
    empty(tile);
    size_t tile_bytes = WIDTH * solver->state_bytes, fetched = 0;
    for (int s = 0; s < p->block->snapshots; s++) {
        /* The next tile's states come from memory meanwhile. */
        for (; fetched * p->block->snapshots < (s + 1) * tile_bytes; fetched += CACHE_LINE)
            __builtin_prefetch(states + tile_bytes + fetched, 1, 2);
        const samples *last = kept;
        kept = &turns[1 - s % 2];
        ITR_TRY(take_snapshot(p, s, last, kept, &row) ? take_special(p, last, kept, &row, err)
                                                      : end_row(p, err));
    }
    for (int i = 0; i < tile->tracers; i++)
        FOR_KEPT(STORE);
    return tile->rows > 0 ? hand_over(p, err) : ITR_OK;
}

itr_status itr_solver_advance(itr_solver *solver, int thread, const itr_block *block, void *states,
                              itr_error *err)
{
    tile_work p;
    p.solver = solver;
    p.block = block;
    p.thread = thread;
    for (p.first = 0; p.first < block->tracers; p.first += WIDTH) {
        size_t left = block->tracers - p.first;
        p.tile.tracers = left < WIDTH ? (int)left : WIDTH;
        p.tile.tag = block->tag + p.first;
        ITR_TRY(advance_tile(&p, (char *)states + p.first * solver->state_bytes, err));
    }
    return solver->backend->flush ? solver->backend->flush(solver->method, thread, err) : ITR_OK;
}
