/** How wrong a step may be at any later output. docs/solver.md derives each term.
 *
 *  A link relaxes by z e-folds in the step. Its error may be z tolerances, since that is no worse
 *  than a relative error of one tolerance in its rates, but no more than will have decayed to one
 *  tolerance by the end of the segments in view. */
#ifndef ITR_NEI_FAST_ESTIMATE_H
#define ITR_NEI_FAST_ESTIMATE_H

#include "nei/fast/radau.h"

/* Larger errors would no longer be small changes to the fractions. */
static const float MOST_ALLOWED = 300;

/** What is known around one tracer's step. An age is in the table's units. */
typedef struct {
    const float *slopes, *later_rates; /* rows of the table */
    float age;                         /* of the last stage */
    float later_age, borrowed_age;     /* what is sure to follow, and the step's credit from that */
    float least_allowance;
    float swing, growth; /* see swing_of; and the e-folds of the electron density */
} outlook;

/** Errors in the fractions, each divided by its link's allowance. */
enum {
    TRUNCATION,
    RIPPLE_COST, /* for a misfit of 1 in x */
    BIAS_COST,   /* for a steady error of 1 in x */
    AGE_COST,    /* for a relative error of 1 in the electron density */
    FINAL_COST,  /* as RIPPLE_COST, if nothing were to follow */
    COSTS
};

/** In tolerances, for something that relaxes by these e-folds: in the step, later, and in the
 *  exposure that the step borrows. */
INLINE lanes allowance(lanes efolds, lanes later, lanes borrowed, lanes least)
{
    return lesser(1 + at_most(later, MOST_ALLOWED), efolds + borrowed + least);
}

/** Radau's error over its miss of the start, for a solution that changes by `pace` e-folds in the
 *  step. It follows the exact ratio for a decay, until that falls again as 3 / pace. */
INLINE lanes error_per_miss(lanes pace)
{
    pace = at_most(pace, 60);
    lanes square = pace * pace;
    return square * pace * rough_reciprocal(120 + 60 * square);
}

/** `flow` is the size of what the solution moves, `pace` its e-folds from changes of the rates
 *  alone, and `damping` is 1 / (1 + z). */
INLINE lanes truncation_error(const itr_margins *margins, lanes miss, lanes flow, lanes pace,
                              lanes weight, lanes damping)
{
    lanes suspected = magnitude(miss) + margins->blind * pace * pace * flow;
    return lesser(suspected * lesser(weight, 4 * damping), flow);
}

/** A link relaxes at the sum of its two rates. But where both are quick, the ions diffuse along
 *  several links, and that is slower. */
INLINE lanes slowest_rate(const itr_margins *margins, lanes along, lanes against)
{
    return along + against - (2 - 2 / margins->diffusion) * lesser(along, against);
}

/** Of a link's near ion, at the step's end. */
INLINE lanes last_fraction(const link_row *link)
{
    return magnitude(link->near_ion + (link[-1].crossing[LAST] - link->crossing[LAST]));
}

/** Finish a step's solution, and judge it. links[-1] is all zeros. `response` gets two sums over
 * the links for electrons.h: of d degree / dx, and of that times the damping. */
INLINE void sweep_up(const itr_fast *fast, outlook o, link_row *restrict links, const lanes *donors,
                     lanes *restrict crossing, float costs[COSTS], lanes response[2])
{
    const itr_margins margins = fast->margins;
    lanes cost[COSTS] = {}, answer = all(0), damped = all(0);
    int rows = fast->layout.rows;
    join(&links[rows - 1], links[rows].crossing);
    substitute(&links[rows - 1], links[rows].crossing);
    lanes far_ion = last_fraction(&links[rows]);
    for (int r = rows - 1; r >= 0; r--) {
        link_row *link = &links[r];
        const float *slopes = o.slopes + 2 * r * LANES, *later = o.later_rates + 2 * r * LANES;
        substitute(link - 1, link->crossing);
        crossing[r] = link->crossing[LAST];
        lanes near_ion = last_fraction(link);
        lanes z = (link->along + link->against) * o.age;
        lanes slow_z = slowest_rate(&margins, link->along, link->against) * o.age;
        lanes damping = rough_reciprocal(1 + slow_z), own_damping = rough_reciprocal(1 + z);

        /* The flows each way, and how much they change with x. */
        lanes along = link->along * near_ion, against = link->against * far_ion;
        lanes sloped = along * load(slopes) + against * load(slopes + LANES);
        lanes gross = along + against + 1e-30f, net = magnitude(link->crossing[LAST]);
        lanes per_rate = o.age * damping, sensitivity = sloped * per_rate;
        lanes pace = sloped * rough_reciprocal(gross) * o.swing + o.growth;
        far_ion = near_ion;

        lanes later_rate = slowest_rate(&margins, load(later), load(later + LANES));
        lanes lasting = rough_reciprocal(allowance(
            slow_z, later_rate * o.later_age, later_rate * o.borrowed_age, all(o.least_allowance)));
        lanes weight = error_per_miss(z + pace), felt = sensitivity * lasting;
        lanes error = truncation_error(&margins, miss_of(link->crossing), net + gross * per_rate,
                                       pace, weight, damping);
        cost[TRUNCATION] = greater(cost[TRUNCATION], error * lasting);
        cost[RIPPLE_COST] = greater(cost[RIPPLE_COST], felt * weight);
        cost[FINAL_COST] = greater(cost[FINAL_COST], sensitivity * weight);
        cost[BIAS_COST] = greater(cost[BIAS_COST], felt);
        cost[AGE_COST] = greater(cost[AGE_COST], net * damping * lasting);

        lanes electrons = sloped * o.age * own_damping * magnitude(donors[r]);
        answer += electrons;
        damped += electrons * own_damping;
    }
    response[0] = answer;
    response[1] = damped;
    lanes four = four_greatest(cost[0], cost[1], cost[2], cost[3]);
    FOR_EACH (c, 4)
        costs[c] = four[c];
    costs[4] = four_greatest(cost[4], cost[4], cost[4], cost[4])[0];
}

#endif
