/** Quantities by name: a dataset ("di/Fe"), one of its columns ("ions/Fe/24"), a derived one
 *  ("column/Fe/24"), or light ("band/0.5-2"). */
#ifndef ITR_ANALYSIS_VIEW_LOOKUP_H
#define ITR_ANALYSIS_VIEW_LOOKUP_H

#include "analysis/observer/observer.h"
#include "analysis/quantity/quantity.h"

/** Fills a zeroed quantity, which the caller clears even on failure. */
itr_status itr_quantity_read(const itr_result *result, const char *name, itr_quantity *quantity,
                             itr_error *err);

/** The same, with light as an observer records it. */
itr_status itr_quantity_observe(const itr_result *result, const char *name,
                                const itr_observer *observer, itr_quantity *quantity,
                                itr_error *err);

/** The same again, for one that must not be negative. */
itr_status itr_weight_read(const itr_result *result, const char *name, const itr_observer *observer,
                           itr_quantity *weight, itr_error *err);

#endif
