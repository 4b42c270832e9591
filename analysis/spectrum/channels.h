/** A line's strength comes from the summed ions. Its shape depends on which tracers emit it, and so
 *  on how its rate varies with temperature. The hundreds of lines that one ion causes vary in much
 *  the same ways, so their rates are written as mixtures of a few functions, the channels. */
#ifndef ITR_ANALYSIS_SPECTRUM_CHANNELS_H
#define ITR_ANALYSIS_SPECTRUM_CHANNELS_H

#include "analysis/emission/continuum.h"

enum { ITR_MOST_CHANNELS = 24 };

typedef struct {
    double energy, photons;            /* keV, and a second */
    double mixture[ITR_MOST_CHANNELS]; /* that gives its rate over its photons */
} itr_line;

/** The lines that one ion causes. */
typedef struct {
    int count, channels;
    itr_line *lines;
    double *channel;   /* [channel][node] */
    double *influence; /* [node]: the sum of the lines' rates over their photons */
} itr_ion_lines;

/** Fill a zeroed list with the lines between two rest energies. `places` are those of the nodes. */
void itr_ion_lines_find(itr_population ions, const itr_yield_place *places, int charge,
                        double lowest, double highest, itr_ion_lines *list);
void itr_ion_lines_clear(itr_ion_lines *list);

#endif
