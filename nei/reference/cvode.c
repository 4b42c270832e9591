/* The equations, as CVODE takes them. Its time is the share of the interval's duration. Its
 * unknowns are the links, phi, and the age gained as a share of the exposure. */
#include "nei/ion_temperatures.h"
#include "nei/reference/newton.h"
#include "nei/reference/reference.h"
#include "nei/sundials.h"

#include <stdlib.h>

typedef struct worker {
    struct worker *next;
    itr_cvode cvode;
    itr_equations equations;
    itr_newton newton;
    int links;

    /* Of the interval in hand. */
    itr_solved *tracer;
    double duration, progress;
    double phi_unit; /* a phi that doubles T_e, so that one absolute tolerance suits all unknowns */
} worker;

struct itr_reference {
    const itr_problem *problem;
    worker *idle; /* a list; workers are made when they are needed */
};

static itr_unknowns unknowns_of(const worker *w, const double *y)
{
    return (itr_unknowns){y, itr_equations_degree(&w->equations, y), y[w->links] * w->phi_unit};
}

static int derivative(sunrealtype time, N_Vector unknowns, N_Vector changes, void *data)
{
    worker *w = data;
    itr_flow flow = itr_equations_flow(&w->equations, time);
    double *rate = N_VGetArrayPointer(changes);
    itr_changes change = {.above = rate};
    itr_equations_evaluate(&w->equations, &flow, unknowns_of(w, N_VGetArrayPointer(unknowns)),
                           &change);
    rate[w->links] = change.phi / w->phi_unit;
    rate[w->links + 1] = change.age / w->equations.interval.exposure;
    for (int i = 0; i < w->links + 2; i++)
        rate[i] *= w->duration;
    return 0;
}

static void factor(void *data, double time, const double *y, double step)
{
    worker *w = data;
    itr_flow flow = itr_equations_flow(&w->equations, time);
    itr_newton_factor(&w->newton, &w->equations, &flow, unknowns_of(w, y), w->phi_unit,
                      step * w->duration);
}

static void solve(void *data, double *vector)
{
    const worker *w = data;
    vector[w->links] *= w->phi_unit;
    itr_newton_solve(&w->newton, vector);
    vector[w->links] /= w->phi_unit;
}

/* What depends on the solution and does not act back on it. */
static void observe(void *data, double time, const double *y)
{
    worker *w = data;
    const itr_equations *equations = &w->equations;
    itr_solved *tracer = w->tracer;
    itr_flow flow = itr_equations_flow(equations, time);
    if (equations->interval.exposure == 0) { /* a jump's densities may both be 0 */
        itr_point end = equations->interval.end;
        flow = (itr_flow){1, end.temperature, 0, end.log_density, end.log_rest};
    }
    itr_unknowns now = unknowns_of(w, y);
    tracer->peak_electron_temperature =
        fmax(tracer->peak_electron_temperature,
             itr_equations_electron_temperature(equations, &flow, now));

    float exposure = (float)(flow.progress - w->progress) * equations->interval.exposure;
    w->progress = flow.progress;
    itr_point at = {(float)flow.temperature, (float)flow.log_density, (float)flow.log_rest};
    float degree = larger((float)now.degree, itr_gas_least_degree(equations->gas));
    float share = itr_shock_share(equations->gas->all_nuclei, degree, equations->interval.lag);
    itr_ion_step step = {exposure, logf(at.temperature), at.log_rest, share, 0, 0};
    if ((at.log_rest == 0 && equations->from.log_rest == 0) ||
        !itr_ion_temperatures_due(tracer->ion_temperatures, step))
        return;
    float charge[ITR_MAX_Z + 1] = {0};
    ITR_FOR_ELEMENTS (z, equations->problem->elements)
        for (int q = 0; q < z; q++)
            charge[z] += (float)*y++;
    itr_ion_temperatures_update(equations->problem->ion_table, tracer->ion_temperatures,
                                equations->gas, at, within((float)now.phi, 0, 1), degree, charge);
}

static itr_status take_worker(itr_reference *reference, worker **out, itr_error *err)
{
    worker *w;
#pragma omp critical(itr_reference)
    {
        w = reference->idle;
        reference->idle = w ? w->next : NULL;
    }
    *out = w;
    if (w)
        return ITR_OK;
    if (!(w = calloc(1, sizeof *w)))
        return itr_fail(err, "no memory for CVODE");
    const itr_problem *problem = w->equations.problem = reference->problem;
    ITR_FOR_ELEMENTS (z, problem->elements)
        w->links += z;
    const itr_cvode_system system = {.unknowns = w->links + 2,
                                     .derivative = derivative,
                                     .data = w,
                                     .factor = factor,
                                     .solve = solve,
                                     .after_step = problem->coulomb ? observe : NULL};
    itr_status status = itr_cvode_open(&w->cvode, system, err);
    if (status == ITR_OK) {
        *out = w;
    } else {
        itr_cvode_close(&w->cvode);
        free(w);
    }
    return status;
}

static void return_worker(itr_reference *reference, worker *w)
{
#pragma omp critical(itr_reference)
    {
        w->next = reference->idle;
        reference->idle = w;
    }
}

itr_reference *itr_reference_new(const itr_problem *problem)
{
    itr_reference *reference = calloc(1, sizeof *reference);
    if (reference)
        reference->problem = problem;
    return reference;
}

void itr_reference_free(itr_reference *reference)
{
    for (worker *w = reference ? reference->idle : NULL, *next; w; w = next) {
        next = w->next;
        itr_cvode_close(&w->cvode);
        free(w);
    }
    free(reference);
}

/* The first heat that gas gets is shared as the shock shares it, and so is that of a jump. */
static double first_phi(const worker *w, double degree)
{
    const itr_interval *interval = &w->equations.interval;
    const itr_solved *tracer = w->tracer;
    if (interval->exposure > 0 && tracer->at.log_rest < 0)
        return tracer->electron_share;
    double share = itr_shock_share((double)w->equations.gas->all_nuclei, degree, interval->lag);
    return itr_share_after_jump(tracer->electron_share, share, tracer->at.log_rest,
                                interval->end.log_rest);
}

static void load(worker *w, double *y)
{
    const itr_equations *equations = &w->equations;
    double *above = y;
    ITR_FOR_ELEMENTS (z, equations->problem->elements) {
        double sum = 0;
        for (int q = z - 1; q >= 0; q--)
            above[q] = sum += w->tracer->fraction[z][q + 1];
        above[0] = equations->interval.ionizes ? 1 : above[0];
        above += z;
    }
    double degree = fmax(itr_equations_degree(equations, y), itr_gas_least_degree(equations->gas));
    w->phi_unit =
        degree * exp((double)smaller(equations->from.log_rest, equations->interval.end.log_rest));
    y[w->links] = equations->problem->coulomb ? first_phi(w, degree) / w->phi_unit : 0;
    y[w->links + 1] = 0;
}

static void store(const worker *w, const double *y)
{
    itr_solved *tracer = w->tracer;
    double age = y[w->links + 1] * w->equations.interval.exposure;
    tracer->age += age;
    tracer->shock_age += age;
    tracer->electron_share = fmin(fmax(y[w->links] * w->phi_unit, 0), 1);
    tracer->at = w->equations.interval.end;
    ITR_FOR_ELEMENTS (z, w->equations.problem->elements) {
        for (int q = 0; q <= z; q++)
            tracer->fraction[z][q] = (q > 0 ? y[q - 1] : 1) - (q < z ? y[q] : 0);
        y += z;
    }
}

itr_status itr_reference_cross_another(itr_reference *reference, const itr_gas *gas,
                                       itr_solved *tracer, itr_interval interval, double earlier,
                                       itr_error *err)
{
    worker *w;
    ITR_TRY(take_worker(reference, &w, err));
    w->equations.gas = gas;
    w->equations.from = tracer->at;
    w->equations.interval = interval;
    w->equations.rates_temperature = NAN;
    w->tracer = tracer;
    w->progress = 0;
    double *y = N_VGetArrayPointer(w->cvode.unknowns);
    load(w, y);
    const itr_problem *problem = reference->problem;
    int status = CV_SUCCESS;
    if (interval.exposure > 0) {
        w->duration = itr_equations_duration(&w->equations);
        double local = fmax(problem->options->tolerance / (1e4 + 100 * earlier), 1e-13);
        /* The first few ions set T_e, and a runaway multiplies their errors. */
        status =
            itr_cvode_cross(&w->cvode, local, fmax(local / (problem->coulomb ? 1e4 : 1e2), 1e-15));
    } else if (problem->coulomb) {
        observe(w, 1, y);
    }
    store(w, y);
    return_worker(reference, w);
    return status >= 0 ? ITR_OK
                       : itr_fail(err, "CVODE failed with status %d on the way to %g K", status,
                                  interval.end.temperature);
}
