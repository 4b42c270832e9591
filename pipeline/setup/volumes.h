/** The volume that each tracer stands for, from where all of them were seeded. */
#ifndef ITR_PIPELINE_SETUP_VOLUMES_H
#define ITR_PIPELINE_SETUP_VOLUMES_H

#include "core/team.h"
#include "io/coordinates.h"

#include <stdint.h>

typedef struct {
    int64_t tag;
    float at[3]; /* in the simulation's coordinates */
    float density;
} itr_seed;

/** Some tracers of the first snapshot. */
typedef struct {
    const itr_coordinates *coordinates;
    int axes, threads;
    itr_seed *seeds;
    size_t count;
    int64_t total; /* of all ranks; set by itr_volumes_find */
    double share;  /* of the input's tracers that the run has; their volumes fill the whole */
} itr_seeding;

/** Collective: set the volumes of this rank's seeds, in cm^3, whatever the number of ranks. A
 *  length that the run lacks counts as 1 cm. Returns how they were seeded, in words, or NULL if
 *  no volumes can be told from where they lie. */
const char *itr_volumes_find(itr_seeding mine, itr_team team, double *volumes);

#endif
