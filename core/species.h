/** The species of a hydro code, and the elements that they have become in a remnant. */
#ifndef ITR_CORE_SPECIES_H
#define ITR_CORE_SPECIES_H

#include <iontrace/block.h>

typedef struct {
    int z; /* 0 for the neutron */
    int a; /* 0 for an element's natural mixture */
} itr_species;

/** Parse "Fe", "iron", "ni56", "Ni-56", "56Ni", "prot" or "neut" in any letter case, perhaps after
 *  "X_". */
bool itr_species_parse(const char *name, itr_species *species);

/** The element that is left once all with a half-life under 1000 years has decayed. */
int itr_species_element(itr_species species);

/** The isotopes of the alpha chain, by their number. */
extern const char *const itr_isotope_names[ITR_ISOTOPES];

static inline itr_species itr_isotope_species(int isotope)
{
    int alphas = isotope == 0 ? 1 : isotope + 2;
    return (itr_species){2 * alphas, 4 * alphas};
}

/** A species' number in the alpha chain, or -1. Natural helium, carbon and so on up to calcium
 *  count as their main isotope. */
int itr_species_isotope(itr_species species);

/** The symbols of a set, with `separator` between them. Free them with g_free. */
char *itr_elements_join(itr_element_set set, const char *separator);

/** Note that a run's tracers have a species. */
void itr_fields_add_species(itr_fields *fields, itr_species species);

/** Where particle records hold a species' mass fraction. */
typedef struct {
    int column;
    itr_species species;
} itr_species_column;

#endif
