/* The ionization reducer: the solver, with its results as datasets. */
#include "reducers/ionization/equilibria.h"
#include "reducers/ionization/initial.h"
#include "reducers/ionization/settings.h"
#include "reducers/ionization/summary.h"
#include "reducers/table.h"

#include <glib.h>
#include <math.h>

/* The datasets are these, then five for each element. */
enum {
    ELECTRON_TEMPERATURE,
    PEAK_TEMPERATURE,
    ELECTRON_DENSITY,
    AGE,
    SHOCK_TIME,
    SHOCK_AGE,
    CADENCE_ERROR,
    ION_TEMPERATURE,
    SHOCK_HEAT,
    COMMON
};
enum { IONS, MEAN_CHARGE, DI, IONIZATION_TEMPERATURE, OWN_TEMPERATURE, PER_ELEMENT };

typedef struct {
    const itr_settings *settings;
    itr_solver_options options;
    itr_rates *rates;
    itr_initial *initial;
    itr_solver *solver;
    itr_solver_work tallied;
    itr_equilibria *equilibria;
    itr_dataset datasets[COMMON + PER_ELEMENT * ITR_MAX_Z];
    char names[ITR_MAX_Z + 1][PER_ELEMENT][32];
    itr_attribute rates_source;
} ionization;

static int declare_datasets(ionization *self)
{
    itr_dataset *next = self->datasets;
    *next++ = (itr_dataset){"electron_temperature", ITR_FLOAT32, 0, "K", "Electron temperature"};
    *next++ = (itr_dataset){"peak_electron_temperature", ITR_FLOAT32, 0, "K",
                            "Highest electron temperature so far"};
    *next++ = (itr_dataset){"electron_density", ITR_FLOAT32, 0, "cm^-3", "Electron density"};
    *next++ = (itr_dataset){
        "ionization_age", ITR_FLOAT64, 0, "s/cm^3",
        "Integral of n_e dt since the first sample, unshocked time included; see shock_age"};
    *next++ = (itr_dataset){"shock_time", ITR_FLOAT64, 0, "s", "Time of the first shock"};
    *next++ = (itr_dataset){"shock_age", ITR_FLOAT32, 0, "s/cm^3",
                            "Observers' n_e t: the integral of n_e dt since the first shock"};
    *next++ = (itr_dataset){"cadence_error", ITR_FLOAT32, 0, "",
                            "Charges by which sparse snapshots may have moved the mean charge"};
    *next++ =
        (itr_dataset){"ion_temperature", ITR_FLOAT32, 0, "K", "Mean temperature of the nuclei"};
    *next++ = (itr_dataset){"shock_heat", ITR_FLOAT32, 0, "",
                            "Share of the gas temperature that shocks put there"};
    ITR_FOR_ELEMENTS (z, self->options.elements) {
        const itr_dataset kinds[PER_ELEMENT] = {
            {"ions", ITR_FLOAT32, z + 1, "", "Ion fractions, neutral first"},
            {"mean_charge", ITR_FLOAT32, 0, "", "Mean charge"},
            {"di", ITR_FLOAT32, 0, "", "Mean charge minus that in equilibrium"},
            {"ionization_temperature", ITR_FLOAT32, 0, "K",
             "Temperature whose equilibrium has this mean charge"},
            {"ion_temperatures", ITR_FLOAT32, 0, "K", "Temperature of the element's nuclei"}};
        for (int kind = 0; kind < PER_ELEMENT; kind++, next++) {
            char *name = self->names[z][kind];
            g_snprintf(name, sizeof self->names[z][kind], "%s/%s", kinds[kind].name,
                       itr_element_symbol(z));
            *next = kinds[kind];
            next->name = name;
        }
    }
    return (int)(next - self->datasets);
}

static void destroy(void *bytes)
{
    ionization *self = bytes;
    itr_equilibria_free(self->equilibria);
    itr_solver_free(self->solver);
    itr_initial_free(self->initial);
    itr_rates_free(self->rates);
    g_free(self);
}

static itr_status prepare_rows(void *self, int thread, void *copies, size_t count, itr_error *err)
{
    return itr_solver_finish(((ionization *)self)->solver, thread, copies, count, err);
}

static itr_status create(const itr_reducer_setup *setup, void **out, itr_reducer_shape *shape,
                         itr_error *err)
{
    ionization *self = g_new0(ionization, 1);
    self->settings = setup->settings;
    itr_status status = itr_ionization_options(setup, &self->options, &self->rates, err);
    if (status == ITR_OK)
        status = itr_initial_create(setup->settings, &self->options, &self->initial, err);
    if (status == ITR_OK)
        status = itr_solver_create(&self->options, &self->solver, err);
    if (status != ITR_OK) {
        destroy(self);
        return status;
    }
    self->equilibria = itr_equilibria_create(self->rates, self->options.elements);
    self->rates_source = (itr_attribute){"rates_source", itr_rates_source(self->rates)};
    *shape = (itr_reducer_shape){
        .state_bytes = itr_solver_state_bytes(self->solver),
        .layout = itr_solver_backend(self->solver),
        .layout_version = ITR_SOLVER_STATE_VERSION,
        .digest = itr_rates_digest(self->rates, itr_solver_elements(&self->options)),
        .datasets = self->datasets,
        .dataset_count = declare_datasets(self),
        .attributes = &self->rates_source,
        .attribute_count = 1,
        .tally_count = ITR_IONIZATION_TALLIES,
        .needs_thin_gas = true,
        .prepare_rows = prepare_rows,
        .lowest_temperature = pow(10, itr_rates_grid(self->rates).first_log_t)};
    *out = self;
    return ITR_OK;
}

static itr_status reduce(void *self, int thread, const itr_block *block, void *states,
                         itr_error *err)
{
    return itr_solver_advance(((ionization *)self)->solver, thread, block, states, err);
}

static itr_status open_block(void *self, const itr_block *block, void *states, itr_error *err)
{
    return itr_solver_open_block(((ionization *)self)->solver, states, block->tracers,
                                 block->snapshots, err);
}

static itr_status close_block(void *self, itr_error *err)
{
    return itr_solver_close_block(((ionization *)self)->solver, err);
}

static itr_status recall(void *bytes, bool last, itr_tally *tallies, itr_error *err)
{
    ionization *self = bytes;
    itr_solver_work work = itr_solver_work_done(self->solver);
    itr_ionization_tally_work(self->tallied, work, tallies);
    self->tallied = work;
    return itr_solver_recall(self->solver, last, err);
}

static itr_status expect(void *self, const char *layout, size_t *bytes, itr_error *err)
{
    return itr_solver_expect(((ionization *)self)->solver, layout, bytes, err);
}

static void convert(void *self, const void *from, void *to)
{
    itr_solver_convert(((ionization *)self)->solver, from, to);
}

static itr_status emit(void *bytes, int thread G_GNUC_UNUSED, const void *state, void *const *row,
                       itr_tally *tallies, itr_error *err)
{
    const ionization *self = bytes;
    itr_ionization tracer;
    ITR_TRY(itr_solver_read(self->solver, state, &tracer, err));
    *(float *)row[ELECTRON_TEMPERATURE] = tracer.electron_temperature;
    *(float *)row[PEAK_TEMPERATURE] = tracer.peak_electron_temperature;
    *(float *)row[ELECTRON_DENSITY] = tracer.electron_density;
    *(double *)row[AGE] = tracer.age;
    *(double *)row[SHOCK_TIME] = tracer.shock_time;
    *(float *)row[SHOCK_AGE] = tracer.shock_age;
    *(float *)row[ION_TEMPERATURE] = tracer.ion_temperature;
    *(float *)row[SHOCK_HEAT] = tracer.shock_heat;
    float *cadence_error = row[CADENCE_ERROR];
    row += COMMON;
    float ionization_temperature[ITR_MAX_Z + 1];
    double di[ITR_MAX_Z + 1];
    itr_equilibria_temperatures(self->equilibria, &tracer, ionization_temperature);
    itr_equilibria_distances(self->equilibria, &tracer, di);
    ITR_FOR_ELEMENTS (z, self->options.elements) {
        float *ions = row[IONS];
#pragma omp simd
        for (int q = 0; q <= z; q++)
            ions[q] = tracer.fraction[z][q];
        *(float *)row[MEAN_CHARGE] = tracer.mean_charge[z];
        *(float *)row[DI] = di[z];
        *(float *)row[IONIZATION_TEMPERATURE] = ionization_temperature[z];
        *(float *)row[OWN_TEMPERATURE] = tracer.ion_temperatures[z];
        row += PER_ELEMENT;
    }
    *cadence_error = itr_cadence_error(&self->options, &tracer, di);
    if (tallies)
        itr_ionization_tally(&self->options, &tracer, *cadence_error, tallies);
    return ITR_OK;
}

static void summarize(void *bytes, const itr_tally *tallies, itr_report *report)
{
    const ionization *self = bytes;
    itr_initial_summarize(self->initial, report);
    itr_ionization_summarize(&self->options, self->settings, itr_solver_backend(self->solver),
                             tallies, report);
    itr_ionization_summarize_work(itr_solver_work_done(self->solver).gpu_name, tallies, report);
}

const itr_reducer itr_ionization_reducer = {
    .name = "ionization",
    .help = "ion fractions, mean charges, and their distance from equilibrium",
    .settings = itr_ionization_settings,
    .create = create,
    .free = destroy,
    .reduce = reduce,
    .open_block = open_block,
    .close_block = close_block,
    .recall = recall,
    .expect = expect,
    .convert = convert,
    .emit = emit,
    .summarize = summarize,
};
