/** How wrong a step may be at any later output. docs/solver.md derives each term.
 *
 *  A link relaxes by z e-folds in the step. Its error may be z tolerances, since that is no worse
 *  than a relative error of one tolerance in its rates, but no more than will have decayed to one
 *  tolerance by the end of the segments in view. */
#ifndef ITR_NEI_FAST_ESTIMATE_H
#define ITR_NEI_FAST_ESTIMATE_H

#include "nei/fast/radau.h"

/* Larger errors would no longer be small changes to the fractions, even after the margins. */
static const float MOST_ALLOWED = 20000;

/* In tolerances. An ion at a layout's edge also holds what would have gone beyond it. */
static const float MOST_AT_EDGE = 1e-3f;

/** What is known around one tracer's step. An age is in the table's units. */
typedef struct {
    const float *slopes, *later_rates; /* rows of the table */
    float age;                         /* of the last stage */
    float later_age, borrowed_age;     /* what is sure to follow, and the step's credit from that */
    float least_allowance, most_allowance;
    float swing, growth; /* see swing_of; and the e-folds of the electron density */
} outlook;

/** Errors in the fractions, each divided by its link's allowance. */
enum {
    TRUNCATION,
    RIPPLE_COST, /* for a misfit of 1 in x */
    BIAS_COST,   /* for a steady error of 1 in x */
    AGE_COST,    /* for a relative error of 1 in the electron density */
    COSTS
};

/** In tolerances, for something that relaxes by these e-folds: in the step, later, and in the
 *  exposure that the step borrows. */
INLINE lanes allowance(lanes efolds, lanes later, lanes borrowed, lanes least, lanes most)
{
    return lesser(lesser(1 + later, most), efolds + (borrowed + least));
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

/** Of a link's near ion, at the step's end. */
INLINE lanes last_fraction(const link_row *link)
{
    return magnitude(link->near_ion + (link[-1].crossing[LAST] - link->crossing[LAST]));
}

/** What a link's errors follow from. */
typedef struct {
    lanes efolds, damping; /* z, and 1 / (1 + z) for the greater of its two rates alone */
    lanes lasting;         /* 1 / allowance */
    lanes gross, sloped;   /* the flows each way in the step, and how much they change with x */
    lanes pace;            /* see truncation_error */
} link_terms;

/** Finish a step's solution. links[-1] is all zeros. Each row waits for the one after it, which
 *  leaves time to find the terms. */
INLINE void sweep_up(int rows, outlook o, link_row *restrict links, lanes *restrict crossing,
                     link_terms *restrict terms)
{
    join(&links[rows - 1], links[rows].crossing);
    substitute(&links[rows - 1], links[rows].crossing);
    lanes far_ion = last_fraction(&links[rows]);
    for (int r = rows - 1; r >= 0; r--) {
        link_row *link = &links[r];
        link_terms *t = &terms[r];
        const float *slopes = o.slopes + 2 * r * LANES, *later = o.later_rates + 2 * r * LANES;
        substitute(link - 1, link->crossing);
        crossing[r] = link->crossing[LAST];

        lanes along = link->along * o.age, against = link->against * o.age;

        /* Where both rates are quick, ions diffuse along several links, which is slower than z. */
        lanes slow_z = greater(along, against);
        lanes later_rate = greater(load(later), load(later + LANES));
        t->efolds = along + against;
        t->damping = rough_reciprocal(1 + slow_z);
        t->lasting = rough_reciprocal(allowance(slow_z, later_rate * o.later_age,
                                                later_rate * o.borrowed_age, all(o.least_allowance),
                                                all(o.most_allowance)));

        lanes near_ion = last_fraction(link);
        lanes forth = along * near_ion, back = against * far_ion + 1e-30f;
        t->gross = forth + back;
        t->sloped = forth * load(slopes) + back * load(slopes + LANES);
        t->pace = t->sloped * rough_reciprocal(t->gross) * o.swing + o.growth;
        far_ion = near_ion;
    }
}

/** `steady` is the share of the truncation error that would last if a link's rates did not change.
 *  This is a loop of its own, as a processor overlaps rows only if their chains of operations are
 *  short. Returns false if ions have reached the edge of the layout. */
INLINE bool find_costs(const itr_fast *fast, const itr_layout *layout, const link_row *links,
                       const link_terms *terms, float steady, float costs[COSTS])
{
    const itr_margins margins = fast->margins;
    lanes cost[COSTS] = {}, at_edge = all(0);
    for (int r = 0, rows = layout->rows; r < rows; r++) {
        const link_terms *t = &terms[r];
        lanes net = magnitude(links[r].crossing[LAST]), sensitivity = t->sloped * t->damping;
        lanes weight = error_per_miss(t->efolds + t->pace), felt = sensitivity * t->lasting;
        lanes miss = miss_of(links[r].crossing);
        at_edge += load(layout->at_edge + r * LANES) * (net + magnitude(miss));
        lanes error = truncation_error(&margins, miss, net + t->gross * t->damping, t->pace, weight,
                                       t->damping);
        cost[TRUNCATION] =
            greater(cost[TRUNCATION], error * t->lasting * at_most(steady + t->pace, 1));
        cost[RIPPLE_COST] = greater(cost[RIPPLE_COST], felt * weight);
        cost[BIAS_COST] = greater(cost[BIAS_COST], felt);
        cost[AGE_COST] = greater(cost[AGE_COST], net * t->damping * t->lasting);
    }
    lanes four = four_greatest(cost[0], cost[1], cost[2], cost[3]);
    FOR_EACH (c, COSTS)
        costs[c] = four[c];
    return !lanes_where(at_edge > MOST_AT_EDGE * fast->tolerance);
}

#endif
