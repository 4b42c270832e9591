/** Up to LANES tracers while they are being stepped, one in each lane. Their steps are chosen and
 *  judged together, and only the sweeps are made one tracer at a time. */
#ifndef ITR_NEI_FAST_STEPPER_H
#define ITR_NEI_FAST_STEPPER_H

#include "nei/fast/electrons.h"
#include "nei/fast/events.h"
#include "nei/fast/ions.h"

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

/** The layout for these needs. The choice follows from the fractions alone, so it does not matter
 *  when a tracer got its lane. */
INLINE itr_layout *choose_layout(stepper *s, int32_t needs)
{
    itr_layout *layout = itr_layout_for(s->fast->layouts, needs);
    if (layout)
        return layout;
    s->status = itr_no_room_for_table(s->err);
    return itr_whole_layout(s->fast->layouts);
}

INLINE void take_fractions(stepper *s, int lane)
{
    ions *own = &s->ions[lane];
    load_fractions(s->fast, own, choose_layout(s, needs_of_state(s->fast, own->tracer)));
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
    OWN(now->degree, i) = s->ions[i].degree;
    OWN(now->coupling, i) = s->ions[i].coupling;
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
            count_charges(s->fast, &s->ions[lane], lane, charge);
        FOR_LANES (lane, moving | done)
            store_fractions(&s->ions[lane]);
        wait_for_lanes();
        FOR_OWN_LANES (i, events)
            itr_take_event(s->fast, s->history[OWN_INDEX(i)],
                           larger(s->ions[i].degree, OWN(s->now.least_degree, i)),
                           charge[OWN_INDEX(i)], &s->status, s->err);
        wait_for_lanes();
        FOR_LANES (lane, moving)
            take_fractions(s, lane);
        s->busy &= ~done;
        fresh = events;
    }
}

#endif
