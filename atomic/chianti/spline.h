/** Natural cubic splines, in which CHIANTI stores its scaled cross sections and collision
 *  strengths. */
#ifndef ITR_ATOMIC_CHIANTI_SPLINE_H
#define ITR_ATOMIC_CHIANTI_SPLINE_H

#include <stdbool.h>

enum { ITR_SPLINE_MAX_NODES = 256 };

typedef struct {
    int nodes;
    double x[ITR_SPLINE_MAX_NODES], y[ITR_SPLINE_MAX_NODES], curvature[ITR_SPLINE_MAX_NODES];
} itr_spline;

/** Find the curvatures, given 2 or more nodes. False unless x rises. */
bool itr_spline_fit(itr_spline *spline);

/** Beyond the ends, the outermost cubics continue. */
double itr_spline_at(const itr_spline *spline, double x);

/** Undo the scaling of Burgess & Tully 1992 (A&A 254, 436), of type 1 to 6, where e = kT / dE. */
double itr_collision_strength(const itr_spline *spline, int type, double scale, double e);

/** A collision strength times this, over sqrt(T / K) and the lower level's weight, is a rate of
 *  excitation in cm^3/s before its Boltzmann factor. */
#define ITR_RATE_PER_STRENGTH 8.63e-6

#endif
