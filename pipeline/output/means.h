/** The mean charges of a frame, for the run's curves. They are summed from the rows on their way
 *  to the file, so they cost no pass of their own. */
#ifndef ITR_PIPELINE_OUTPUT_MEANS_H
#define ITR_PIPELINE_OUTPUT_MEANS_H

#include "control/status_writer.h"
#include "pipeline/reduce/reducer_set.h"

/** The element whose ionization a dataset such as "di/Fe" describes, or 0. */
int itr_element_described(const char *dataset);

/** A tracer's mass fraction of that element; 1 for no element, and if all have one composition. */
static inline double itr_element_share(const itr_block *block, int z, size_t slot)
{
    return z && block->mass_fraction[z] ? block->mass_fraction[z][slot] : 1;
}

typedef struct itr_means itr_means;

/** Borrows both. `block` is the one last reduced. */
itr_means *itr_means_create(const itr_result_schema *schema, const itr_block *block);
void itr_means_free(itr_means *means);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_means, itr_means_free)

void itr_means_add(itr_means *means, const itr_tag_slot *tracers, const itr_result_rows *rows);

/** Collective. They are over the tracers that are present, weighted by the element's mass. */
void itr_means_plot(itr_means *means, itr_team team, itr_status_writer *writer);

#endif
