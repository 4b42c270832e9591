/** Spherical Lagrangian hydrodynamics of an ideal gas, in cgs. */
#ifndef TYPE_IA_HYDRO_H
#define TYPE_IA_HYDRO_H

#include <stdint.h>

typedef struct {
    double mass, particles_per_g;
    double radius, velocity; /* of the outer face */
    double energy;           /* thermal, per gram */
    double density;
    double viscosity; /* the pressure that spreads a shock over a few zones */
} zone;

typedef struct {
    zone *zones; /* from the centre outward; the last face is a wall */
    int count;
    int64_t step;
    double time_s, floor_k;
} gas;

double sphere_volume(double radius);
double zone_temperature(const zone *self);
double zone_energy_at(const zone *self, double kelvin);

/** Borrows the zones, and works out their densities. */
gas gas_start(zone *zones, int count, double time_s, double floor_k);

/** Take one stable step, which ends no later than `end_s`. */
void gas_step(gas *self, double end_s);

/** Kinetic and thermal. */
double gas_energy(const gas *self);

#endif
