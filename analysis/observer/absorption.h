/** Absorption by interstellar gas and dust, as in XSPEC's tbabs with the abundances of Wilms, Allen
 *  & McCray 2000 (ApJ 542, 914). */
#ifndef ITR_ANALYSIS_OBSERVER_ABSORPTION_H
#define ITR_ANALYSIS_OBSERVER_ABSORPTION_H

/** The share of photons that pass a column of hydrogen atoms, in cm^-2. The data span 0.1 to 20
 *  keV, and beyond them the cross section goes on as a power law. */
double itr_transmission(double kev, double column_cm2);

#endif
