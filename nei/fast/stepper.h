/** Up to LANES tracers while they are being stepped, one in each lane. Their steps are chosen and
 *  judged together, and only the sweeps are made one tracer at a time. */
#ifndef ITR_NEI_FAST_STEPPER_H
#define ITR_NEI_FAST_STEPPER_H

#include "nei/fast/electrons.h"
#include "nei/fast/events.h"

/** One tracer's links, in the layout's rows. */
typedef struct ions {
    itr_tracer *tracer;
    const itr_gas *gas;
    itr_layout *layout;
    lanes passed, passed_coupling;   /* the degree and the coupling of the layout's lowest ions */
    int_lanes crossed[MAX_ROWS + 1]; /* the net fraction since it was in those; see sweep_down */
    lanes donors[MAX_ROWS];   /* the degree that is gained when all of an element crosses a link */
    lanes crossing[MAX_ROWS]; /* in the last pass */
} ions;

/** What a lane knows from the start of a step. */
typedef struct {
    struct view view;
    lanes advice[ITR_ADVICE], phi;
    lanes degree, coupling; /* without the floor of the degree */
    lanes least_degree, floor_coupling, least_allowance;
    int_lanes first_node; /* of its rates in the table */
    int_lanes pass;       /* from 0 */
    int_lanes failed;     /* a sweep of this step has been rejected */
    lanes wanted;         /* the exposure to try */
    charges electrons;
} lane_states;

typedef struct {
    const itr_fast *fast;
    bool finishing;
    lane_set busy;
    itr_history *history[OWN_LANES];
    itr_status status;
    itr_error *err;
    itr_effort effort;
    lane_states now;
    struct ions ions[LANES];
    link_row links[MAX_ROWS + 2]; /* from the one before the first to the one past the last */
} stepper;

INLINE void open_stepper(stepper *s, const itr_fast *fast, bool finishing, itr_error *err)
{
    s->fast = fast;
    s->finishing = finishing;
    s->busy = 0;
    s->status = ITR_OK;
    s->err = err;
    memset(&s->effort, 0, sizeof s->effort);
    memset((void *)&s->now, 0, sizeof s->now);
    memset((void *)s->links, 0, sizeof *s->links);
}

/** Bring up to date what follows from a lane's `crossed`. */
INLINE void count_electrons(stepper *s, int lane)
{
    ions *own = &s->ions[lane];
    const itr_layout *layout = own->layout;
    int rows = layout->rows;
    own->crossed[rows] = -partner(own->crossed[rows - 1]);
    lanes degree = own->passed, coupling = own->passed_coupling;
    for (int r = 0; s->fast->problem->self_consistent && r < rows; r++) {
        lanes given = own->donors[r] * fraction_of(own->crossed[r]);
        degree += given;
        coupling += given * load(layout->coupling_step + r * LANES);
    }
    lanes sums = four_totals(degree, coupling, degree, coupling);
    put(&s->now.degree, lane, own->gas->fixed_degree + sums[0]);
    put(&s->now.coupling, lane, own->gas->fixed_coupling + sums[1]);
}

/** Set each element's mean charge, in the lane's row of `charge`. */
INLINE void count_charges(const stepper *s, int lane, float (*charge)[ITR_MAX_Z + 1])
{
    const ions *own = &s->ions[lane];
    lanes sum[MAX_ROWS + 1];
    sum[0] = all(0);
    for (int r = 0, rows = own->layout->rows; r < rows; r++)
        sum[r + 1] = sum[r] + fraction_of(own->crossed[r]);
    ITR_FOR_ELEMENTS (z, s->fast->problem->elements) {
        itr_element_place p = own->layout->place[z];
        float mean = p.lowest + (sum[p.to[0]][p.lane] - sum[p.from[0]][p.lane]) -
                     (sum[p.to[1]][p.lane + 1] - sum[p.from[1]][p.lane + 1]);
        FOR_OWN_LANES (i, 1U << lane)
            charge[OWN_INDEX(i)][z] = mean;
    }
}

static __attribute__((noinline)) void load_fractions(stepper *s, int lane, itr_layout *layout)
{
    ions *own = &s->ions[lane];
    const int32_t *above = own->tracer->above;
    lanes passed = all(0), passed_coupling = all(0);
    for (int r = 0, rows = layout->rows; r < rows; r++) {
        int_lanes row = {}, direction = load_ints(layout->direction + r * LANES);
        FOR_ALL_OWN_LANES (i)
            OWN(row, i) = above[layout->link[r * LANES + i]];
        own->crossed[r] = row * direction;
        if (!s->fast->problem->self_consistent)
            continue;
        lanes nuclei = {};
        FOR_ALL_OWN_LANES (i)
            OWN(nuclei, i) = own->gas->nuclei[layout->element[r * LANES + i]];
        own->donors[r] = nuclei * to_floats(direction);
        passed += nuclei * load(layout->passed + r * LANES);
        passed_coupling += nuclei * load(layout->passed_coupling + r * LANES);
    }
    own->layout = layout;
    own->passed = passed;
    own->passed_coupling = passed_coupling;
    count_electrons(s, lane);
}

/** Idle slots put a zero after the last link, where segments are only while they are packed. */
static __attribute__((noinline)) void store_fractions(const stepper *s, int lane)
{
    const ions *own = &s->ions[lane];
    const itr_layout *layout = own->layout;
    int32_t *restrict above = own->tracer->above;
    for (int r = 0, rows = layout->rows; r < rows; r++) {
        int_lanes row = own->crossed[r] * load_ints(layout->direction + r * LANES);
        FOR_ALL_OWN_LANES (i)
            above[layout->link[r * LANES + i]] = OWN(row, i);
    }
}

INLINE void change_layout(stepper *s, int lane, itr_layout *layout)
{
    store_fractions(s, lane);
    wait_for_lanes();
    load_fractions(s, lane, layout);
}

/** What some links need of a layout, given the fractions above them. */
INLINE int_lanes needs_of(int_lanes above, const int32_t *needs)
{
    return load_ints(needs) & (((above != (int32_t)ITR_WHOLE) & (int32_t)ITR_NEEDS_START) |
                               ((above != 0) & ~(int32_t)ITR_NEEDS_START));
}

/** The choice follows from the fractions alone, so it does not matter when a tracer got its lane.
 */
INLINE itr_layout *choose_layout(stepper *s, int_lanes needs)
{
    itr_layout *layout = itr_layout_for(s->fast->layouts, all_bits(needs));
    if (layout)
        return layout;
    s->status = itr_no_room_for_table(s->err);
    return itr_whole_layout(s->fast->layouts);
}

/** Give a lane the fractions of its tracer's state, which has other bytes after the last. */
INLINE void take_fractions(stepper *s, int lane)
{
    int_lanes needs = {};
    for (int link = 0; link < s->fast->table.links; link += LANES)
        needs |=
            needs_of(load_ints(s->ions[lane].tracer->above + link), s->fast->layouts->needs + link);
    load_fractions(s, lane, choose_layout(s, needs));
}

INLINE bool needs_lane(const stepper *s, const itr_history *history)
{
    return itr_has_event(s->fast, history) || itr_history_view(s->fast, history, s->finishing) > 0;
}

/** Give a lane to a tracer. The lane's history is set already. */
INLINE void seat(stepper *s, int lane, itr_tracer *tracer, const itr_gas *gas)
{
    const itr_fast *fast = s->fast;
    ions *own = &s->ions[lane];
    own->tracer = tracer;
    own->gas = gas;
    take_fractions(s, lane);
    FOR_OWN_LANES (i, 1U << lane) {
        float least = itr_gas_least_degree(gas);
        OWN(s->now.electrons.nuclei, i) = gas->all_nuclei;
        OWN(s->now.least_degree, i) = least;
        OWN(s->now.floor_coupling, i) = (float)itr_gas_added_coupling(gas, 0);
        OWN(s->now.first_node, i) = gas->stays_ionized * fast->table.nodes;
    }
    s->busy |= 1U << lane;
}

/** Copy `count` segments to a lane's view. A window may not pass an event, nor the place where gas
 *  without shock heat gets its first. */
INLINE void fill_view(const itr_fast *fast, const itr_history *history, int count, int usable,
                      int tracks, view *v, int i)
{
    const itr_segment *segment = &history->segment[history->first];
    const double *at = history->tracer->at;
    FOR_EACH (t, tracks)
        OWN(v->knot[0][t], i) = (float)at[t];
    int unionized = 0;
    for (int k = 0; k < count; k++) {
        unionized = segment[k].events & ITR_IONIZES ? k : unionized;
        OWN(v->exposure[k], i) = segment[k].exposure;
        FOR_EACH (t, tracks)
            OWN(v->knot[k + 1][t], i) = segment[k].end[t];
        if (tracks > 1)
            OWN(v->lag[k], i) = segment[k].lag;
    }
    int k = 1;
    while (k < usable &&
           !((segment[k].events & ITR_IONIZES) | (segment[k - 1].events & ITR_ENDS_AT_SHOCK) |
             (segment[k].exposure <= fast->table.negligible_age) |
             (tracks > 1 && segment[k - 1].end[ITR_LOG_REST] == 0 &&
              segment[k].end[ITR_LOG_REST] < 0)))
        k++;
    OWN(v->last_log_rest, i) = tracks > 1 ? segment[count - 1].end[ITR_LOG_REST] : 0;
    OWN(v->count, i) = count;
    OWN(v->unionized, i) = unionized;
    OWN(v->usable, i) = k;
}

enum { NO_TASK, STEP_TASK, EVENT_TASK, MOVING_EVENT_TASK };

/* The n-th step may always leave an error of this many tolerances over n, in links too slow to
 * have an allowance of their own. A million steps then add up to half a tolerance. */
static const float SLOW_ALLOWANCE = 0.04f;

/** If a step is next for lane i, set it up. */
INLINE int next_task(stepper *s, int i)
{
    const itr_fast *fast = s->fast;
    const itr_history *history = s->history[OWN_INDEX(i)];
    if (itr_has_event(fast, history))
        return itr_event_moves_ions(fast, history) ? MOVING_EVENT_TASK : EVENT_TASK;
    int count = itr_history_view(fast, history, s->finishing);
    if (count == 0)
        return NO_TASK;
    lane_states *now = &s->now;
    int usable = s->finishing ? count : count - ITR_UNTOUCHED;
    if (fast->problem->coulomb)
        fill_view(fast, history, count, usable, ITR_TRACKS, &now->view, i);
    else
        fill_view(fast, history, count, usable, 1, &now->view, i);
    const itr_tracer *tracer = history->tracer;
    FOR_EACH (a, ITR_ADVICE)
        OWN(now->advice[a], i) = tracer->advice[a];
    OWN(now->phi, i) = (float)tracer->electron_share;
    OWN(now->least_allowance, i) = SLOW_ALLOWANCE / (tracer->steps + 4.f);
    OWN(now->pass, i) = OWN(now->failed, i) = 0;
    OWN(now->wanted, i) = -1; /* see propose */
    return STEP_TASK;
}

/** Start the next step in these lanes. Those that have none left are stored, and become free. */
INLINE void begin_steps(stepper *s, lane_set fresh)
{
    while (fresh) {
        int_lanes task = {};
        FOR_OWN_LANES (i, fresh)
            OWN(task, i) = next_task(s, i);
        lane_set events = lanes_where(task > (int)STEP_TASK);
        lane_set moving = lanes_where(task == (int)MOVING_EVENT_TASK);
        lane_set done = fresh & lanes_where(task == (int)NO_TASK);
        float charge[OWN_LANES][ITR_MAX_Z + 1];
        FOR_LANES (lane, events & ~moving)
            count_charges(s, lane, charge);
        FOR_LANES (lane, moving | done)
            store_fractions(s, lane);
        wait_for_lanes();
        FOR_OWN_LANES (i, events)
            itr_take_event(s->fast, s->history[OWN_INDEX(i)],
                           larger(OWN(s->now.degree, i), OWN(s->now.least_degree, i)),
                           charge[OWN_INDEX(i)], &s->status, s->err);
        wait_for_lanes();
        FOR_LANES (lane, moving)
            take_fractions(s, lane);
        s->busy &= ~done;
        fresh = events;
    }
}

/** Add `scale` times the last pass's crossings. Rounding up or down in the golden-ratio sequence
 *  lets changes below one unit add up. */
INLINE void move_ions(stepper *s, int lane, float scale, uint32_t step)
{
    ions *own = &s->ions[lane];
    lanes dither = all((float)(step * 0x9E3779B9U >> 8) * 0x1p-24f);
    const itr_layout *layout = own->layout;
    int_lanes needs = {};
    for (int r = 0, rows = layout->rows; r < rows; r++) {
        int_lanes crossed = own->crossed[r] += to_ints(own->crossing[r] * (scale * ITR_WHOLE) +
                                                       with_sign_of(own->crossing[r], dither));
        needs |=
            needs_of(crossed * load_ints(layout->direction + r * LANES), layout->needs + r * LANES);
    }
    itr_layout *next = choose_layout(s, needs);
    if (next == layout)
        count_electrons(s, lane);
    else
        change_layout(s, lane, next);
}

#endif
