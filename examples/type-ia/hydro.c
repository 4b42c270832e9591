/* The scheme of von Neumann and Richtmyer (1950): velocities at the faces, all else in the zones,
 * and an artificial viscosity where gas is compressed. A step is a kick, a drift and a kick. */
#include "hydro.h"

#include <iontrace/constants.h>
#include <math.h>

#define GAMMA (5.0 / 3)
#define COURANT 0.4
#define QUADRATIC_VISCOSITY 2.0
#define LINEAR_VISCOSITY 0.3 /* damps the ringing behind a shock */
#define MOST_AGEING 0.01     /* of a step, so that free expansion is resolved */

static const zone CENTRE;

double sphere_volume(double radius)
{
    return 4 * M_PI / 3 * radius * radius * radius;
}

double zone_energy_at(const zone *self, double kelvin)
{
    return self->particles_per_g * ITR_BOLTZMANN_ERG_K * kelvin / (GAMMA - 1);
}

double zone_temperature(const zone *self)
{
    return self->energy / zone_energy_at(self, 1);
}

static const zone *inside(const gas *self, int i)
{
    return i > 0 ? &self->zones[i - 1] : &CENTRE;
}

static double density_of(const gas *self, int i)
{
    const zone *each = &self->zones[i];
    return each->mass / (sphere_volume(each->radius) - sphere_volume(inside(self, i)->radius));
}

static double sound_speed(const zone *self)
{
    return sqrt(GAMMA * (GAMMA - 1) * self->energy);
}

static double total_pressure(const zone *self)
{
    return (GAMMA - 1) * self->density * self->energy + self->viscosity;
}

gas gas_start(zone *zones, int count, double time_s, double floor_k)
{
    gas self = {zones, count, .time_s = time_s, .floor_k = floor_k};
    for (int i = 0; i < count; i++)
        zones[i].density = density_of(&self, i);
    return self;
}

static double stable_step(const gas *self)
{
    double step = MOST_AGEING * self->time_s;
    for (int i = 0; i < self->count; i++) {
        const zone *each = &self->zones[i], *inner = inside(self, i);
        double closing = fmax(inner->velocity - each->velocity, 0);
        step = fmin(step, COURANT * (each->radius - inner->radius) /
                              (sound_speed(each) + 2 * QUADRATIC_VISCOSITY * closing));
    }
    return step;
}

static void kick(gas *self, double step)
{
    for (zone *each = self->zones; each < self->zones + self->count - 1; each++) {
        double force = 4 * M_PI * each->radius * each->radius *
                       (total_pressure(each) - total_pressure(each + 1));
        each->velocity += step * force / ((each->mass + each[1].mass) / 2);
    }
}

static void drift(gas *self, double step)
{
    for (int i = 0; i < self->count; i++) {
        zone *each = &self->zones[i];
        each->radius += step * each->velocity;
        double density = density_of(self, i), growth = 1 / density - 1 / each->density;
        double closing = growth < 0 ? fmax(inside(self, i)->velocity - each->velocity, 0) : 0;
        each->viscosity = density * closing *
                          (QUADRATIC_VISCOSITY * closing + LINEAR_VISCOSITY * sound_speed(each));
        /* The exact adiabat, with the viscosity's work added half-way along it. */
        double half_adiabat = pow(density / each->density, (GAMMA - 1) / 2);
        each->energy = (each->energy * half_adiabat - each->viscosity * growth) * half_adiabat;
        each->energy = fmax(each->energy, zone_energy_at(each, self->floor_k));
        each->density = density;
    }
}

void gas_step(gas *self, double end_s)
{
    double next_s = fmin(self->time_s + stable_step(self), end_s), step = next_s - self->time_s;
    kick(self, step / 2);
    drift(self, step);
    kick(self, step / 2);
    self->time_s = next_s;
    self->step++;
}

double gas_energy(const gas *self)
{
    double sum = 0;
    for (int i = 0; i < self->count; i++) {
        const zone *each = &self->zones[i];
        double inner = inside(self, i)->velocity, outer = each->velocity;
        sum += each->mass * (each->energy + (inner * inner + outer * outer) / 4);
    }
    return sum;
}
