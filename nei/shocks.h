/** The one test for a shock, which serves heating, the floor, timing and `shock_time`, and what a
 *  shock then does. docs/equations.md explains the rules. K is T / density^(2/3), and a parcel's
 *  size is density^(-1/3). */
#ifndef ITR_NEI_SHOCKS_H
#define ITR_NEI_SHOCKS_H

#include "nei/bounds.h"
#include "nei/gas.h"

/** What the test remembers of a tracer. Only a rise of K above a threshold counts, so that noise
 *  does not. The threshold follows K up at once, and down so as to stay within ITR_NOISE. */
typedef struct {
    float excess;    /* ln(K / threshold) */
    float log_rest;  /* as in itr_point */
    float expansion; /* 1/s: d ln(size) / dt if the gas had kept expanding as it did unheated */
    float growth;    /* K / K_0 - 1 in the shock that is under way, or 0 */
    float shocked;   /* 1 once there has been a shock */
} itr_shock_watch;

/** From one sample to the next. */
typedef struct {
    float duration;               /* s */
    float log_warming;            /* the change of ln T */
    float log_swelling, swelling; /* that of ln(size), and the ratio of sizes */
    float squeezing;              /* a log_swelling below this is compression */
    float temperature;            /* K, at the later sample */
} itr_change;

/** Rises of ln(threshold), each of which may be 0. */
typedef struct {
    float rise;
    float shock;      /* the rise, if a shock made it */
    float after_heat; /* the rise, if it adds to the heat of an earlier shock */
} itr_verdict;

#define ITR_NOISE 0.09531018f     /* ln 1.1 */
#define ITR_LEAST_RISE 1e-4f      /* of ln K; smaller ones are rounding until they add up */
#define ITR_LOG_TRIPLE 1.0986123f /* ln 3 */
#define ITR_CHECKED_GROWTH 0.8f   /* gas whose size grows by less of its trend is compressed */

/* Below this temperature, a rise of K that is no shock's is taken for the work of a floor. */
#define ITR_WARMEST_FLOOR 1e6f /* K */

/** Take in a change, but for itr_rest_after_floor. It only selects among floats, so that it
 *  vectorizes. */
static inline itr_verdict itr_watch_change(itr_shock_watch *watch, itr_change change)
{
    float excess = watch->excess + (change.log_warming + 2 * change.log_swelling);
    float rise = excess > ITR_LEAST_RISE ? excess : 0, loss = larger(-ITR_NOISE - excess, 0);
    float trend = watch->expansion * change.duration;

    /* On a temperature floor K rises too, but T does not. */
    float heating = change.log_warming > rise / 2 ? rise : 0;
    float shock = larger(change.log_swelling < change.squeezing ? heating : 0,
                         change.swelling - 1 < ITR_CHECKED_GROWTH * trend ? heating : 0);
    shock = larger(shock, change.log_warming > ITR_LOG_TRIPLE ? rise : 0);

    /* A poorly resolved shock in expanding gas goes on heating it without compressing it. */
    float after_heat = (change.temperature > ITR_WARMEST_FLOOR ? rise - shock : 0) * watch->shocked;

    float expansion = larger(change.swelling - 1, 0) / larger(change.duration, 1e-30f);
    float unheated = heating + shock > 0 ? 0 : change.duration;
    watch->expansion = (unheated > 0 ? expansion : watch->expansion) / larger(change.swelling, 1);
    watch->excess = larger(excess - rise, -ITR_NOISE);
    watch->log_rest = smaller(watch->log_rest + loss, 0) - (shock + after_heat);
    watch->shocked = larger(watch->shocked, smaller(shock * (2 / ITR_LEAST_RISE), 1));
    watch->growth = shock > 0 ? watch->growth : 0;
    return (itr_verdict){rise, shock, after_heat};
}

/** ln f after a floor's rise, all of which is added to the part that is not shock heat. */
float itr_rest_after_floor(float log_rest, float rise);

/** What is remembered of a tracer's shocks. */
typedef struct {
    float ahead; /* K: the temperature ahead of the last one */
    float heat;  /* the rise of ln K in all of them */
} itr_shock;

typedef struct {
    float lag;    /* as in itr_interval */
    bool ionizes; /* its speed has just passed that at which it ionizes the gas ahead */
    bool strong;  /* it counts for `shock_time` */
} itr_shock_effect;

/** An interval that the test has found to hold a shock, or a part of one. */
typedef struct {
    float rise;
    float before, after; /* K: the gas's temperatures */
    bool anew;           /* it cannot be the shock that was under way */
    bool counted;        /* the electrons are counted, and not those of bare nuclei */
    double shock_ratio;  /* as in itr_solver_options */
} itr_shock_interval;

/** The lag of after-heat. Ghavamian's law gives the electrons a fixed energy, which they have. */
float itr_after_heat_lag(double shock_ratio);

itr_shock_effect itr_shock_take(itr_shock *shock, float *growth, const itr_gas *gas,
                                itr_shock_interval interval);

#endif
