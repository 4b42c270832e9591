/** Shock heating along the pending lines, and what stands for it in a window. */
#ifndef ITR_NEI_FAST_HEAT_H
#define ITR_NEI_FAST_HEAT_H

#include "nei/fast/window.h"

/* How far the entropy may stray along a line, in tolerances. Only the Coulomb logarithm sees it. */
static const float ENTROPY_SLACK = 10;

/** Within a window the heat arrives at a rate that is a parabola with the same first three moments,
 *  so the stages' quadrature gives its exact total. Rates are for the window's whole exposure. */
typedef struct {
    float total;
    lanes weight[STAGES][LINE_VECTORS]; /* each line's part of the rate at each stage */
    lanes heat[LINE_VECTORS], start[LINE_VECTORS];
    float rate[STAGES];
    float entropy[STAGES];
} window_heat;

/** Whether two samples in a row must be on different lines. */
INLINE bool are_apart(itr_heating open, itr_heating next, float slack, float *anchor)
{
    bool apart = (open.heat + next.heat > 0) | (fabsf(open.entropy - *anchor) > slack) |
                 (fabsf(next.entropy - *anchor) > slack);
    *anchor = apart ? open.entropy : *anchor;
    return apart;
}

/** Keep the samples' heating for the lines that they may close. Returns where lines must end, as
 *  for merge_samples: one that is heated has a single interval, and others have a steady
 *  entropy. */
INLINE uint32_t note_heating(const itr_fast *fast, const itr_tile *tile, int i, itr_heating *closed)
{
    itr_tracer *tracer = (itr_tracer *)tile->state[i];
    itr_heated *heated = itr_fast_heated(fast, tracer);
    itr_heating open = heated->open;
    float anchor = heated->anchor, slack = ENTROPY_SLACK * fast->tolerance;
    uint32_t apart = 0;
    for (int s = 0; s < tile->rows; s++) {
        if (tile->exposure[s][i] < 0)
            continue;
        itr_heating next = tile->heating[i][s];
        apart |= (uint32_t)are_apart(open, next, slack, &anchor) << s;
        closed[s] = open;
        open = next;
    }
    heated->open = open;
    heated->anchor = anchor;
    if (apart & 1)
        tracer->open.least_slope = INFINITY;
    return apart >> 1;
}

INLINE void set_heating(itr_heated *heated, int line, itr_heating heating)
{
    heated->entropy[line + 1] = heating.entropy;
    heated->heat[line] = heating.heat;
    heated->lag_before[line] = heating.lag_before;
    heated->lag_after[line] = heating.lag_after;
    heated->lag_intercept[line] = heating.lag_intercept;
}

/** Goes before `consume`. */
INLINE void consume_heating(itr_heated *heated, const history *past, const window *w)
{
    int k = past->first + w->whole;
    if (w->part > 0) {
        float share = w->part / past->pending->exposure[k];
        heated->entropy[k] += share * (heated->entropy[k + 1] - heated->entropy[k]);
        heated->heat[k] -= share * heated->heat[k];
    }
}

/** Goes before close_history. */
INLINE void close_heating(itr_heated *heated, const history *past)
{
    float *columns[] = {heated->entropy, heated->heat, heated->lag_before, heated->lag_after,
                        heated->lag_intercept};
    for (size_t c = 0; c < sizeof columns / sizeof *columns; c++)
        memmove(columns[c], columns[c] + past->first,
                sizeof(float) * (past->pending->lines - past->first + 1));
}

/** Stage i's Lagrange polynomial over its quadrature weight, in powers of t. */
INLINE void stage_kernel(int i, float power[3])
{
    float a = STAGE_TIME[(i + 1) % STAGES], b = STAGE_TIME[(i + 2) % STAGES];
    power[2] = 1 / (STAGE_WEIGHT[i] * (STAGE_TIME[i] - a) * (STAGE_TIME[i] - b));
    power[1] = -(a + b) * power[2];
    power[0] = a * b * power[2];
}

INLINE void fit_heat(const itr_heated *heated, const history *past, const reach *r, const window *w,
                     window_heat *fit)
{
    int first = past->first;
    float per_exposure = 1 / w->exposure;
    float cut = w->part / larger(past->pending->exposure[first + w->whole], FLT_MIN);
    lanes rates[4] = {0}, slopes[4] = {0};
    for (int v = 0, k = first; v < r->vectors; v++, k += LANES) {
        int_lanes line = lane_numbers() + v * LANES;
        lanes share = where(line < w->whole, all(1), where(line == w->whole, all(cut), all(0)));
        int_lanes inside = share > 0;
        lanes width =
            where(inside, share * load(past->pending->exposure + k), all(0)) * per_exposure;
        lanes rise = where(
            inside, share * (load(heated->entropy + k + 1) - load(heated->entropy + k)), all(0));
        fit->heat[v] = where(inside, share * load(heated->heat + k), all(0));
        fit->start[v] = lesser(r->start[v] * per_exposure, all(1));
        lanes middle = fit->start[v] + width / 2,
              square = middle * middle + width * width * (1.f / 12);
        FOR_STAGES (i) {
            float power[3];
            stage_kernel(i, power);
            lanes kernel = power[0] + power[1] * middle + power[2] * square;
            rates[i] += fit->weight[i][v] = kernel * fit->heat[v];
            slopes[i] += kernel * rise;
        }
        rates[STAGES] += fit->heat[v];
    }
    lanes rate = four_totals(rates), slope = four_totals(slopes);
    fit->total = rate[STAGES];
    FOR_STAGES (i) {
        fit->rate[i] = rate[i];
        fit->entropy[i] = heated->entropy[first];
        FOR_STAGES (j)
            fit->entropy[i] += BUTCHER[i][j] * slope[j];
    }
}

/** The electrons' share of the heat in the lines from k on; 0 in those that have none. */
INLINE lanes heat_shares(const itr_heated *heated, int k, lanes heat, float nuclei, float degree)
{
    return where(heat > 0,
                 itr_heat_share(nuclei, degree, load(heated->lag_before + k),
                                load(heated->lag_after + k), load(heated->lag_intercept + k)),
                 all(0));
}

/** How far the fit misses, at worst, what the heat does to the logarithm of a steady `ratio`. */
INLINE float heat_misfit(const itr_heated *heated, const history *past, const reach *r,
                         const window_heat *fit, float nuclei, float degree, float ratio)
{
    lanes before[LINE_VECTORS], rates[4] = {0}, missed = {0};
    float so_far = 0, cubic[3] = {0};
    for (int v = 0; v < r->vectors; v++) {
        lanes effect =
            heat_shares(heated, past->first + v * LANES, fit->heat[v], nuclei, degree) / ratio - 1;
        before[v] = so_far + sums_before(effect * fit->heat[v]);
        so_far += total(effect * fit->heat[v]);
        FOR_STAGES (i)
            rates[i] += effect * fit->weight[i][v];
    }
    lanes rate = four_totals(rates);
    FOR_STAGES (i) {
        float power[3];
        stage_kernel(i, power);
        for (int p = 0; p < 3; p++)
            cubic[p] += rate[i] * (STAGE_WEIGHT[i] * power[p] / (p + 1));
    }
    for (int v = 0; v < r->vectors; v++) {
        lanes t = fit->start[v];
        missed =
            greater(missed, magnitude(t * (cubic[0] + t * (cubic[1] + t * cubic[2])) - before[v]));
    }
    return greatest(missed);
}

#endif
