/** Seeds at the nodes of a lattice, whose cells reach half-way to the next node. */
#ifndef ITR_PIPELINE_SETUP_LATTICE_H
#define ITR_PIPELINE_SETUP_LATTICE_H

#include "pipeline/setup/volumes.h"

#include <glib.h>

typedef struct itr_lattice itr_lattice;

/** The lattice of all coordinates that occur in the sample, which it borrows. NULL if they are the
 *  same on some axis. */
itr_lattice *itr_lattice_find(const itr_seeding *sample);
void itr_lattice_free(itr_lattice *lattice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(itr_lattice, itr_lattice_free)

/** Whether there are as many seeds as nodes. */
bool itr_lattice_is_full(const itr_lattice *lattice);

/** The product of the steps if the lattice is even and fairly well filled, or else 0. */
double itr_lattice_cell(const itr_lattice *lattice);

/** Of an even lattice: whether seeds are commonly one step from the next, along every axis. */
bool itr_lattice_is_contiguous(const itr_lattice *lattice);

/** With `by_step`, every cell is one even step wide. Otherwise the lattice must be full. */
double itr_lattice_volume(const itr_lattice *lattice, bool by_step, const itr_seed *seed);

/** Append to an array of double the middles of the gaps along an axis, in ascending order. A gap is
 *  a stretch without seeds that is too wide to be part of their pattern. */
void itr_lattice_find_gaps(const itr_lattice *lattice, int axis, GArray *middles);

#endif
