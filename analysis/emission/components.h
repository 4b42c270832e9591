/** The parts of a spectrum, and bands of energy, as users name them. */
#ifndef ITR_ANALYSIS_EMISSION_COMPONENTS_H
#define ITR_ANALYSIS_EMISSION_COMPONENTS_H

#include <iontrace/error.h>

typedef enum { ITR_RRC, ITR_FREE_FREE, ITR_PAIRS, ITR_LINES, ITR_COMPONENTS } itr_component;

/** As they are typed. Ends with NULL. */
extern const char *const itr_component_names[];

/** What each holds, in words. */
extern const char *const itr_component_meanings[ITR_COMPONENTS];

#define ITR_LINE_PROCESSES                                                                         \
    "excitation, radiative and dielectronic recombination and inner-shell ionization, with "       \
    "cascades"

/** Parse "0.5:2" or "0.5-2", in keV. */
itr_status itr_band_parse(const char *text, double band[2], itr_error *err);

#endif
