/** What the gas of a mesh is made of: species, and passive scalars that stand for a mixture. */
#ifndef ITR_IO_MESH_SPECIES_H
#define ITR_IO_MESH_SPECIES_H

#include "io/mesh/dump.h"

/** A variable that holds a share of the mass. */
typedef struct {
    char variable[64];
    int isotope; /* of the alpha chain, or -1 */
    double element[ITR_MAX_Z + 1];
} itr_mesh_component;

typedef struct {
    GArray *components; /* of itr_mesh_component */
    double remainder[ITR_MAX_Z +
                     1]; /* what they leave is made of this; zeros if they must leave none */
} itr_mesh_species;

/** Find the components that the settings ask for, note them in the input's fields, and report them.
 *  Clear *species even after a failure. */
itr_status itr_mesh_species_find(itr_input *input, const itr_mesh_dump *dump,
                                 itr_mesh_species *species, itr_error *err);
void itr_mesh_species_clear(itr_mesh_species *species);

/** Give a block its mass fractions and isotopes, in `room`, from its tracers' `shares`, which are
 *  [component][ITR_FILTER_ROWS]. */
void itr_mesh_species_mix(const itr_mesh_species *species, const itr_fields *fields,
                          const float *shares, itr_species_room *room, itr_block *block);

#endif
