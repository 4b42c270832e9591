/** The stretch of history that a step covers, and the parabolas that stand for it. */
#ifndef ITR_NEI_FAST_WINDOW_H
#define ITR_NEI_FAST_WINDOW_H

#include "nei/fast/radau.h"

/* A window grows or shrinks by up to this factor to end at a knot, and so leave a corner out. */
static const float SNAP = 1.1f;

/* Two more tracks. The shocks' heat is the sum of the falls of ln f. The electrons' surplus is what
 * they have got of it, less what they would have got at their mean share in the window. */
enum { HEAT = ITR_TRACKS, SURPLUS, TRACKS };

/** The segments that a step looks at. Segment k runs from knot k to knot k + 1. */
typedef struct view {
    int_lanes count, usable; /* a window ends within the usable ones */
    int_lanes unionized;     /* the segments before a shock ionizes all atoms, or 0 if none will */
    lanes last_log_rest;     /* that of the last knot */
    lanes exposure[ITR_VIEW], lag[ITR_VIEW], knot[ITR_VIEW + 1][ITR_TRACKS];
} view;

/** A track's rise since the window's start, as mean + slope P1 + bend P2, where the P are
 * Legendre's polynomials over the window. */
typedef struct {
    lanes mean, slope, bend;
} parabola;

typedef struct window {
    int_lanes whole; /* segments */
    lanes cut;       /* the share taken of the next */
    int_lanes has_corners;
    lanes exposure;
    lanes last_width;     /* the share of that in its last segment */
    lanes left;           /* the exposure in view after the window */
    lanes later, later_x; /* the part of that which counts, and the mean of x in it */

    /* At the end of each segment that any lane's window reaches; a lane repeats its last. */
    int knots;
    lanes time[ITR_VIEW], risen[ITR_VIEW][TRACKS];
    lanes mean_power[ITR_VIEW][3]; /* of the time in the segment: the first to the third */

    lanes rise[TRACKS];
    parabola fit[TRACKS];
} window;

/** What the ions see of the electrons' temperature in a step, all in x. */
typedef struct course {
    lanes first, stage[STAGES], later;
    lanes slope, bend;  /* as in a parabola */
    lanes misfit, bias; /* the stages' largest error, and the part that does not average out */
} course;

/** End each window near the exposure wanted. */
INLINE void cut_window(const view *v, int_lanes active, lanes wanted, window *w)
{
    int_lanes whole = {}, going = active;
    lanes reached = all(0), next = all(1);
    int k = 0;
    for (; lanes_where(going &= k < v->usable); k++) {
        lanes further = reached + v->exposure[k];
        next = where(going, v->exposure[k], next);
        going &= further <= SNAP * wanted;
        reached = where(going, further, reached);
        whole -= going;
    }
    lanes part = unless_zero((whole < v->usable) & (SNAP * reached < wanted), wanted - reached);
    w->knots = k;
    w->whole = whole;
    w->cut = part / next;
    w->exposure = reached + part;
    w->has_corners = whole - (part > 0) > 1;
}

INLINE lanes share_of_segment(const window *w, int k)
{
    return where(k < w->whole, all(1), unless_zero(k == w->whole, w->cut));
}

/* An error is handed on to slower links as a small shift in time, which matters less the more
 * ionization follows. Cooling freezes the ions, errors and all. So each later exposure is weighed
 * by the steepest rate, relative to that at the hottest point to come. Ahead of a shock that
 * ionizes, it is also weighed by the share of the atoms that are `ionized` already. */
INLINE void look_beyond(const itr_table *table, const view *v, int_lanes active, lanes ionized,
                        window *w)
{
    lanes from = v->knot[0][ITR_X] + w->rise[ITR_X], hottest = from;
    int_lanes inside;
    int count = 0;
    for (; lanes_where(inside = active & (count < v->count)); count++)
        hottest = where(inside & ~(count < w->whole), greater(hottest, v->knot[count + 1][ITR_X]),
                        hottest);
    lanes steepness = 1 / itr_table_reach(table, hottest), later = all(0), moment = all(0);
    from = (hottest - from) * steepness; /* from here on, in e-folds below the hottest */
    w->left = all(0);
    for (int k = 0; k < count; k++) {
        inside = (k < v->count) & ~(k < w->whole);
        lanes to = where(inside, (hottest - v->knot[k + 1][ITR_X]) * steepness, from);
        lanes least = lesser(from, to), fall = magnitude(to - from);
        lanes inverse = 1 + at_most(least, 100) / 8; /* its eighth power is about e^least */
        FOR_EACH (squaring, 3)
            inverse *= inverse;
        lanes exposure =
            unless_zero(inside, (1 - unless_zero(k == w->whole, w->cut)) * v->exposure[k]);
        w->left += exposure;
        exposure *=
            rough_reciprocal(inverse * (1 + fall)) * where(k < v->unionized, ionized, all(1));
        later += exposure;
        moment += exposure * (least + at_most(fall / 2, 1));
        from = to;
    }
    w->later = later;
    w->later_x = hottest - unless_zero(later > 0, moment / (later * steepness));
}

/* A parabola is the projection on Legendre's polynomials, so what it leaves out barely reaches a
 * rate that changes smoothly. Integrating by parts gives its coefficients from the moments of the
 * track's rises in time t, from 0 to 1, and these stay exact for jumps. */
INLINE parabola fit_parabola(const window *w, int track)
{
    lanes risen = all(0), m[3] = {};
    for (int k = 0; k < w->knots; k++) {
        lanes rise = w->risen[k][track] - risen;
        risen = w->risen[k][track];
        FOR_EACH (p, 3)
            m[p] += rise * w->mean_power[k][p];
    }
    return (parabola){risen - m[0], 3 * (m[0] - m[1]),
                      unless_zero(w->has_corners, 5 * (3 * m[1] - 2 * m[2] - m[0]))};
}

/** For the first `tracks` tracks. */
INLINE void fit_parabolas(const view *v, window *w, int tracks)
{
    lanes per_exposure = 1 / w->exposure, t = all(0), risen[TRACKS] = {};
    for (int k = 0; k < w->knots; k++) {
        lanes share = share_of_segment(w, k), width = share * v->exposure[k] * per_exposure;
        lanes middle = t + width / 2, square = middle * middle, spread = width * width * (1.f / 12);
        w->mean_power[k][0] = middle;
        w->mean_power[k][1] = square + spread;
        w->mean_power[k][2] = middle * (square + 3 * spread);
        w->time[k] = t += width;
        w->last_width = k == 0 ? width : where(share > 0, width, w->last_width);
        lanes rise = all(0);
        FOR_EACH (track, tracks) {
            rise = track == HEAT ? at_least(-rise, 0)
                                 : share * (v->knot[k + 1][track] - v->knot[k][track]);
            w->risen[k][track] = risen[track] += rise;
        }
    }
    FOR_EACH (track, tracks) {
        w->rise[track] = risen[track];
        w->fit[track] = fit_parabola(w, track);
    }
}

INLINE lanes parabola_at(parabola p, lanes t)
{
    lanes u = 2 * t - 1;
    return p.mean + p.slope * u + p.bend * (1.5f * u * u - 0.5f);
}

INLINE lanes at_stage(parabola p, int i)
{
    return parabola_at(p, all(STAGE_TIME[i]));
}

/** By how much a track's parabola is too high at the end of segment k, or for -1 at the start. */
INLINE lanes residual(const window *w, int track, int k)
{
    return k < 0 ? parabola_at(w->fit[track], all(0))
                 : parabola_at(w->fit[track], w->time[k]) - w->risen[k][track];
}

/** The course of electrons that have the temperature of the track. */
INLINE void follow_track(const view *v, const window *w, course *c)
{
    lanes misfit = all(0);
    for (int k = -1; k < w->knots; k++)
        misfit = greater(misfit, magnitude(residual(w, ITR_X, k)));
    c->first = v->knot[0][ITR_X];
    FOR_STAGES (i)
        c->stage[i] = c->first + at_stage(w->fit[ITR_X], i);
    c->later = w->later_x;
    c->slope = w->fit[ITR_X].slope;
    c->bend = w->fit[ITR_X].bend;
    c->misfit = unless_zero(w->has_corners, misfit);
    c->bias = all(0);
}

#endif
