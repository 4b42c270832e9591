/** Each tracer's light in a band or in named lines, at rest. */
#ifndef ITR_ANALYSIS_EMISSION_LIGHT_H
#define ITR_ANALYSIS_EMISSION_LIGHT_H

#include "analysis/emission/components.h"
#include "analysis/emission/plasma.h"

/** What a photon counts for, which is never negative. Several threads may ask at once. */
typedef struct {
    double (*at)(const void *context, double rest_kev);
    const void *context;
} itr_energy_weight;

typedef struct {
    double band[2]; /* keV */
    bool wanted[ITR_COMPONENTS];
    unsigned names; /* a bit for each itr_decay_name that is wanted, or 0 for all lines */
    const itr_energy_weight *weight; /* NULL counts photons */
} itr_light;

/** Add each emitter's photons/s, times their weights, to its row of `sums`. */
itr_status itr_light_add(const itr_plasma *gas, const itr_light *light, double *sums,
                         itr_error *err);

#endif
