/** Which columns of an input or a table hold mass fractions, as far as their names tell. */
#ifndef ITR_IO_SPECIES_COLUMNS_H
#define ITR_IO_SPECIES_COLUMNS_H

#include "core/species.h"

#include <glib.h>
#include <iontrace/settings.h>

/** Append an itr_species_column for each of `names` that is a species and not `is_taken`, which
 *  may be NULL. A symbol such as P or Ti may be something else in an input, and goes by its
 *  neighbours. In a table of compositions it is always the element. */
itr_status itr_species_columns_find(const char *source, char **names, const bool *is_taken,
                                    bool in_table, GArray *columns, itr_error *err);

/** The same for an input, as input.species_columns asks. */
itr_status itr_species_columns_choose(const itr_settings *settings, const char *source,
                                      char **names, const bool *is_taken, GArray *columns,
                                      itr_error *err);

/** Whether a name that is no species may still be meant as a composition. */
bool itr_name_resembles_composition(const char *name);

/** Whether [composition] differs from its default. Only commands that reduce have it. */
bool itr_composition_is_given(const itr_settings *settings);

#endif
