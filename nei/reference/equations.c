#include "nei/reference/equations.h"

#include "nei/coulomb.h"

/* The mean of the density over the first share `u` of the interval's duration, and the density
 * then, both relative to the density at its start. */
static void follow_density(const itr_equations *equations, double u, double *mean, double *density)
{
    double log_ratio = (double)equations->interval.end.log_density - equations->from.log_density;
    if (equations->problem->options->between == ITR_BETWEEN_LINEAR) {
        *density = (1 - u) + u * exp(log_ratio);
        *mean = (1 + *density) / 2;
    } else {
        double size = (1 - u) + u * exp(-log_ratio / 3);
        *density = 1 / (size * size * size);
        *mean = (1 + size) / (2 * size * size);
    }
}

double itr_equations_duration(const itr_equations *equations)
{
    double mean, last;
    follow_density(equations, 1, &mean, &last);
    return equations->interval.exposure / (mean * exp((double)equations->from.log_density));
}

static double between(double from, double to, double progress)
{
    return from + progress * (to - from);
}

itr_flow itr_equations_flow(const itr_equations *equations, double elapsed)
{
    const itr_point *from = &equations->from, *to = &equations->interval.end;
    double whole_mean, mean, density;
    follow_density(equations, 1, &whole_mean, &density);
    follow_density(equations, elapsed, &mean, &density);
    double progress = elapsed * mean / whole_mean, first = from->temperature;
    return (itr_flow){.progress = progress,
                      .temperature = first * pow(to->temperature / first, progress),
                      .density = density * exp((double)from->log_density),
                      .log_density = between(from->log_density, to->log_density, progress),
                      .log_rest = fmin(between(from->log_rest, to->log_rest, progress), 0)};
}

double itr_equations_degree(const itr_equations *equations, const double *above)
{
    double degree = equations->gas->fixed_degree;
    ITR_FOR_ELEMENTS (z, equations->problem->elements)
        for (int q = 0; q < z; q++)
            degree += equations->gas->nuclei[z] * *above++;
    return degree;
}

/* x_e, the free electrons for each nucleus. */
static double free_electrons(const itr_gas *gas, double degree)
{
    return fmax(degree, itr_gas_least_degree(gas)) / gas->all_nuclei;
}

double itr_equations_electron_temperature(const itr_equations *equations, const itr_flow *flow,
                                          itr_unknowns now)
{
    if (!equations->problem->coulomb)
        return flow->temperature;
    double f = exp(flow->log_rest), heat = -expm1(flow->log_rest);
    double z = 1 / (double)equations->gas->all_nuclei;
    double x_e = free_electrons(equations->gas, now.degree);
    double t_e = flow->temperature * (f + now.phi * (1 + z) * heat / x_e);
    return fmax(t_e, flow->temperature * f / 2); /* the integrator may try any phi */
}

static void look_up_rates(itr_equations *equations, double t_e)
{
    if (t_e == equations->rates_temperature)
        return;
    equations->rates_temperature = t_e;
    double *up = equations->ionization, *down = equations->recombination, log_t = log10(t_e);
    ITR_FOR_ELEMENTS (z, equations->problem->elements) {
        itr_rates_log_at(equations->problem->options->rates, z, log_t, up, down);
        for (int q = 0; q < z; q++) {
            up[q] = up[q] > -100 ? exp(up[q]) : 0;
            down[q] = down[q] > -100 ? exp(down[q]) : 0;
        }
        down[0] = equations->gas->stays_ionized ? 0 : down[0];
        up += z, down += z;
    }
}

/* The net fraction that goes from charge q to q + 1 in a second. The difference between two
 * neighbouring links is the manual's dy_q/dt. */
static void ionize(const itr_equations *equations, double n_e, const double *above, double *change)
{
    int link = 0;
    ITR_FOR_ELEMENTS (z, equations->problem->elements)
        for (int q = 0; q < z; q++, link++) {
            double y = (q > 0 ? above[link - 1] : 1) - above[link];
            double y_next = above[link] - (q + 1 < z ? above[link + 1] : 0);
            change[link] =
                n_e * (equations->ionization[link] * y - equations->recombination[link] * y_next);
        }
}

/* The sum of n q^2 / A over the ions, relative to the electrons of fully ionized gas. */
static double coupling_of(const itr_equations *equations, itr_unknowns now)
{
    const itr_gas *gas = equations->gas;
    double coupling = gas->fixed_coupling + itr_gas_added_coupling(gas, now.degree);
    ITR_FOR_ELEMENTS (z, equations->problem->elements) {
        double squares = 0;
        for (int q = 0; q < z; q++)
            squares += (2 * q + 1) * *now.above++;
        coupling += gas->nuclei[z] * itr_ion_coupling(z, 1) * squares;
    }
    return fmax(coupling, 0);
}

/* d phi / dt */
static double heat_electrons(const itr_equations *equations, const itr_flow *flow, itr_unknowns now,
                             double t_e)
{
    const itr_interval *interval = &equations->interval;
    double x_e = free_electrons(equations->gas, now.degree);
    double log_n_e = flow->log_density + log(x_e * equations->gas->all_nuclei);
    double t_eq =
        ITR_SPITZER * t_e * sqrt(t_e) /
        (flow->density * coupling_of(equations, now) * itr_coulomb_log(log_n_e, log(t_e)));
    double collisions = (x_e * (1 - now.phi) - now.phi) / t_eq;

    double heat = fmax((double)equations->from.log_rest - interval->end.log_rest, 0);
    double heating = heat * flow->density / interval->exposure; /* dH / dt */
    double share = x_e / (x_e + interval->lag);
    double shocks = (share - now.phi) * heating / fmax(-expm1(flow->log_rest), 1e-14);
    return collisions + shocks;
}

void itr_equations_evaluate(itr_equations *equations, const itr_flow *flow, itr_unknowns now,
                            itr_changes *change)
{
    double n_e = flow->density * fmax(now.degree, itr_gas_least_degree(equations->gas));
    double t_e = itr_equations_electron_temperature(equations, flow, now);
    bool has_heat = equations->from.log_rest < 0 || equations->interval.end.log_rest < 0;
    look_up_rates(equations, t_e);
    ionize(equations, n_e, now.above, change->above);
    change->phi =
        equations->problem->coulomb && has_heat ? heat_electrons(equations, flow, now, t_e) : 0;
    change->age = n_e;
}
