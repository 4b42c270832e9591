/** The fast method's main loop on a processor. The including file defines LANES. */
#ifndef ITR_NEI_FAST_KERNEL_H
#define ITR_NEI_FAST_KERNEL_H

#include "nei/fast/merge.h"
#include "nei/fast/turns.h"

/** Where bit s of a lane's `closed` is set, a line was closed by snapshot s. */
typedef struct {
    lanes x[ITR_TILE_ROWS], exposure[ITR_TILE_ROWS];
    int_lanes closed;
} closed_lines;

/** Take in the samples of `count` tracers of a tile, from `first` on. Where bit s of a lane's
 *  `ends` is set, its line may not grow past snapshot s. */
INLINE void merge_samples(const itr_fast *fast, const itr_tile *tile, int first, int count,
                          int_lanes ends, closed_lines *out)
{
    open_lines lanes_of = {0};
    for (int i = 0; i < count; i++) {
        const itr_open_line *line = &((const itr_tracer *)tile->state[first + i])->open;
        lanes_of.first_x[i] = line->first_x;
        lanes_of.last_x[i] = line->last_x;
        lanes_of.exposure[i] = line->exposure;
        lanes_of.least_slope[i] = line->least_slope;
        lanes_of.most_slope[i] = line->most_slope;
        lanes_of.excess[i] = line->excess;
    }
    open_lines lines = lanes_of;
    int_lanes closed = {0};
    for (int s = 0; s < tile->rows; s++) {
        out->x[s] = lines.last_x;
        out->exposure[s] = lines.exposure;
        lanes x = x_of(load(&tile->temperature[s][first]));
        closed |=
            take_sample(fast, &lines, x, load(&tile->exposure[s][first])) & (int32_t)(1U << s);
        stop_growth(&lines, (ends & (int32_t)(1U << s)) != 0);
    }
    out->closed = closed;
    lanes_of = lines;
    for (int i = 0; i < count; i++)
        ((itr_tracer *)tile->state[first + i])->open =
            (itr_open_line){lanes_of.first_x[i],     lanes_of.last_x[i],     lanes_of.exposure[i],
                            lanes_of.least_slope[i], lanes_of.most_slope[i], lanes_of.excess[i]};
}

/** Move a lane's closed lines to its tracer, while there is room. Returns whether that is full. */
INLINE bool hand_over(closed_lines *lines, int lane, itr_pending *pending)
{
    uint32_t closed = lines->closed[lane];
    for (; closed && pending->lines < ITR_MAX_LINES; closed &= closed - 1) {
        int s = __builtin_ctz(closed);
        add_line(pending, lines->x[s][lane], lines->exposure[s][lane]);
    }
    lines->closed[lane] = (int32_t)closed;
    return pending->lines == ITR_MAX_LINES;
}

/** Goes before hand_over. */
INLINE void hand_over_heating(uint32_t closed, const itr_heating *heating, int lines,
                              itr_heated *heated)
{
    for (; closed && lines < ITR_MAX_LINES; closed &= closed - 1)
        set_heating(heated, lines++, heating[__builtin_ctz(closed)]);
}

INLINE void prefetch_if_nearly_full(const itr_fast *fast, const itr_tracer *tracer)
{
    if (tracer->pending.lines >= ITR_MAX_LINES - 8)
        for (size_t at = 64; at < fast->state_bytes; at += 64)
            __builtin_prefetch((const char *)tracer + at);
}

/** A first shock is made a knot, so that the age can be told when the steps get there. */
INLINE int_lanes shock_knots(const int32_t *first_shock)
{
    int_lanes snapshot = load_ints(first_shock);
    typedef uint32_t bits __attribute__((vector_size(sizeof snapshot)));
    return (int_lanes)((bits)(snapshot >= 0) >> 31 << (bits)(snapshot & 31));
}

INLINE void mark_shock(itr_tracer *tracer, uint32_t closed, int snapshot)
{
    tracer->lines_to_shock =
        tracer->pending.lines + __builtin_popcount(closed << (31 - snapshot)) + 1;
}

static void advance(const itr_fast *fast, const itr_tile *tile)
{
    unsigned mode = flush_denormals();
    bool coulomb = fast->problem->coulomb;
    for (int first = 0; first < tile->tracers; first += LANES) {
        int count = tile->tracers - first < LANES ? tile->tracers - first : LANES;
        for (int i = 0; i < count; i++)
            prefetch_if_nearly_full(fast, tile->state[first + i]);
        closed_lines lines;
        itr_heating heating[LANES][ITR_TILE_ROWS];
        int_lanes ends = shock_knots(tile->first_shock + first);
        for (int i = 0; coulomb && i < count; i++)
            ends[i] |= (int32_t)note_heating(fast, tile, first + i, heating[i]);
        merge_samples(fast, tile, first, count, ends, &lines);
        for (int i = 0; i < count; i++)
            if (tile->first_shock[first + i] >= 0)
                mark_shock(tile->state[first + i], lines.closed[i], tile->first_shock[first + i]);
        for (;;) {
            itr_tracer *full[LANES];
            const itr_gas *gases[LANES];
            int found = 0;
            for (int i = 0; i < count; i++) {
                full[found] = tile->state[first + i];
                gases[found] = tile->gas[first + i];
                if (coulomb)
                    hand_over_heating(lines.closed[i], heating[i], full[found]->pending.lines,
                                      itr_fast_heated(fast, full[found]));
                found += hand_over(&lines, i, &full[found]->pending);
            }
            if (found == 0)
                break;
            step_until(fast, full, gases, found, ITR_LINES_KEPT, ITR_LINES_UNTOUCHED);
        }
    }
    restore_denormals(mode);
}

static void finish(const itr_fast *fast, itr_tracer *tracer, const itr_gas *gas)
{
    unsigned mode = flush_denormals();
    close_open_line(fast, tracer);
    step_until(fast, &tracer, &gas, 1, 0, 0);
    restore_denormals(mode);
}

#endif
