/** Continua, in photons/s, of ions at a set of electron temperatures. */
#ifndef ITR_ANALYSIS_EMISSION_CONTINUUM_H
#define ITR_ANALYSIS_EMISSION_CONTINUUM_H

#include "analysis/emission/bins.h"
#include "atomic/emission_table.h"

/** The ions of one element. For free-free emission, which knows only charges, of any mixture. */
typedef struct {
    const itr_emission_table *table;
    int z, nodes;
    const double *kt; /* [node], keV, rising */
    double *measure;  /* [node][z + 1]: electron density times the number of ions, cm^-3 */
} itr_population;

/** Where continua go. */
typedef struct {
    itr_integrator *integrator;
    double lower, upper; /* keV */
    double folds;        /* a tail is followed for this many kT */
} itr_passband;

void itr_add_recombination(itr_population ions, itr_passband band);

typedef enum { ITR_GROUND_LEVELS = 1, ITR_EXCITED_LEVELS = 2 } itr_captures;

/** The same into some levels, for ions that approach the observer at `speed` times that of light.
 *  They are taken to be one of many such groups, so a little precision is given up for time. */
void itr_add_moving_recombination(itr_population ions, double speed, itr_captures into,
                                  itr_passband band);

void itr_add_free_free(itr_population ions, itr_passband band);
void itr_add_two_photon(itr_population ions, itr_passband band);

#endif
