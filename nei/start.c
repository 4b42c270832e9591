/* A tracer's first state. */
#include "nei/solver_private.h"

#include <float.h>

static const float HOT_START_TEMPERATURE = 1e4f; /* K */

static itr_status take_own_gas(const itr_solver *solver, const itr_block *block, size_t tracer,
                               itr_tracer_head *head, itr_error *err)
{
    itr_element_set present = solver->options.fields.mass_fractions;
    double mass_fraction[ITR_MAX_Z + 1] = {0}, sum = 0, least = 0;
    ITR_FOR_ELEMENTS (z, present) {
        mass_fraction[z] = block->mass_fraction[z][tracer];
        sum += mass_fraction[z];
        least = fmin(least, mass_fraction[z]);
        mass_fraction[z] = fmax(mass_fraction[z], 0); /* interpolation undershoots */
    }
    if (!(fabs(sum - 1) <= 0.01 && least >= -0.01))
        return itr_fail(err,
                        "tag %lld: its mass fractions sum to %g and the least is %g; they must "
                        "sum to 1 and not be negative",
                        (long long)block->tag[tracer], sum, least);
    itr_gas gas = itr_gas_of(mass_fraction, solver->problem.self_consistent ? present : 0);
    itr_gas_pack(&gas, present, head->packed_gas);
    return ITR_OK;
}

void itr_solved_take_temperatures(const itr_solver *solver, const itr_gas *gas,
                                  const itr_start *known, itr_solved *solved)
{
    const itr_ion_table *table = &solver->ion_table;
    float charge[ITR_MAX_Z + 1];
    double degree = itr_degree_of(&solver->problem, gas, solved->fraction, charge);
    double heat = -expm1((double)solved->at.log_rest), rest = exp((double)solved->at.log_rest);
    double nuclei = gas->all_nuclei, phi = 0;
    if (heat > 0) {
        double ratio = known->electron_ratio > 0 ? known->electron_ratio : 1;
        phi = fmin(fmax((ratio - rest) * degree / (heat * (1 + nuclei)), 0), 1);
        itr_ion_state *ions = solved->ion_temperatures;
        double ion_heat = itr_ion_ratio(nuclei, 0, heat, phi);
        for (int i = 0; i < table->count; i++)
            if (known->ion_ratio[table->z[i]] > 0 && ion_heat > 0)
                ions->element[i].log_heat = (int16_t)itr_ion_heat_steps(
                    (float)((known->ion_ratio[table->z[i]] - rest) / ion_heat));
        itr_ion_temperatures_update(table, ions, gas, solved->at, phi, degree, charge);
    }
    solved->electron_share = phi;
    solved->peak_electron_temperature =
        solved->at.temperature * itr_electron_ratio(nuclei, degree, rest, heat, phi);
}

/* The set-up of an explosion counts as a strong shock that takes no time. */
static void shock_at_once(const itr_solver *solver, const itr_gas *gas, itr_tracer_head *head,
                          itr_start *start, itr_solved *solved)
{
    float rise = logf(head->gas_temperature / HOT_START_TEMPERATURE) - 2.f / 3 * logf(4),
          growth = 0;
    if (!(rise > 0))
        return;
    itr_shock_effect effect = itr_shock_take(
        &(itr_shock){0}, &growth, gas,
        (itr_shock_interval){rise, HOT_START_TEMPERATURE, head->gas_temperature, true,
                             solver->problem.self_consistent, solver->options.shock_ratio});
    ITR_FOR_ELEMENTS (z, head->floors && effect.ionizes ? solver->problem.elements : 0) {
        solved->fraction[z][1] += solved->fraction[z][0];
        solved->fraction[z][0] = 0;
    }
    float charge[ITR_MAX_Z + 1];
    double degree = itr_degree_of(&solver->problem, gas, solved->fraction, charge);
    double nuclei = gas->all_nuclei, rest = expf(-rise);
    double phi = itr_shock_share(nuclei, degree, effect.lag);
    double ion_heat = itr_ion_ratio(nuclei, 0, 1 - rest, phi);
    head->watch.log_rest = -rise;
    start->electron_ratio = itr_electron_ratio(nuclei, degree, rest, 1 - rest, phi);
    for (int z = 1; z <= ITR_MAX_Z; z++)
        start->ion_ratio[z] =
            rest + ion_heat * itr_element_mass_g(z) * nuclei * gas->electrons_per_gram;
}

static int first_sample(const itr_block *block, size_t tracer)
{
    int snapshot = 0;
    while (snapshot < block->snapshots &&
           isnan(block->history[ITR_TEMPERATURE][(size_t)snapshot * block->stride + tracer]))
        snapshot++;
    return snapshot;
}

itr_status itr_tracer_complete(const itr_solver *solver, const itr_block *block, size_t tracer,
                               itr_tracer_head *head, itr_error *err)
{
    int snapshot = first_sample(block, tracer);
    if (snapshot == block->snapshots)
        return ITR_OK;
    size_t at = (size_t)snapshot * block->stride + tracer;
    if (solver->temperature != ITR_TEMPERATURE)
        head->gas_temperature = block->history[ITR_TEMPERATURE][at];
    if (solver->density != solver->gas_density)
        head->gas_density = block->history[solver->gas_density][at];
    head->incomplete = false;
    return solver->problem.common_gas ? ITR_OK : take_own_gas(solver, block, tracer, head, err);
}

itr_status itr_tracer_start(const itr_solver *solver, const itr_block *block, size_t tracer,
                            itr_tracer_head *head, itr_error *err)
{
    int snapshot = first_sample(block, tracer);
    if (snapshot == block->snapshots)
        return ITR_OK;
    size_t at = (size_t)snapshot * block->stride + tracer;
    if (!solver->problem.common_gas)
        ITR_TRY(take_own_gas(solver, block, tracer, head, err));

    const itr_solver_options *options = &solver->options;
    itr_solved_room room;
    itr_solved solved = itr_solved_in(&room);
    itr_start chosen = {.fraction = solved.fraction, .floors = options->floors};
    if (options->choose_start)
        ITR_TRY(options->choose_start(options->start_context, block, tracer, &chosen, err));
    itr_gas own;
    bool hydrogen_poor = itr_gas_is_hydrogen_poor(itr_tracer_gas(solver, head, &own));
    head->time = itr_block_time(block, snapshot, tracer);
    head->shock_time = NAN;
    head->temperature = block->history[solver->temperature][at];
    head->density = block->history[solver->density][at];
    head->gas_temperature = block->history[ITR_TEMPERATURE][at];
    head->gas_density = block->history[solver->gas_density][at];
    head->started = true;
    head->floors = chosen.floors;
    head->stays_ionized = chosen.floors && hydrogen_poor;
    const itr_gas *gas = itr_tracer_gas(solver, head, &own);

    itr_element_set settled = solver->problem.elements & ~chosen.given;
    head->started_hot = settled && chosen.temperature == 0 && chosen.shock_heat == 0 &&
                        head->temperature > options->max_initial_temperature;
    double first = chosen.electron_ratio > 0 && solver->problem.coulomb
                       ? chosen.electron_ratio * head->temperature
                       : head->temperature;
    double log_t = log10(chosen.temperature > 0 ? chosen.temperature
                         : head->started_hot    ? HOT_START_TEMPERATURE
                                                : first);
    ITR_FOR_ELEMENTS (z, settled) {
        itr_rates_equilibrium(options->rates, z, log_t, solved.fraction[z]);
        if (head->stays_ionized)
            itr_remove_neutrals(solved.fraction[z], z);
    }
    head->watch.log_rest = logf(larger(1 - (float)chosen.shock_heat, FLT_EPSILON / 2));
    if (head->started_hot)
        shock_at_once(solver, gas, head, &chosen, &solved);

    head->watch.shocked = head->watch.log_rest < 0;

    solved.at = itr_tracer_point(solver, head, gas);
    if (solver->problem.coulomb)
        itr_solved_take_temperatures(solver, gas, &chosen, &solved);
    solver->backend->start(solver->method, itr_method_state(solver, head), &solved);
    if (HAS_GPU(solver))
        itr_gpu_replace(solver->gpu, itr_method_state(solver, head));
    return ITR_OK;
}
