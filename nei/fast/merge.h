/** Intervals to segments, with a tracer in each lane. A segment grows for as long as it passes
 * close to every sample that it replaces (the "swinging door" of Bristol 1990), so smooth histories
 * cost little however finely they are sampled. */
#ifndef ITR_NEI_FAST_MERGE_H
#define ITR_NEI_FAST_MERGE_H

#include "nei/fast/history.h"
#include "nei/fast/lanes.h"

/* Keeps slopes finite. */
static const float LEAST_EXPOSURE = 1e-12f; /* s/cm^3 */

/* The density acts only through the Coulomb logarithm, some 60 times more weakly than on itself. */
static const float DENSITY_SLACK = 30;

/** As itr_segment and itr_open_segment. */
typedef struct {
    lanes exposure, end[ITR_TRACKS], lag;
    int_lanes events;
} segments;

typedef struct {
    segments segment;
    lanes excess, start[ITR_SLOPES], least_slope[ITR_SLOPES], most_slope[ITR_SLOPES];
} open_segments;

#define FOR_OPEN_FIELDS(DO)                                                                        \
    DO(segment.exposure), DO(segment.lag), DO(segment.events), DO(excess);                         \
    FOR_EACH (t, ITR_TRACKS)                                                                       \
        DO(segment.end[t]);                                                                        \
    FOR_EACH (t, ITR_SLOPES)                                                                       \
    DO(start[t]), DO(least_slope[t]), DO(most_slope[t])

INLINE void load_open(open_segments *open, int i, const itr_tracer *tracer)
{
#define LOAD(field) (OWN(open->field, i) = tracer->open.field)
    FOR_OPEN_FIELDS(LOAD);
}

INLINE void store_open(const open_segments *open, int i, itr_tracer *tracer)
{
#define STORE(field) (tracer->open.field = OWN(open->field, i))
    FOR_OPEN_FIELDS(STORE);
}

INLINE void add_segment(const segments *closed, int i, bool coulomb, itr_history *history)
{
    itr_segment *next = &history->segment[history->end++];
    next->exposure = OWN(closed->exposure, i);
    for (int t = 0; t < (coulomb ? ITR_TRACKS : 1); t++)
        next->end[t] = OWN(closed->end[t], i);
    next->lag = coulomb ? OWN(closed->lag, i) : 1;
    next->events = OWN(closed->events, i);
}

/** The arrays of an itr_tile, which a GPU gets without their unused rows. */
typedef struct {
    int rows;
    const uint32_t *ionizes;
    const int32_t *first_shock;
    const float (*exposure)[ITR_TILE_TRACERS], (*temperature)[ITR_TILE_TRACERS];
    const float (*log_density)[ITR_TILE_TRACERS], (*log_rest)[ITR_TILE_TRACERS];
    const float (*lag)[ITR_TILE_TRACERS];
} tile_rows;

/** A row of a tile, from its tracer `first` on. */
INLINE segments row_of(const tile_rows *tile, int row, int first, bool coulomb)
{
    int_lanes ionizes = load_ints((const int32_t *)tile->ionizes + first) >> row & ITR_IONIZES;
    segments next;
    next.exposure = load(&tile->exposure[row][first]);
    next.end[ITR_X] = decimal_log(load(&tile->temperature[row][first]) * (1 / ITR_X_ZERO_K));
    next.end[ITR_LOG_DENSITY] = coulomb ? load(&tile->log_density[row][first]) : all(0);
    next.end[ITR_LOG_REST] = coulomb ? load(&tile->log_rest[row][first]) : all(0);
    next.lag = coulomb ? load(&tile->lag[row][first]) : all(1);
    next.events = ionizes | ((load_ints(tile->first_shock + first) == row) & ITR_ENDS_AT_SHOCK);
    return next;
}

/** Take in an interval. Returns the lanes whose segment, as it was before, is now closed. */
INLINE int_lanes take_interval(const itr_fast *fast, open_segments *open, segments next,
                               bool coulomb)
{
    segments *last = &open->segment;
    int slopes = coulomb ? ITR_SLOPES : 1, tracks = coulomb ? ITR_TRACKS : 1;
    int_lanes present = next.exposure >= 0;
    lanes exposure = at_least(next.exposure, LEAST_EXPOSURE);
    float share = fast->margins.merging * fast->tolerance;

    /* Shocks leave the electrons colder than the gas, where rates are steeper. */
    int_lanes heated = next.end[ITR_LOG_REST] < 0;
    lanes x = where(heated, next.end[ITR_X] / 2, next.end[ITR_X]);
    lanes slack[ITR_SLOPES] = {share * itr_table_reach(&fast->table, x),
                               where(heated, all(share * DENSITY_SLACK), all(1e3f))};

    /* Kahan's sum, as a segment may hold any number of intervals. */
    lanes added = exposure - open->excess;
    lanes longer = last->exposure + added, per_exposure = 1 / longer, slope[ITR_SLOPES];

    /* An interval in which ln f changes stays on its own. */
    int_lanes steady = next.end[ITR_LOG_REST] == (coulomb ? last->end[ITR_LOG_REST] : all(0));
    int_lanes grows =
        present & steady & ((next.events & ITR_IONIZES) == 0) & (longer <= ITR_MAX_EXPOSURE);
    FOR_EACH (t, slopes) {
        slope[t] = (next.end[t] - open->start[t]) * per_exposure;
        grows &= (slope[t] >= open->least_slope[t]) & (slope[t] <= open->most_slope[t]);
    }
    int_lanes closes = present & ~grows;

#define UPDATE(field, if_closed, if_grown)                                                         \
    (field) = where(closes, if_closed, where(grows, if_grown, field))
    lanes per_new_exposure = 1 / exposure;
    FOR_EACH (t, slopes) {
        lanes rise = next.end[t] - last->end[t], play = slack[t] * per_exposure;
        UPDATE(open->least_slope[t], (rise - slack[t]) * per_new_exposure,
               greater(open->least_slope[t], slope[t] - play));
        UPDATE(open->most_slope[t], (rise + slack[t]) * per_new_exposure,
               lesser(open->most_slope[t], slope[t] + play));
        open->start[t] = where(closes, last->end[t], open->start[t]);
    }
    UPDATE(open->excess, all(0), longer - last->exposure - added);
    UPDATE(last->exposure, exposure, longer);
    FOR_EACH (t, tracks)
        last->end[t] = where(present, next.end[t], last->end[t]);
    last->lag = coulomb ? where(closes, next.lag, last->lag) : last->lag;
    last->events = (last->events & ~closes) | (next.events & present);

    int_lanes final = present & (~steady | ((next.events & ITR_ENDS_AT_SHOCK) != 0));
    open->least_slope[ITR_X] = where(final, all(INFINITY), open->least_slope[ITR_X]);
    return closes;
}

/** For `count` tracers of a tile, from `first` on. */
INLINE void merge_rows(const itr_fast *fast, const tile_rows *tile, int first, int count,
                       itr_history *histories, bool coulomb)
{
    lane_set used = (1U << count) - 1;
    open_segments gathered = {};
    FOR_OWN_LANES (i, used)
        load_open(&gathered, i, histories[OWN_INDEX(i)].tracer);
    open_segments open = gathered;
    segments before[ITR_TILE_ROWS];
    int_lanes closed = {}; /* a bit for each row */
    for (int row = 0; row < tile->rows; row++) {
        before[row] = open.segment;
        closed |= take_interval(fast, &open, row_of(tile, row, first, coulomb), coulomb) &
                  (int32_t)(1U << row);
    }
    gathered = open;
    FOR_OWN_LANES (i, used) {
        itr_history *history = &histories[OWN_INDEX(i)];
        store_open(&gathered, i, history->tracer);
        uint32_t rows = OWN(closed, i);
        if (rows)
            itr_history_unpack(fast, history);
        for (; rows; rows &= rows - 1)
            add_segment(&before[__builtin_ctz(rows)], i, coulomb, history);
    }
}

#endif
