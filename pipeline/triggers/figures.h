/** Figures of the whole reduced state, such as "mass_fraction(di/Fe > 0.5)". They are over the
 *  tracers that a snapshot holds, and have the same bits on any number of ranks. */
#ifndef ITR_PIPELINE_TRIGGERS_FIGURES_H
#define ITR_PIPELINE_TRIGGERS_FIGURES_H

#include "core/condition.h"
#include "pipeline/reduce/reducer_set.h"

typedef struct itr_figures itr_figures;

/** Borrows the reducer set. */
itr_figures *itr_figures_create(itr_reducer_set *reducer_set);
void itr_figures_free(itr_figures *figures);

/** An itr_variable_lookup, which adds the figure if it is new. */
itr_status itr_figures_look_up(void *figures, const char *name, itr_variable *variable,
                               itr_error *err);

/** The same for a tracer's own value: "di/Fe", or with a column, "ions/Fe/24". */
itr_status itr_figures_look_up_cell(void *figures, const char *name, itr_variable *variable,
                                    itr_error *err);

/** The name of a figure, and NULL after the last. */
const char *itr_figures_name(const itr_figures *figures, int index);

/** Collective; ranks agree on the outcome. `block` is the one last reduced. */
itr_status itr_figures_measure(itr_figures *figures, const itr_block *block, itr_team team,
                               itr_error *err);

/** As last measured, by index. One that is over no tracers may be NaN. */
const double *itr_figures_values(const itr_figures *figures);

#endif
