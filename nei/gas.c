#include "nei/gas.h"

/* Taking an element this rare as fully ionized adds under 0.1% to the fewest electrons allowed. */
static const double LEAST_DONOR_MASS_FRACTION = 1e-6;

itr_element_set itr_gas_donors(const double mass_fraction[ITR_MAX_Z + 1])
{
    itr_element_set donors = 0;
    for (int z = 1; z <= ITR_MAX_Z; z++)
        donors |= mass_fraction[z] >= LEAST_DONOR_MASS_FRACTION ? ITR_ELEMENT(z) : 0;
    return donors;
}

itr_gas itr_gas_of(const double mass_fraction[ITR_MAX_Z + 1], itr_element_set counted)
{
    double nuclei[ITR_MAX_Z + 1], mass = 0, all_nuclei = 0, electrons = 0, fixed = 0, coupling = 0;
    for (int z = 1; z <= ITR_MAX_Z; z++) {
        nuclei[z] = mass_fraction[z] / itr_element_mass_g(z);
        mass += mass_fraction[z];
        all_nuclei += nuclei[z];
        electrons += z * nuclei[z];
        fixed += counted & ITR_ELEMENT(z) ? 0 : z * nuclei[z];
        coupling +=
            counted & ITR_ELEMENT(z) || nuclei[z] == 0 ? 0 : itr_ion_coupling(z, z) * nuclei[z];
    }
    itr_gas gas = {.electrons_per_gram = electrons / mass,
                   .fixed_degree = fixed / electrons,
                   .fixed_coupling = coupling / electrons,
                   .all_nuclei = all_nuclei / electrons};
    for (int z = 1; z <= ITR_MAX_Z; z++) {
        gas.abundance[z] = nuclei[z] / electrons;
        gas.nuclei[z] = counted & ITR_ELEMENT(z) ? gas.abundance[z] : 0;
    }
    return gas;
}

bool itr_gas_is_hydrogen_poor(const itr_gas *gas)
{
    return gas->abundance[1] * gas->electrons_per_gram * itr_element_mass_g(1) < 0.1;
}

enum { ELECTRONS_PER_GRAM, ALL_NUCLEI, FIXED_COUPLING, ABUNDANCES };

size_t itr_gas_packed_bytes(itr_element_set present)
{
    return sizeof(float) * (ABUNDANCES + __builtin_popcount(present));
}

void itr_gas_pack(const itr_gas *gas, itr_element_set present, float *packed)
{
    packed[ELECTRONS_PER_GRAM] = gas->electrons_per_gram;
    packed[ALL_NUCLEI] = gas->all_nuclei;
    packed[FIXED_COUPLING] = gas->fixed_coupling;
    packed += ABUNDANCES;
    ITR_FOR_ELEMENTS (z, present)
        *packed++ = gas->abundance[z];
}

void itr_gas_unpack(const float *packed, itr_element_set present, bool counted, itr_gas *gas)
{
    *gas = (itr_gas){.electrons_per_gram = packed[ELECTRONS_PER_GRAM],
                     .all_nuclei = packed[ALL_NUCLEI],
                     .fixed_coupling = packed[FIXED_COUPLING],
                     .fixed_degree = !counted};
    packed += ABUNDANCES;
    ITR_FOR_ELEMENTS (z, present) {
        gas->abundance[z] = *packed++;
        gas->nuclei[z] = counted ? gas->abundance[z] : 0;
    }
}
