/** What one file of a Gadget-style snapshot says of itself. Nothing here is collective. */
#ifndef ITR_IO_GADGET_HEADER_H
#define ITR_IO_GADGET_HEADER_H

#include "io/gadget/listing.h"
#include "io/reader.h"

/** The datasets that are read. The first are the history fields. */
enum {
    ITR_GADGET_ENERGY = ITR_HISTORY_FIELDS,
    ITR_GADGET_ELECTRONS, /* free ones per hydrogen nucleus */
    ITR_GADGET_POSITION,
    ITR_GADGET_VELOCITY,
    ITR_GADGET_MASS,
    ITR_GADGET_ID,
    ITR_GADGET_CHILD,
    ITR_GADGET_ELEMENTS,
    ITR_GADGET_ELEMENT, /* EAGLE has a dataset for each of nine */
    ITR_GADGET_KEPT = ITR_GADGET_ELEMENT + 9,
    ITR_GADGET_LINEAGE =
        ITR_GADGET_KEPT +
        ITR_MAX_KEPT, /* GIZMO's generations or SWIFT's progenitors; any file may lack it */
    ITR_GADGET_ARRAYS
};

/** Plain data, which ranks pass to each other. What the file does not state is 0. */
typedef struct {
    int64_t rows, total; /* gas particles in this file, and in the whole snapshot */
    int files;           /* of the snapshot */
    int dimensions;
    bool is_swift, has_cells, is_spherical;
    enum { ITR_GADGET_STATIC, ITR_GADGET_COMOVING, ITR_GADGET_EITHER } space;
    double time;      /* in code units; the scale factor in a comoving run, except from SWIFT */
    double expansion; /* the scale factor, if the run is comoving */
    double age;       /* s, at that scale factor; NaN if it cannot be told */
    double length, mass, velocity, temperature; /* units in cgs, with h divided out */
    double h;                                   /* that was divided out */
    double electron_density;                    /* unit in cm^-3, if SWIFT's */
    double gamma;
    double box, omega; /* the box's side in code units, and the density parameter of matter */
    unsigned origin;   /* a hash of the name of the initial conditions, unless that is a snapshot */
    unsigned parameters; /* a hash of them all, in a snapshot's first file */
    double written;      /* when the file was last changed, in s */
    double common_mass;  /* of all particles, in code units */
    char kept_name[ITR_MAX_KEPT][ITR_KEPT_NAME_BYTES]; /* as the file spells them */
    signed char name[ITR_GADGET_ARRAYS]; /* for itr_gadget_array_name, if it has rows */
} itr_gadget_header;

itr_status itr_gadget_header_read(const itr_input *input, const itr_gadget_name *name,
                                  itr_gadget_header *header, itr_error *err);

/** Whether the code makes gas particles only by splitting others, as AREPO and SWIFT do. */
static inline bool itr_gadget_only_splits(const itr_gadget_header *header)
{
    return header->has_cells || header->is_swift;
}

/** The name of a dataset in PartType0, or NULL if the file lacks it or it is not needed. */
const char *itr_gadget_array_name(const itr_input *input, const itr_gadget_header *header,
                                  int array);

/** Fail unless two files have the same quantities. */
itr_status itr_gadget_conform(const char *path, const itr_gadget_header *header,
                              const char *other_path, const itr_gadget_header *other,
                              itr_error *err);

#endif
