/** A tracer's state under the fast method. It holds the solution at one point, and the intervals
 *  after that point which are still to be solved. It is the same for every instruction set and for
 *  the GPU, and only `advice` depends on how steps are chosen. */
#ifndef ITR_NEI_FAST_STATE_H
#define ITR_NEI_FAST_STATE_H

#include "nei/backend.h"

/* Fractions are fixed-point numbers, so that elements are conserved exactly and a million tiny
 * changes add up. */
enum { ITR_WHOLE = 1 << 30 };

/* A step looks at up to this many segments, and a state holds one fewer. */
enum { ITR_VIEW = 32, ITR_COULOMB_VIEW = 14 };

/** The quantities of an itr_point, which are linear in the exposure along a segment. The first is
 *  x = log10(T / 1e4 K). The others are used only by a `coulomb` problem. */
enum { ITR_X, ITR_LOG_DENSITY, ITR_LOG_REST, ITR_TRACKS };

enum { ITR_IONIZES = 1, ITR_ENDS_AT_SHOCK = 2 }; /* see itr_tile */

/** One interval, or several that lie on a straight line. */
typedef struct {
    float exposure, end[ITR_TRACKS], lag;
    int32_t events;
} itr_segment;

/* The tracks before this one may change along a segment that grows. */
enum { ITR_SLOPES = ITR_LOG_REST };

/** The last segment, which the next interval may still lengthen. */
typedef struct {
    itr_segment segment;
    float excess; /* that rounding has added to its exposure */
    float start[ITR_SLOPES];
    float least_slope[ITR_SLOPES], most_slope[ITR_SLOPES]; /* that pass near all of its samples */
} itr_open_segment;

/** What one step tells the next. See control.h and electrons.h. Checkpoints hold these, so their
 *  number must stay. Their meanings may change, since a poor guess only costs a rejected step. */
enum {
    ITR_NEXT_EXPOSURE,
    ITR_IDEAL_EXPOSURE,
    ITR_LAST_EXPOSURE,
    ITR_LAST_HORIZON,
    ITR_SIZE_COST,
    ITR_RIPPLE_COST,
    ITR_BIAS_COST,
    ITR_DEBT,
    ITR_DEGREE_GROWTH,
    ITR_DEGREE_SLOWING,
    ITR_COUPLING_POWER,
    ITR_ADVICE
};

typedef struct {
    double age;            /* s/cm^3, since the first shock if the solution has passed it */
    double electron_share; /* phi of coulomb.h */
    double at[ITR_TRACKS]; /* where the solution has got to; floats would drift with many cuts */
    float age_before_shock, peak_x;
    uint32_t steps;
    uint16_t attempts; /* at the first pending segment */
    uint8_t pending;
    bool rescued;
    uint32_t ionizes, ends_at_shock; /* a bit for each pending segment */
    itr_open_segment open;
    float advice[ITR_ADVICE];

    /* For each element in order of Z and each charge q below Z, the fraction that is above q. Then
     * come the pending segments, without their events and unused tracks, and the ions' heat. */
    int32_t above[];
} itr_tracer;

#endif
