/** A result's tracers as sources of light. Emission is linear in the ions and smooth in the
 *  temperature, so each tracer is shared among four of a few thousand temperatures, and the atomic
 *  physics is done for those alone. */
#ifndef ITR_ANALYSIS_EMISSION_PLASMA_H
#define ITR_ANALYSIS_EMISSION_PLASMA_H

#include "io/result_reader.h"

#include <iontrace/elements.h>

enum { ITR_SHARES = 4 };

typedef struct {
    size_t row;               /* in the result */
    int node;                 /* the first of its temperatures */
    double share[ITR_SHARES]; /* of its mass times its electron density, at each */
} itr_emitter;

/** `g_auto(itr_plasma) gas = {0};` */
typedef struct {
    const itr_result *result;
    size_t count;
    itr_emitter *emitters; /* in order of row */
    int nodes;
    double *kt;               /* [node], keV, rising */
    itr_element_set elements; /* that emit */
    itr_element_set assumed;  /* those of them, H or He, that are in equilibrium for want of ions */
    itr_element_set unsolved; /* others that the gas holds, but that the run did not solve */
} itr_plasma;

/** `counted` has the share of each row's light that counts, or is NULL for all of every row.
 *  `elements` is 0 for all that there are. */
itr_status itr_plasma_read(const itr_result *result, const float *counted, itr_element_set elements,
                           itr_plasma *gas, itr_error *err);
void itr_plasma_clear(itr_plasma *gas);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_plasma, itr_plasma_clear)

/** Gets an emitter's number, and its ions of each charge in a gram of gas. */
typedef void (*itr_ion_visitor)(void *context, size_t emitter, const double *ions_per_gram);

/** Visit each emitter that holds the element. */
itr_status itr_plasma_visit(const itr_plasma *gas, int z, itr_ion_visitor visit, void *context,
                            itr_error *err);

#endif
