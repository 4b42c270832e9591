/** Rate coefficients at the temperatures of the emission table. */
#ifndef ITR_ATOMIC_CHIANTI_FLOW_H
#define ITR_ATOMIC_CHIANTI_FLOW_H

#include "atomic/emission_table.h"

/** The factor exp(-threshold / kT) is kept apart, since it underflows in cold gas. */
typedef struct {
    bool flows;
    double threshold; /* keV */
    double cm3_s[ITR_YIELD_NODES];
} itr_flow;

/** The nodes' temperatures in K. */
const double *itr_flow_temperatures(void);

/** With the factor of its threshold. */
double itr_flow_at(const itr_flow *flow, int node);

/** Add a share of `part`. The sum keeps the lower threshold. */
void itr_flow_add(itr_flow *sum, double share, const itr_flow *part);

/** Give a yield the rate of a flow. False if that is zero throughout. */
bool itr_flow_store(const itr_flow *flow, itr_yield *yield);

/** Average over Maxwellian electrons: the integral of f(x kT) exp(-x) dx, for a function of the
 *  energy in keV that is smooth and may grow like 1 / sqrt(x) toward zero. */
void itr_maxwellian_means(double (*f)(const void *context, double kev), const void *context,
                          double mean[ITR_YIELD_NODES]);

#endif
