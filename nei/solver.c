/* A solver's life: setting it up, and its states' way to and from a GPU. */
#include "nei/reference/reference.h"
#include "nei/solver_private.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const float HOTTEST_GAS = 1e13f; /* K, where the electrons may be colder */

static bool counts_electrons(const itr_solver_options *options)
{
    return options->self_consistent && !options->fields.history[ITR_ELECTRON_DENSITY];
}

itr_element_set itr_solver_elements(const itr_solver_options *options)
{
    itr_element_set own = options->fields.mass_fractions;
    if (!counts_electrons(options))
        return options->elements;
    return options->elements | (own ? own : itr_gas_donors(options->mass_fraction));
}

static itr_status set_up_gpu(itr_solver *solver, itr_error *err)
{
    if (solver->options.method != ITR_SOLVER_FAST)
        return itr_misuse(err, "only the fast solver runs on a GPU; use --device cpu");
    itr_status status = ITR_WITH_CUDA ? itr_gpu_create(solver->method, &solver->gpu, err)
                                      : itr_fail(err, "this program was built without nvcc");
    return itr_error_in("no usable GPU, so use --device cpu", status, err);
}

double itr_degree_of(const itr_problem *problem, const itr_gas *gas,
                     double (*fraction)[ITR_MAX_Z + 1], float charge[ITR_MAX_Z + 1])
{
    double degree = gas->fixed_degree;
    ITR_FOR_ELEMENTS (z, problem->elements) {
        charge[z] = (float)itr_mean_charge(fraction[z], z);
        degree += gas->nuclei[z] * charge[z];
    }
    return fmax(degree, itr_gas_least_degree(gas));
}

/* Gas that is given by its electron density alone is taken for hydrogen. */
static itr_status set_up_gas(itr_solver *solver, itr_error *err)
{
    const itr_solver_options *options = &solver->options;
    itr_problem *problem = &solver->problem;
    itr_element_set present = options->fields.mass_fractions;
    if (!present) {
        present = itr_gas_donors(options->mass_fraction);
        if (!present && (problem->coulomb || solver->density == ITR_DENSITY))
            return itr_fail(err,
                            "the solver needs the gas's composition, but mass_fraction is empty");
        const double hydrogen[ITR_MAX_Z + 1] = {[1] = 1};
        solver->gas[0] = solver->gas[1] =
            itr_gas_of(present ? options->mass_fraction : hydrogen,
                       problem->self_consistent ? problem->elements : 0);
        solver->gas[1].stays_ionized = true;
        problem->common_gas = solver->gas;
    }
    itr_ion_table *table = &solver->ion_table;
    table->counted = problem->self_consistent ? problem->elements : 0;
    ITR_FOR_ELEMENTS (z, present | problem->elements) {
        table->z[table->count] = z;
        table->mass[table->count] = (float)(1 / itr_ion_coupling(z, 1));
        table->per_mass[table->count++] = (float)itr_ion_coupling(z, 1);
    }
    table->padded = (table->count + ITR_ION_VECTOR - 1) / ITR_ION_VECTOR * ITR_ION_VECTOR;
    problem->ion_table = table;
    problem->ion_bytes = problem->coulomb ? ITR_ION_BYTES(table->count) : 0;
    return ITR_OK;
}

static itr_status set_up(itr_solver *solver, itr_error *err)
{
    const itr_solver_options *options = &solver->options;
    const bool *has = options->fields.history;
    itr_element_set elements = itr_solver_elements(options);
    int missing = itr_element_after(elements & ~itr_rates_elements(options->rates), 0);
    if (missing)
        return itr_fail(err, "the rate table has no %s", itr_element_symbol(missing));

    bool column = options->electron_temperature == ITR_TE_COLUMN;
    bool coulomb = options->electron_temperature == ITR_TE_COULOMB;
    if (column && !has[ITR_ELECTRON_TEMPERATURE])
        return itr_fail(err, "electrons.temperature is column, but the input has no electron "
                             "temperature; name its column with input.electron_temperature_column");
    solver->temperature = column ? ITR_ELECTRON_TEMPERATURE : ITR_TEMPERATURE;
    solver->density = has[ITR_ELECTRON_DENSITY] ? ITR_ELECTRON_DENSITY : ITR_DENSITY;
    solver->coldest = pow(10, itr_rates_grid(options->rates).first_log_t);
    solver->hottest = coulomb ? HOTTEST_GAS : pow(10, itr_rates_grid(options->rates).last_log_t);
    solver->after_heat_lag = itr_after_heat_lag(options->shock_ratio);
    solver->gas_density = has[ITR_DENSITY] ? ITR_DENSITY : ITR_ELECTRON_DENSITY;
    solver->problem = (itr_problem){.options = options,
                                    .elements = elements,
                                    .self_consistent = counts_electrons(options),
                                    .coulomb = coulomb,
                                    .reference = itr_reference_new(&solver->problem)};
    if (!solver->problem.reference)
        return itr_fail(err, "no memory for a solver");
    ITR_TRY(set_up_gas(solver, err));

    size_t method_bytes;
    solver->backend = options->method == ITR_SOLVER_CVODE ? &itr_cvode_backend : &itr_fast_backend;
    ITR_TRY(solver->backend->create(&solver->problem, &solver->method, &method_bytes, &solver->name,
                                    err));
    itr_element_set own = options->fields.mass_fractions;
    solver->method_offset =
        (offsetof(itr_tracer_head, packed_gas) + (own ? itr_gas_packed_bytes(own) : 0) + 7) / 8 * 8;
    solver->state_bytes = (solver->method_offset + method_bytes + 7) / 8 * 8;
    return options->placement.device == ITR_ON_CPU ? ITR_OK : set_up_gpu(solver, err);
}

itr_status itr_solver_create(const itr_solver_options *options, itr_solver **out, itr_error *err)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return itr_fail(err, "no memory for a solver");
    (*out)->options = *options;
    (*out)->options.instructions = options->instructions ? options->instructions : "auto";
    (*out)->options.threads = options->threads > 0 ? options->threads : 1;
    itr_status status = set_up(*out, err);
    if (status != ITR_OK) {
        itr_solver_free(*out);
        *out = NULL;
    }
    return status;
}

void itr_solver_free(itr_solver *solver)
{
    if (solver && HAS_GPU(solver))
        itr_gpu_free(solver->gpu);
    if (solver && solver->method)
        solver->backend->free(solver->method);
    if (solver)
        itr_reference_free(solver->problem.reference);
    free(solver);
}

const char *itr_solver_backend(const itr_solver *solver)
{
    return solver->name;
}

size_t itr_solver_state_bytes(const itr_solver *solver)
{
    return solver->state_bytes;
}

itr_status itr_solver_expect(itr_solver *solver, const char *backend, size_t *bytes, itr_error *err)
{
    size_t prefix = strlen(ITR_FIRST_RELEASE);
    solver->first_release.bytes = 0;
    if (strncmp(backend, ITR_FIRST_RELEASE, prefix) == 0 &&
        itr_first_release_plan(solver, backend + prefix, &solver->first_release)) {
        *bytes = solver->first_release.bytes;
        return ITR_OK;
    }
    if (!itr_is_fast_kernel(backend) || !itr_is_fast_kernel(solver->name))
        return itr_fail(err, "states of %s cannot be converted for %s", backend, solver->name);
    *bytes = solver->state_bytes; /* all kernels have the same states */
    return ITR_OK;
}

void itr_solver_convert(const itr_solver *solver, const void *from, void *to)
{
    if (solver->first_release.bytes)
        itr_first_release_convert(solver, &solver->first_release, from,
                                  memset(to, 0, solver->state_bytes));
    else
        memcpy(to, from, solver->state_bytes);
}

itr_status itr_solver_open_block(itr_solver *solver, void *states, size_t tracers, int snapshots,
                                 itr_error *err)
{
    if (!HAS_GPU(solver))
        return ITR_OK;
    return itr_gpu_open_block(solver->gpu, (char *)states + solver->method_offset,
                              solver->state_bytes, tracers, snapshots, err);
}

itr_status itr_solver_close_block(itr_solver *solver, itr_error *err)
{
    return HAS_GPU(solver) ? itr_gpu_close_block(solver->gpu, err) : ITR_OK;
}

itr_status itr_solver_recall(itr_solver *solver, bool last, itr_error *err)
{
    return HAS_GPU(solver) ? itr_gpu_recall(solver->gpu, last, err) : ITR_OK;
}

itr_solver_work itr_solver_work_done(const itr_solver *solver)
{
    return HAS_GPU(solver) ? itr_gpu_work(solver->gpu) : (itr_solver_work){0};
}
