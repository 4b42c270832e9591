/** The observer, as people type it. */
#ifndef ITR_ANALYSIS_VIEW_OBSERVER_OPTIONS_H
#define ITR_ANALYSIS_VIEW_OBSERVER_OPTIONS_H

#include "analysis/observer/observer.h"
#include "analysis/view/options.h"

itr_status itr_observer_read(itr_option_reader from, itr_observer *observer, itr_error *err);

/** Parse a length, or an angle if the observer has a distance, into cm at the source. */
itr_status itr_sky_length_parse(const char *text, const itr_observer *observer, double *cm,
                                itr_error *err);

/** Parse "60", "60deg" or "30arcmin" into degrees. */
bool itr_degrees_parse(const char *text, double *degrees);

#endif
