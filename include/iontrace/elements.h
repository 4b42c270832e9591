/** The elements from hydrogen to zinc. Arrays over elements are indexed by atomic number. */
#ifndef IONTRACE_ELEMENTS_H
#define IONTRACE_ELEMENTS_H

#include <iontrace/constants.h>
#include <iontrace/error.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { ITR_MAX_Z = 30 };

/** Bit z is set for each element in the set. */
typedef uint32_t itr_element_set;
#define ITR_ELEMENT(z) ((itr_element_set)1 << (z))
#define ITR_ALL_ELEMENTS (ITR_ELEMENT(ITR_MAX_Z + 1) - ITR_ELEMENT(1))

/** The next element of a set after z, or 0. */
static inline int itr_element_after(itr_element_set set, int z)
{
    itr_element_set later = set >> (z + 1);
    return later ? z + 1 + __builtin_ctz(later) : 0;
}

/** A loop over a set, with z rising. */
#define ITR_FOR_ELEMENTS(z, set)                                                                   \
    for (int(z) = itr_element_after(set, 0); (z) != 0; (z) = itr_element_after(set, z))

const char *itr_element_symbol(int z);

/** The atomic number of a symbol in any letter case, or 0. */
int itr_element_find(const char *symbol);

/** The mean mass of an atom, in g. */
double itr_element_mass_g(int z);

/** Parse "O,Si,Fe" or "all". */
itr_status itr_elements_parse(const char *text, itr_element_set *set, itr_error *err);

/** Parse "O:0.6,Si:0.4", which must sum to 1 within 1% and is then scaled to 1, or the name of a
 *  set such as "solar", which has H, He, C, N, O, Ne, Mg, Si, S, Ar, Ca, Fe and Ni. */
itr_status itr_composition_parse(const char *text, double mass_fraction[ITR_MAX_Z + 1],
                                 itr_error *err);

#ifdef __cplusplus
}
#endif
#endif
