/** One pass of a step: its rates, each tracer's sweeps, and what they find. */
#ifndef ITR_NEI_FAST_PASS_H
#define ITR_NEI_FAST_PASS_H

#include "nei/fast/stepper.h"

/** One attempt at a step, in all lanes. */
typedef struct {
    struct window window;
    struct course course;
    struct thermal thermal;
    const struct thermal *heating; /* the above, if any lane has shock heat; else NULL */
    lanes reach;                   /* see itr_table_reach */
    lanes fall;                    /* of the steepest rate, in e-folds, at its quickest */
    int_lanes floor_follows;       /* a shock will ionize all atoms before they can run away */
    lanes runaway;                 /* the decades by which the electrons may yet multiply */
    lanes swing;                   /* the change of x that is as hard to follow as its course */
    lanes heat_to_come;            /* the fall of ln f in the rest of the view, up to 1 */
    lanes per_tolerance;
    lanes borrowed; /* of the exposure to come */
    lanes cost[COSTS];
    findings found;
} attempt;

INLINE lanes table_place(const itr_table *table, lanes x)
{
    lanes place = x / square_root(ITR_WARP + x * x) * table->node_scale + table->node_offset;
    return clamped(place, 1, table->nodes - 2);
}

INLINE lanes table_age(const itr_table *table, lanes age)
{
    return clamped(age * table->rate_unit, ITR_LEAST_TABLE_AGE, ITR_MOST_TABLE_AGE);
}

/** What the sweeps need: see stage_rates and outlook. */
typedef struct {
    int_lanes node[STAGES], later_node;
    lanes below[STAGES], above[STAGES], per_age[STAGES];
    lanes age, later_age, borrowed_age, least_allowance, most_allowance, swing, growth, steady;
} sweep_inputs;

INLINE void prepare_sweeps(const stepper *s, const attempt *a, sweep_inputs *in)
{
    const itr_table *table = &s->fast->table;
    const charges *e = &s->now.electrons;
    FOR_STAGES (i) {
        lanes place = table_place(table, a->course.stage[i]);
        int_lanes nearest = to_ints(place + 0.5f);
        lanes t = place - to_floats(nearest), middle = 0.75f - t * t, per_middle = 0.5f / middle;
        lanes age = table_age(table, a->window.exposure * e->degree[i]) * middle;
        in->node[i] = s->now.first_node + nearest;
        in->below[i] = (0.5f - t) * (0.5f - t) * per_middle;
        in->above[i] = (0.5f + t) * (0.5f + t) * per_middle;
        in->per_age[i] = 1 / age;
        if (i == LAST)
            in->age = age;
    }
    in->later_node = s->now.first_node + to_ints(table_place(table, a->course.later) + 0.5f);

    /* Recombination takes electrons away no faster than as 1 / (1 + rate t). */
    lanes last = e->degree[LAST], lost = at_least(e->degree[MIDDLE] / last - 1, 0);
    lanes later_degree =
        last / (1 + lost * (1 / (1 - STAGE_TIME[MIDDLE])) * a->window.later / a->window.exposure);
    later_degree = where(a->floor_follows, greater(later_degree, e->nuclei), later_degree);
    in->later_age = at_most(a->window.later * later_degree * table->rate_unit, ITR_MOST_TABLE_AGE);
    in->borrowed_age = at_most(a->borrowed * later_degree * table->rate_unit, ITR_MOST_TABLE_AGE);

    /* A runaway may yet multiply the few ions of neutral gas, and their errors with them. */
    in->least_allowance = s->now.least_allowance *
                          at_most(where(a->floor_follows, later_degree, last) / e->nuclei, 1);

    /* A shock heats the electrons that it finds, so their heat keeps an error in their number. */
    lanes unstripped = unless_zero(~a->floor_follows, 1 - e->first_degree);
    in->most_allowance =
        MOST_ALLOWED / (1 + s->fast->margins.reshock * a->heat_to_come * unstripped);

    /* With steady rates, Radau's error dies out and leaves no shift in time. A change of the rates
     * that is still to come spoils that. */
    const window *w = &a->window;
    in->steady = s->fast->margins.steady + w->exposure / (w->exposure + 2 * w->later) + a->runaway +
                 magnitude(a->course.later - a->course.stage[LAST]);
    in->swing = s->fast->margins.pace * a->swing;

    /* The last stage tells ever less of the others as the steepest rate swings further. */
    lanes steepest = a->swing / a->reach;
    in->growth = 2 * LN_10 * magnitude(decimal_log(last / e->first_degree)) +
                 s->fast->margins.unseen * steepest * steepest;
}

/** What one tracer's crossings add to the degree and the coupling, and how they answer to x. */
INLINE void find_electrons(const stepper *s, int lane, const link_terms *terms, findings *found)
{
    const itr_layout *layout = s->ions[lane].layout;
    lanes degree[STAGES] = {}, coupling[STAGES] = {}, answer = all(0), damped = all(0);
    for (int r = 0, rows = layout->rows; r < rows; r++) {
        lanes donors = s->ions[lane].donors[r];
        lanes couplers = donors * load(layout->coupling_step + r * LANES);
        FOR_STAGES (i) {
            degree[i] += donors * s->links[r + 1].crossing[i];
            coupling[i] += couplers * s->links[r + 1].crossing[i];
        }
        lanes damping = rough_reciprocal(1 + terms[r].efolds);
        lanes electrons = terms[r].sloped * magnitude(donors) * damping;
        answer += electrons;
        damped += electrons * damping;
    }
    lanes degrees = four_totals(degree[0], degree[1], degree[2], answer);
    lanes couplings = four_totals(coupling[0], coupling[1], coupling[2], damped);
    FOR_STAGES (i) {
        put(&found->degree[i], lane, degrees[i]);
        put(&found->coupling[i], lane, couplings[i]);
    }
    put(&found->answer, lane, degrees[STAGES]);
    put(&found->damping, lane, couplings[STAGES]);
}

/** Returns false if the layout is too small. */
static __attribute__((noinline)) bool sweep(stepper *s, const sweep_inputs *in, int lane,
                                            attempt *a)
{
    const itr_fast *fast = s->fast;
    ions *own = &s->ions[lane];
    itr_layout *layout = own->layout;
    stage_rates rates[STAGES];
    FOR_STAGES (i) {
        rates[i].node = itr_layout_node(fast->layouts, layout, in->node[i][lane]);
        rates[i].below = in->below[i][lane];
        rates[i].above = in->above[i][lane];
        float per_age = in->per_age[i][lane];
        FOR_STAGES (j)
            rates[i].w[j] = W[i][j] * per_age;
    }
    sweep_down(layout, own->crossed, rates, s->links + 1);

    outlook o = {layout->slopes + in->node[LAST][lane] / ITR_NODES_PER_SLOPE * layout->node_floats,
                 itr_layout_node(fast->layouts, layout, in->later_node[lane]),
                 in->age[lane],
                 in->later_age[lane],
                 in->borrowed_age[lane],
                 in->least_allowance[lane],
                 in->most_allowance[lane],
                 in->swing[lane],
                 in->growth[lane]};
    link_terms terms[MAX_ROWS];
    float costs[COSTS];
    sweep_up(layout->rows, o, s->links + 1, own->crossing, terms);
    if (!find_costs(fast, layout, s->links + 1, terms, in->steady[lane], costs))
        return false;
    FOR_EACH (c, COSTS)
        put(&a->cost[c], lane, costs[c]);
    if (fast->problem->self_consistent)
        find_electrons(s, lane, terms, &a->found);
    return true;
}

/** Keep a degree within its bounds. The floor adds to the coupling too. */
INLINE void apply_floor(const lane_states *now, lanes *degree, lanes *coupling)
{
    lanes lacking = unless_zero(*degree < now->least_degree, 1 - *degree / now->least_degree);
    *coupling = at_least(*coupling + lacking * now->floor_coupling, FLT_MIN);
    *degree = at_most(greater(*degree, now->least_degree), 1);
}

INLINE void make_pass(stepper *s, lane_set ready, attempt *a)
{
    sweep_inputs in;
    prepare_sweeps(s, a, &in);
    findings *found = &a->found;
    memset((void *)found, 0, sizeof *found);
    memset((void *)a->cost, 0, sizeof a->cost);
    FOR_LANES (lane, ready)
        while (!sweep(s, &in, lane, a))
            change_layout(s->fast, &s->ions[lane], itr_whole_layout(s->fast->layouts));
    FOR_EACH (c, COSTS)
        a->cost[c] *= a->per_tolerance;
    found->damping = where(found->answer > 0, at_most(found->damping / found->answer, 1), all(1));
    FOR_STAGES (i) {
        found->degree[i] += s->now.degree;
        found->coupling[i] += s->now.coupling;
        apply_floor(&s->now, &found->degree[i], &found->coupling[i]);
    }
    if (s->fast->problem->self_consistent)
        compare_electrons(&s->now.electrons, a->heating, found);
}

#endif
