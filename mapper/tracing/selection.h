/** Conditions on the gas at a place, which the settings trace.where and trace.source give. */
#ifndef ITR_MAPPER_TRACING_SELECTION_H
#define ITR_MAPPER_TRACING_SELECTION_H

#include "core/condition.h"
#include "io/coordinates.h"
#include "io/mesh/dump.h"

/** *out stays NULL if the setting is empty, and is to be freed even after a failure. */
itr_status itr_selection_parse(const itr_settings *settings, const char *key, itr_condition **out,
                               itr_error *err);

bool itr_selection_holds(const itr_condition *condition, const itr_coordinates *coordinates,
                         const double at[3], const itr_gas *gas);

#endif
