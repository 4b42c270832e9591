/* Times nei/ alone on the cores, a GPU and both, from histories in host memory, and fails unless
 * each agrees with a reference. It needs no MPI, HDF5 or GLib. docs/gpu.md says how to run it. */
#include "nei/reference/reference.h"

#include <getopt.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SNAPSHOTS = 64, SLICE = 256, CHECKED = 16 };

static const double TOLERANCE = 1e-4, ELECTRONS_PER_G = 5.2e23, YEAR_S = 3.156e7;

#if !WITH_CVODE
/* Without SUNDIALS there is no reference to turn to. */
itr_reference *itr_reference_new(const itr_problem *problem)
{
    return (itr_reference *)problem;
}

void itr_reference_free(itr_reference *reference)
{
    (void)reference;
}

itr_status itr_reference_cross_another(itr_reference *reference, const itr_gas *gas,
                                       itr_solved *tracer, itr_interval interval, double earlier,
                                       itr_error *err)
{
    (void)reference, (void)gas, (void)tracer, (void)interval, (void)earlier;
    return itr_fail(err, "this program was built without SUNDIALS");
}
#endif

typedef struct {
    double temperature, electrons; /* K, 1/cm^3 */
} sample;

/* The same number in [0, 1) for the same arguments (splitmix64, Steele et al. 2014). */
static double uniform(uint64_t tracer, uint64_t draw)
{
    uint64_t z = (tracer * 1024 + draw + 1) * 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return (double)((z ^ z >> 31) >> 11) * 0x1p-53;
}

static double between(size_t tracer, int draw, double least, double most)
{
    return least + (most - least) * uniform(tracer, draw);
}

static double log_between(size_t tracer, int draw, double least, double most)
{
    return least * pow(most / least, uniform(tracer, draw));
}

/* Smooth noise of unit variance: a cubic B-spline with 60 random knots. */
static double wander(size_t tracer, double phase)
{
    int knot = (int)(60 * phase);
    double t = 60 * phase - knot, u = 1 - t, sum = 0;
    const double weight[] = {u * u * u, 4 - 3 * t * t * (1 + u), 4 - 3 * u * u * (1 + t),
                             t * t * t};
    for (int k = 0; k < 4; k++)
        sum += weight[k] * between(tracer, 100 + knot + k, -1, 1);
    return sum / 2.4;
}

static double rise(double x)
{
    return 1 / (1 + exp(-x));
}

/* The histories follow those of workloads.py. The phase runs from 0 to 1. */
static sample remnant(size_t i, double phase)
{
    double arrival = between(i, 0, 0.1, 0.8), shocked = rise((phase - arrival) / 0.0025);
    double echo = uniform(i, 1) < 1. / 3 ? arrival + between(i, 2, 0.05, 0.4) : 2;
    double compression = pow(fmax(phase / arrival, 1), -1.3) * (1 + rise((phase - echo) / 0.005)) *
                         exp(0.02 * wander(i, phase));
    double shock_k = log_between(i, 3, 5e6, 4e7) * pow(arrival, -1.2);
    return (sample){1e4 + shocked * shock_k * pow(compression, 2. / 3),
                    log_between(i, 4, 0.5, 10) * (1 + shocked * (4 * compression - 1))};
}

static sample flare(size_t i, double phase)
{
    double s = fmax(1200 * phase - between(i, 0, 20, 700), 0);
    return (sample){
        6e5 + log_between(i, 1, 4e6, 4e7) * tanh(s / between(i, 2, 3, 40)) * exp(-s / 350),
        2e8 + log_between(i, 3, 2e9, 1e11) * tanh(s / between(i, 4, 60, 150)) * exp(-s / 700)};
}

static sample turbulent(size_t i, double phase)
{
    double temperature = 2e6 * pow(10, 0.5 * wander(i, phase));
    return (sample){temperature, log_between(i, 0, 3e4, 5e6) / temperature};
}

typedef struct {
    const char *name;
    sample (*at)(size_t tracer, double phase);
    double duration_s;
} workload;

typedef struct {
    const char *name;
    bool self_consistent, own_gas, coulomb;
} model;

/* With room for all of a run's tracers and snapshots. */
typedef struct {
    itr_block block;
    double *time;
    float *temperature, *density, *oxygen, *iron;
    int64_t *tag;
} histories;

static void *zeros(size_t count, size_t size)
{
    void *bytes = calloc(count, size);
    if (!bytes) {
        fprintf(stderr, "solver-bench: out of memory; use fewer --tracers\n");
        exit(ITR_FAILED);
    }
    return bytes;
}

static histories make_histories(const workload *kind, size_t tracers, int snapshots)
{
    histories h = {.time = zeros(snapshots, sizeof(double)),
                   .temperature = zeros(tracers * snapshots, sizeof(float)),
                   .density = zeros(tracers * snapshots, sizeof(float)),
                   .oxygen = zeros(tracers, sizeof(float)),
                   .iron = zeros(tracers, sizeof(float)),
                   .tag = zeros(tracers, sizeof(int64_t))};
#pragma omp parallel for
    for (int s = 0; s < snapshots; s++) {
        double phase = s / (snapshots - 1.0);
        h.time[s] = phase * kind->duration_s;
        for (size_t i = 0; i < tracers; i++) {
            sample now = kind->at(i, phase);
            h.temperature[s * tracers + i] = now.temperature;
            h.density[s * tracers + i] = now.electrons / ELECTRONS_PER_G;
        }
    }
    for (size_t i = 0; i < tracers; i++) {
        h.tag[i] = (int64_t)i;
        h.iron[i] = uniform(i, 10);
        h.oxygen[i] = 1 - h.iron[i];
    }
    h.block = (itr_block){.tracers = tracers, .snapshots = snapshots, .stride = tracers};
    return h;
}

static void free_histories(histories *h)
{
    void *arrays[] = {h->time, h->temperature, h->density, h->oxygen, h->iron, h->tag};
    for (size_t a = 0; a < sizeof arrays / sizeof *arrays; a++)
        free(arrays[a]);
}

static itr_block slice_of(const histories *h, int first_snapshot, int snapshots, size_t first,
                          size_t tracers)
{
    size_t at = first_snapshot * h->block.stride + first;
    return (itr_block){
        .tracers = tracers,
        .snapshots = snapshots,
        .stride = h->block.stride,
        .time = h->time + first_snapshot,
        .history = {[ITR_TEMPERATURE] = h->temperature + at, [ITR_DENSITY] = h->density + at},
        .tag = h->tag + first,
        .mass_fraction = {[8] = h->oxygen + first, [26] = h->iron + first}};
}

static void check(itr_status status, const itr_error *err)
{
    if (status != ITR_OK) {
        fprintf(stderr, "solver-bench: %s\n", err->message);
        exit(status);
    }
}

static void advance_all(itr_solver *solver, const histories *h, char *states)
{
    size_t tracers = h->block.tracers, bytes = itr_solver_state_bytes(solver);
    itr_error err;
    for (int s = 0; s < h->block.snapshots; s += BLOCK_SNAPSHOTS) {
        int snapshots = fmin(BLOCK_SNAPSHOTS, h->block.snapshots - s);
        check(itr_solver_open_block(solver, states, tracers, snapshots, &err), &err);
#pragma omp parallel for schedule(dynamic) private(err)
        for (size_t i = 0; i < tracers; i += SLICE) {
            itr_block slice = slice_of(h, s, snapshots, i, fmin(SLICE, tracers - i));
            check(
                itr_solver_advance(solver, omp_get_thread_num(), &slice, states + i * bytes, &err),
                &err);
        }
        check(itr_solver_close_block(solver, &err), &err);
    }
    check(itr_solver_recall(solver, true, &err), &err);
}

static int checked_count(const histories *h)
{
    return fmin(CHECKED, h->block.tracers);
}

/* Spread over all the tracers, so that the cores and the GPU both have some. */
static size_t checked_tracer(const histories *h, int k)
{
    return (size_t)(uniform(k, 11) * h->block.tracers);
}

static void solve_reference(itr_solver_options options, const histories *h, itr_ionization *truth)
{
    options.method = WITH_CVODE ? ITR_SOLVER_CVODE : ITR_SOLVER_FAST;
    options.tolerance = WITH_CVODE ? 1e-7 : 1e-5;
    itr_solver *solver;
    itr_error err;
    check(itr_solver_create(&options, &solver, &err), &err);
#pragma omp parallel for schedule(dynamic) private(err)
    for (int k = 0; k < checked_count(h); k++) {
        void *state = zeros(1, itr_solver_state_bytes(solver));
        itr_block one = slice_of(h, 0, h->block.snapshots, checked_tracer(h, k), 1);
        check(itr_solver_advance(solver, omp_get_thread_num(), &one, state, &err), &err);
        check(itr_solver_read(solver, state, &truth[k], &err), &err);
        free(state);
    }
    itr_solver_free(solver);
}

static double largest_error(itr_solver *solver, itr_element_set elements, const void *state,
                            const itr_ionization *truth)
{
    itr_ionization found;
    itr_error err;
    check(itr_solver_read(solver, state, &found, &err), &err);
    double error = 0;
    ITR_FOR_ELEMENTS (z, elements)
        for (int q = 0; q <= z; q++)
            error = fmax(error, fabs(found.fraction[z][q] - truth->fraction[z][q]));
    return error;
}

/* Print the rest of a row. False if it is out of tolerance. */
static bool measure(const itr_solver_options *options, const histories *h,
                    const itr_ionization *truth)
{
    itr_solver *solver;
    itr_error err;
    double started = omp_get_wtime();
    check(itr_solver_create(options, &solver, &err), &err);
    double created = omp_get_wtime();
    size_t bytes = itr_solver_state_bytes(solver);
    char *states = zeros(h->block.tracers, bytes);
    advance_all(solver, h, states);
#pragma omp parallel for schedule(dynamic, SLICE) private(err)
    for (size_t i = 0; i < h->block.tracers; i++) {
        itr_ionization ions;
        check(itr_solver_read(solver, states + i * bytes, &ions, &err), &err);
    }
    double seconds = omp_get_wtime() - created, error = 0;
    for (int k = 0; k < checked_count(h); k++)
        error = fmax(error, largest_error(solver, options->elements,
                                          states + checked_tracer(h, k) * bytes, &truth[k]));
    itr_solver_work work = itr_solver_work_done(solver);
    printf("%8.3f %8.3f %8.1e %5.1f%%  %s\n", created - started, seconds, error,
           100.0 * work.gpu_samples / h->block.tracers / h->block.snapshots,
           work.gpu_name ? work.gpu_name : itr_solver_backend(solver));
    fflush(stdout);
    free(states);
    itr_solver_free(solver);
    return error <= TOLERANCE;
}

static bool compare_devices(itr_solver_options options, const char *name, const model *physics,
                            const histories *h)
{
    options.self_consistent = physics->self_consistent;
    options.electron_temperature = physics->coulomb ? ITR_TE_COULOMB : ITR_TE_GAS;
    options.fields.mass_fractions = physics->own_gas ? ITR_ELEMENT(8) | ITR_ELEMENT(26) : 0;
    static itr_ionization truth[CHECKED];
    solve_reference(options, h, truth);
    const char *const devices[] = {
        [ITR_ON_CPU] = "cpu", [ITR_ON_GPU] = "gpu", [ITR_ON_BOTH] = "both"};
    bool agree = true;
    for (int device = ITR_ON_CPU; device <= ITR_ON_BOTH; device++) {
        options.placement = (itr_placement){device, 0, 1};
        printf("%-10s %-16s %-6s", name, physics->name, devices[device]);
        agree &= measure(&options, h, truth);
    }
    return agree;
}

int main(int count, char **arguments)
{
    static const struct option known[] = {{"tracers", required_argument, NULL, 't'},
                                          {"snapshots", required_argument, NULL, 's'},
                                          {"every-model", no_argument, NULL, 'm'},
                                          {0}};
    double tracers = 1e6, snapshots = 1000;
    int models = 1, option;
    while ((option = getopt_long(count, arguments, "", known, NULL)) != -1 && option != '?')
        if (option == 'm')
            models = 4;
        else
            *(option == 't' ? &tracers : &snapshots) = strtod(optarg, NULL);
    if (option == '?' || optind < count || !(tracers >= 1 && tracers <= 1e10) ||
        !(snapshots >= 2 && snapshots <= 1e7)) {
        fprintf(stderr, "usage: solver-bench [--tracers 1e6] [--snapshots 1000] [--every-model]\n");
        return ITR_BAD_USAGE;
    }

    itr_error err;
    itr_rates *rates;
    check(itr_rates_builtin(&rates, &err), &err);
    itr_solver_options options = {
        .rates = rates,
        .instructions = "auto",
        .shock_ratio = ITR_GHAVAMIAN,
        .tolerance = TOLERANCE,
        .fields.history = {[ITR_TEMPERATURE] = true, [ITR_DENSITY] = true},
        .threads = omp_get_max_threads(),
        .max_initial_temperature = INFINITY};
    check(itr_elements_parse("He,C,N,O,Ne,Mg,Si,S,Ar,Ca,Fe,Ni", &options.elements, &err), &err);
    check(itr_composition_parse("solar", options.mass_fraction, &err), &err);
    printf("%.0f tracers, %.0f snapshots, %d threads; errors are from %s\n", tracers, snapshots,
           options.threads, WITH_CVODE ? "CVODE at 1e-7" : "the CPU's fast solver at 1e-5");
    printf("%-10s %-16s %-6s%8s %8s %8s %6s\n", "histories", "electrons", "device", "start/s",
           "solve/s", "error", "on GPU");

    const workload kinds[] = {{"remnant", remnant, 2000 * YEAR_S},
                              {"flare", flare, 1200},
                              {"turbulent", turbulent, 1e5 * YEAR_S}};
    const model physics[] = {{.name = "ionized"},
                             {"self-consistent", .self_consistent = true},
                             {"own-ejecta", true, .own_gas = true},
                             {"coulomb", true, .coulomb = true}};
    bool agree = true;
    for (const workload *kind = kinds; kind < kinds + 3; kind++) {
        histories h = make_histories(kind, tracers, snapshots);
        for (int m = 0; m < models; m++)
            agree &= compare_devices(options, kind->name, &physics[m], &h);
        free_histories(&h);
    }
    itr_rates_free(rates);
    if (!agree)
        fprintf(stderr, "solver-bench: an error is above the tolerance of %g\n", TOLERANCE);
    return agree ? ITR_OK : ITR_FAILED;
}
