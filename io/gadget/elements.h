/** The columns of a Gadget-style table of mass fractions. */
#ifndef ITR_IO_GADGET_ELEMENTS_H
#define ITR_IO_GADGET_ELEMENTS_H

#include "io/gadget/header.h"

enum { ITR_GADGET_MOST_COLUMNS = 128 };

typedef struct {
    size_t columns, count; /* with no columns, a species' `column` is an array of its own */
    itr_species_column species[ITR_GADGET_MOST_COLUMNS];
    int metals; /* the column of their sum, if hydrogen is what they and helium leave */
    /* If that sum is all that is known, the solar mass fractions, whose proportions are kept among
     * the metals and between hydrogen and helium. Otherwise zeros. */
    double solar[ITR_MAX_Z + 1];
} itr_gadget_elements;

/** Learn them from the file or input.species_columns, note them in the input's fields, and report.
 *  Their count is 0 if they make no composition. Not collective. */
itr_status itr_gadget_elements_adopt(itr_input *input, const char *path,
                                     const itr_gadget_header *header, itr_gadget_elements *elements,
                                     itr_error *err);

#endif
