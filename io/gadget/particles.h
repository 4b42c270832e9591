/** From the gas particles of one Gadget-style file to blocks. Nothing here is collective. */
#ifndef ITR_IO_GADGET_PARTICLES_H
#define ITR_IO_GADGET_PARTICLES_H

#include "io/dumps.h"
#include "io/gadget/elements.h"

/** What holds for all files of a run. */
typedef struct {
    bool is_comoving;
    double gamma;
    double electron_unit;   /* cm^-3, if the settings give it */
    int64_t first_with_gas; /* of the snapshots */
    itr_gadget_elements elements;
} itr_gadget_model;

/** The mean molecular weight for which internal energies become temperatures, if fully ionized. */
double itr_gadget_molecular_weight(void);

/** Some rows of a file, and where they go. */
typedef struct {
    const itr_input *input;
    const itr_gadget_model *model;
    const char *path;
    const itr_gadget_header *header;
    itr_share rows;
    int64_t snapshot;
    bool frame;
    itr_dump_walk *walk;
    itr_block_sink sink;
    void *context;
} itr_gadget_part;

/** On up to input->threads at once. */
itr_status itr_gadget_particles_read(itr_gadget_part part, itr_error *err);

#endif
