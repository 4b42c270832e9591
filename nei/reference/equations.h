/** The equations of docs/equations.md within one interval, in time and in cgs units. They are
 *  written to be checked against that page, and to have processes added. */
#ifndef ITR_NEI_REFERENCE_EQUATIONS_H
#define ITR_NEI_REFERENCE_EQUATIONS_H

#include "nei/backend.h"

/** Link q of an element joins its charges q and q + 1. The elements' links are in a row. */
enum { ITR_MAX_LINKS = ITR_MAX_Z * (ITR_MAX_Z + 1) / 2 };

typedef struct {
    const itr_problem *problem;
    const itr_gas *gas;
    itr_point from;
    itr_interval interval;

    /* Each link's rate coefficients, in cm^3/s, and the temperature that they are for. */
    double ionization[ITR_MAX_LINKS], recombination[ITR_MAX_LINKS], rates_temperature;
} itr_equations;

/** What the input says of the gas at one time. */
typedef struct {
    double progress;    /* the share of the interval's exposure that has passed */
    double temperature; /* K: T, which is T_e unless the problem is `coulomb` */
    double density;     /* 1/cm^3: the electrons if the gas were fully ionized */
    double log_density; /* the same for the Coulomb logarithm, as in itr_point */
    double log_rest;    /* ln f */
} itr_flow;

/** The unknowns. The degree follows from the ions, and is given apart only so that the derivatives
 *  with respect to it can be taken. */
typedef struct {
    const double *above; /* [link]: the fraction of the element with a charge above q */
    double degree;       /* as in gas.h, before its floor */
    double phi;          /* the electrons' share of the shock heat */
} itr_unknowns;

/** Their rates of change, for each second. */
typedef struct {
    double *above, phi, age;
} itr_changes;

/** In s. The interval's exposure is positive. */
double itr_equations_duration(const itr_equations *equations);

/** When the share `elapsed` of the duration has passed. */
itr_flow itr_equations_flow(const itr_equations *equations, double elapsed);

double itr_equations_degree(const itr_equations *equations, const double *above);

/** In K. */
double itr_equations_electron_temperature(const itr_equations *equations, const itr_flow *flow,
                                          itr_unknowns now);

/** Also leaves the rate coefficients that it used in *equations. */
void itr_equations_evaluate(itr_equations *equations, const itr_flow *flow, itr_unknowns now,
                            itr_changes *change);

#endif
