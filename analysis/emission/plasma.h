/** A result's tracers as sources of light. Emission is linear in the ions and smooth in the
 *  temperature, so each tracer is shared among four of about a thousand temperatures, and the
 *  atomic physics is done for those alone. */
#ifndef ITR_ANALYSIS_EMISSION_PLASMA_H
#define ITR_ANALYSIS_EMISSION_PLASMA_H

#include "atomic/emission_table.h"
#include "io/result_reader.h"

#include <iontrace/elements.h>

enum { ITR_SHARES = 4 };

typedef struct {
    size_t row;               /* in the result */
    int node;                 /* the first of its temperatures */
    double share[ITR_SHARES]; /* of its mass times its electron density, at each */
} itr_emitter;

/** Sum an emitter's shares times the values at its nodes, which lie `stride` apart. */
static inline double itr_shared_sum(const double share[ITR_SHARES], const double *value,
                                    size_t stride)
{
    return share[0] * value[0] + share[1] * value[stride] + share[2] * value[2 * stride] +
           share[3] * value[3 * stride];
}

/** `g_auto(itr_plasma) gas = {0};` */
typedef struct {
    const itr_result *result;
    const itr_emission_table *table;
    GMappedFile *table_file; /* or NULL */
    size_t count;
    itr_emitter *emitters; /* in order of row */
    int nodes;
    double *kt;                   /* [node], keV, rising */
    itr_yield_place *places;      /* [node] */
    double common[ITR_MAX_Z + 1]; /* mass fractions, unless each tracer has its own */
    itr_element_set elements;     /* that emit */
    itr_element_set assumed;  /* those of them, H or He, that are in equilibrium for want of ions */
    itr_element_set unsolved; /* others that the gas holds, but that the run did not solve */
} itr_plasma;

/** `counted` has the share of each row's light that counts, or is NULL for all of every row.
 *  `elements` is 0 for all that there are. */
itr_status itr_plasma_read(const itr_result *result, const float *counted, itr_element_set elements,
                           itr_plasma *gas, itr_error *err);
void itr_plasma_clear(itr_plasma *gas);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(itr_plasma, itr_plasma_clear)

/** One element in one emitter. */
typedef struct {
    double per_gram;       /* nuclei in a gram of gas */
    const float *fraction; /* [charge] */
    double t_k;
} itr_ions;

typedef void (*itr_ion_visitor)(void *context, size_t emitter, const itr_ions *ions);

enum {
    ITR_VISIT_HEAT = 1,   /* without this, the ions' temperature is 0 */
    ITR_VISIT_SHARED = 2, /* threads share the emitters */
};

/** Visit each emitter that holds the element. Threads may visit different elements at once. */
itr_status itr_plasma_visit(const itr_plasma *gas, int z, int manner, itr_ion_visitor visit,
                            void *context, itr_error *err);

#endif
