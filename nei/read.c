/* A tracer's state as users see it. */
#include "nei/solver_private.h"

/* Clip the fractions at zero and scale them to a sum of 1. False if that is more than a touch. */
static bool normalize(double *fraction, int z, double tolerance)
{
    double sum = 0;
    for (int q = 0; q <= z; q++) {
        fraction[q] = fraction[q] > 0 ? fraction[q] : 0;
        sum += fraction[q];
    }
    double scale = 1 / sum;
    for (int q = 0; q <= z; q++)
        fraction[q] *= scale;
    return fabs(sum - 1) <= z * tolerance;
}

/* Temperatures that the solver has found. */
static void share_heat(const itr_solver *solver, const itr_gas *gas, const itr_solved *solved,
                       double degree, double temperature, itr_ionization *out)
{
    const itr_ion_table *table = &solver->ion_table;
    double nuclei = gas->all_nuclei, phi = solved->electron_share;
    double heat = out->shock_heat, rest = exp((double)solved->at.log_rest);
    out->electron_temperature = temperature * itr_electron_ratio(nuclei, degree, rest, heat, phi);
    out->peak_electron_temperature =
        fmax(solved->peak_electron_temperature, out->electron_temperature);
    out->ion_temperature = temperature * itr_ion_ratio(nuclei, rest, heat, phi);
    itr_ion_state *ions = solved->ion_temperatures;
    if (heat > 0 && (ions->fresh > 0 || ions->patience < INFINITY)) {
        float charge[ITR_MAX_Z + 1];
        ITR_FOR_ELEMENTS (z, solver->problem.elements)
            charge[z] = (float)out->mean_charge[z];
        itr_ion_temperatures_update(table, ions, gas, solved->at, phi, degree, charge);
    }
    double cold = temperature * rest, ion_heat = out->ion_temperature - cold;
    for (int i = 0; i < table->count; i++)
        out->ion_temperatures[table->z[i]] = cold + ion_heat * itr_ion_relative_heat(ions, i);
}

/* With the input's electron temperature, the ions have the energy that is left. */
static double ions_beside_column(const itr_tracer_head *head, const itr_gas *gas, double degree,
                                 double heat)
{
    double nuclei = gas->all_nuclei, temperature = head->gas_temperature;
    double energy = temperature * (nuclei + degree * (1 - heat) + heat);
    return fmax((energy - degree * head->temperature) / nuclei,
                fmin(temperature, (double)head->temperature));
}

itr_status itr_solver_finish(itr_solver *solver, int thread, void *copies, size_t count,
                             itr_error *err)
{
    for (size_t i = 0; solver->backend->finish && i < count; i++) {
        const itr_tracer_head *head = (itr_tracer_head *)((char *)copies + i * solver->state_bytes);
        itr_gas own;
        ITR_TRY(solver->backend->finish(solver->method, thread, itr_method_state(solver, head),
                                        itr_tracer_gas(solver, head, &own), i + 1 == count, err));
    }
    return ITR_OK;
}

itr_status itr_solver_read(itr_solver *solver, const void *bytes, itr_ionization *out,
                           itr_error *err)
{
    const itr_tracer_head *head = bytes;
    itr_gas own;
    const itr_gas *gas = itr_tracer_gas(solver, head, &own);
    itr_solved_room room;
    itr_solved solved = itr_solved_in(&room);
    solved.fraction = out->fraction;
    ITR_TRY(
        solver->backend->read(solver->method, itr_method_state(solver, head), gas, &solved, err));
    double degree = gas->fixed_degree;
    ITR_FOR_ELEMENTS (z, solver->problem.elements) {
        if (!normalize(out->fraction[z], z, solver->options.tolerance))
            return itr_fail(err, "the %s solver lost track of %s with this rate table",
                            solver->name, itr_element_symbol(z));
        out->mean_charge[z] = itr_mean_charge(out->fraction[z], z);
        degree += gas->nuclei[z] * out->mean_charge[z];
    }
    degree = fmax(degree, itr_gas_least_degree(gas));
    out->electron_density = degree * head->density * itr_electrons_per_density(solver, gas);
    out->age = solved.age;
    out->shock_time = head->shock_time;
    out->shock_age = isnan(head->shock_time) ? 0 : solved.shock_age;
    out->shock_heat = 0 - expm1((double)head->watch.log_rest);
    out->age_in_jumps = degree * head->exposure_in_jumps;
    out->samples_outside = head->samples_outside;
    out->started_hot = head->started_hot;
    out->stays_ionized = head->stays_ionized;
    out->rescued = solved.rescued;
    if (solver->problem.coulomb) {
        solved.at = itr_tracer_point(solver, head, gas);
        share_heat(solver, gas, &solved, degree, solved.at.temperature, out);
        /* The electrons' temperature is not known at every sample. */
        out->samples_outside += log10(out->peak_electron_temperature) >
                                itr_rates_grid(solver->options.rates).last_log_t;
        return ITR_OK;
    }
    out->electron_temperature = head->temperature;
    out->peak_electron_temperature = head->peak_temperature;
    out->ion_temperature = solver->temperature == ITR_TEMPERATURE
                               ? head->temperature
                               : ions_beside_column(head, gas, degree, out->shock_heat);
    ITR_FOR_ELEMENTS (z, solver->problem.elements)
        out->ion_temperatures[z] = out->ion_temperature;
    return ITR_OK;
}
