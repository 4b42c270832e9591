/** Volumes of seeds that lie anywhere, from the distances to their neighbours. */
#ifndef ITR_PIPELINE_SETUP_SPACING_H
#define ITR_PIPELINE_SETUP_SPACING_H

#include "pipeline/setup/volumes.h"

#include <glib.h>

typedef struct itr_spacing itr_spacing;

/** Borrows the sample, which extends along every axis. NULL if the seeds are too few to find
 *  their edge, or lie along lines, in sheets or on top of each other. */
itr_spacing *itr_spacing_measure(const itr_seeding *sample);
void itr_spacing_free(itr_spacing *spacing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_spacing, itr_spacing_free)

/** Whether one law holds everywhere, such as equal volumes or equal masses. */
bool itr_spacing_is_uniform(const itr_spacing *spacing);

/** The product of the sides of a seed's cell, on average; NaN if `spacing` is NULL. */
double itr_spacing_cell(const itr_spacing *spacing);

double itr_spacing_volume(const itr_spacing *spacing, const itr_seed *seed);

/** To follow "seeded ". The text is static. */
const char *itr_spacing_describe(const itr_spacing *spacing);

#endif
