/** Where the free electrons come from. All counts are relative to the electrons that the gas would
 *  have if fully ionized, so the free ones, the "degree" of ionization, are at most 1. */
#ifndef ITR_NEI_GAS_H
#define ITR_NEI_GAS_H

#include <iontrace/elements.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    float electrons_per_gram;    /* when fully ionized */
    float nuclei[ITR_MAX_Z + 1]; /* of each element whose ions are counted */
    float fixed_degree;          /* from the other elements */
    float fixed_coupling;        /* their part of the "coupling": the sum of n q^2 / A */
    float all_nuclei;
    float abundance[ITR_MAX_Z + 1]; /* the nuclei of every element, counted or not */
    bool stays_ionized;             /* no ion recombines to a neutral atom */
} itr_gas;

/** Neutral gas would never start to ionize without a few electrons. */
static inline float itr_gas_least_degree(const itr_gas *gas)
{
    return 1e-3f * gas->all_nuclei;
}

/** The coupling of the electrons that raise `degree` to that floor. They come from singly charged
 *  ions of the mean mass. */
static inline double itr_gas_added_coupling(const itr_gas *gas, double degree)
{
    double lacking = itr_gas_least_degree(gas) - degree;
    return lacking > 0
               ? lacking * gas->all_nuclei * gas->electrons_per_gram * ITR_ATOMIC_MASS_UNIT_G
               : 0;
}

/** q^2 / A */
static inline double itr_ion_coupling(int z, int charge)
{
    return charge * charge * ITR_ATOMIC_MASS_UNIT_G / itr_element_mass_g(z);
}

/** The elements that are plentiful enough for their ionization to change the electron density. */
itr_element_set itr_gas_donors(const double mass_fraction[ITR_MAX_Z + 1]);

/** The mass fractions have a positive sum. Elements outside `counted` are fully ionized. */
itr_gas itr_gas_of(const double mass_fraction[ITR_MAX_Z + 1], itr_element_set counted);

/** Whether hydrogen is under a tenth of the mass. */
bool itr_gas_is_hydrogen_poor(const itr_gas *gas);

/** A gas as a tracer's state holds it: with the abundances of only the elements that may be
 *  `present`. All of those are `counted`, or none. */
size_t itr_gas_packed_bytes(itr_element_set present);
void itr_gas_pack(const itr_gas *gas, itr_element_set present, float *packed);
void itr_gas_unpack(const float *packed, itr_element_set present, bool counted, itr_gas *gas);

#endif
