/* The burning reducer: its settings, datasets and summary. */
#include "core/units.h"
#include "reducers/burn/fuel.h"
#include "reducers/burn/solvers.h"
#include "reducers/table.h"

#include <glib.h>

#define SOURCE "JINA REACLIB (Cyburt et al. 2010)"

static const double LEAST_SHOWN = 1e-9; /* of the mass, in the summary's sentence */

static const itr_setting settings[] = {
    {.key = "burn.initial",
     .type = ITR_TEXT,
     .fallback = "",
     .help = "The mass fractions that all tracers start with, such as c12:0.5,o16:0.5. Without it, "
             "each starts with its own composition."},
    {.key = "burn.min_temperature",
     .type = ITR_NUMBER,
     .fallback = "1e8",
     .unit = "K",
     .least = ITR_BURN_LOWEST_K,
     .most = ITR_BURN_HIGHEST_K,
     .help = "Nothing burns below this temperature."},
    {.key = "burn.screening",
     .type = ITR_CHOICE,
     .fallback = "yes",
     .choices = "yes|no",
     .help = "Whether the plasma screens the nuclei's charges."},
    {0},
};

/* The datasets are the isotopes, the energy, and then the inert elements. */
enum { ENERGY = ITR_ISOTOPES, FIRST_INERT, MOST_DATASETS = FIRST_INERT + ITR_MAX_Z };

/* The first tallies are of the datasets times the mass, or times 1 in a run without masses. */
enum { INERT = FIRST_INERT, MASS, BURNT, TOO_HOT, TALLIES };

typedef struct {
    itr_burn_problem problem;
    itr_burn_rates *rates;
    itr_fuel fuel;
    char fuel_text[256]; /* as its setting has it */
    bool by_cvode, screened;
    itr_dataset datasets[MOST_DATASETS];
    char names[MOST_DATASETS][sizeof "isotopes/ni56"];
} burning;

static int declare_datasets(burning *self)
{
    int d = 0;
    for (; d < ITR_ISOTOPES; d++) {
        g_snprintf(self->names[d], sizeof *self->names, "isotopes/%s", itr_isotope_names[d]);
        self->datasets[d] = (itr_dataset){self->names[d], ITR_FLOAT32, 0, "",
                                          "Mass fraction, before radioactive decay"};
    }
    self->datasets[d++] = (itr_dataset){"nuclear_energy", ITR_FLOAT64, 0, "erg/g",
                                        "Energy that burning has released"};
    ITR_FOR_ELEMENTS (z, self->fuel.inert) {
        g_snprintf(self->names[d], sizeof *self->names, "inert/%s", itr_element_symbol(z));
        self->datasets[d] = (itr_dataset){self->names[d], ITR_FLOAT32, 0, "",
                                          "Mass fraction outside the alpha chain"};
        d++;
    }
    return d;
}

static itr_status create(const itr_reducer_setup *setup, void **out, itr_reducer_shape *shape,
                         itr_error *err)
{
    static const itr_attribute source = {"nuclear_rates_source", SOURCE};
    if (!setup->fields.history[ITR_DENSITY])
        return itr_fail(
            err, "burn: the input has only electron densities, and burning needs the density");
    itr_fuel fuel;
    ITR_TRY(itr_fuel_choose(setup, &fuel, err));
    bool screened = itr_settings_is(setup->settings, "burn.screening", "yes");
    itr_burn_rates *rates = itr_burn_rates_create(screened);
    if (!rates)
        return itr_fail(err, "no memory for the nuclear rates");
    burning *self = *out = g_new(burning, 1);
    *self = (burning){.fuel = fuel,
                      .by_cvode = itr_settings_is(setup->settings, "nei.solver", "cvode"),
                      .rates = rates,
                      .screened = screened};
    g_strlcpy(self->fuel_text, fuel.setting ? itr_settings_text(setup->settings, fuel.setting) : "",
              sizeof self->fuel_text);
    size_t inert_pairs = (size_t)(__builtin_popcount(fuel.inert) + 1) / 2;
    self->problem = (itr_burn_problem){
        .rates = self->rates,
        .min_temperature = itr_settings_number(setup->settings, "burn.min_temperature"),
        .tolerance = itr_settings_number(setup->settings, "nei.tolerance"),
        .state_bytes = sizeof(itr_burn_state) + inert_pairs * 2 * sizeof(float)};
    g_autoptr(GBytes) table = g_bytes_new_static(&itr_nuclear_builtin, sizeof itr_nuclear_builtin);
    *shape = (itr_reducer_shape){.state_bytes = self->problem.state_bytes,
                                 .layout_version = ITR_BURN_STATE_VERSION,
                                 .digest = g_bytes_hash(table),
                                 .datasets = self->datasets,
                                 .dataset_count = declare_datasets(self),
                                 .attributes = &source,
                                 .attribute_count = 1,
                                 .tally_count = TALLIES,
                                 .composition = itr_fuel_composition_use(setup->settings)};
    return ITR_OK;
}

static void destroy(void *self)
{
    free(((burning *)self)->rates);
    g_free(self);
}

static itr_status reduce(void *bytes, int thread G_GNUC_UNUSED, const itr_block *block,
                         void *states, itr_error *err)
{
    const burning *self = bytes;
    for (size_t t = 0; t < block->tracers; t++) {
        itr_burn_state *state = itr_burn_state_at(&self->problem, states, t);
        if (state->temperature == 0)
            itr_fuel_load(&self->fuel, block, t, state);
    }
    return (self->by_cvode ? itr_burn_cvode : itr_burn_fast)(&self->problem, block, states, err);
}

static itr_status emit(void *bytes, int thread G_GNUC_UNUSED, const void *state, void *const *row,
                       itr_tally *tallies, itr_error *err G_GNUC_UNUSED)
{
    const burning *self = bytes;
    const itr_burn_state *tracer = state;
    double figure[MASS] = {[ENERGY] =
                               itr_binding_energy(tracer->abundance) - tracer->first_binding};
    for (int i = 0; i < ITR_ISOTOPES; i++)
        *(float *)row[i] = figure[i] = MAX(tracer->abundance[i], 0) * itr_mass_number(i);
    *(double *)row[ENERGY] = figure[ENERGY];
    for (int e = 0; e < __builtin_popcount(self->fuel.inert); e++)
        figure[INERT] += *(float *)row[FIRST_INERT + e] = tracer->inert[e];
    if (!tallies)
        return ITR_OK;
    double weight = isnan(tracer->mass) ? 1 : tracer->mass;
    for (int f = 0; f < MASS; f++)
        itr_tally_add(&tallies[f], weight * figure[f]);
    itr_tally_add(&tallies[MASS], tracer->mass);
    itr_tally_add(&tallies[BURNT], tracer->legs > 0);
    itr_tally_add(&tallies[TOO_HOT], tracer->peak_temperature > ITR_BURN_HIGHEST_K);
    return ITR_OK;
}

static void summarize_yields(const itr_tally *tallies, itr_report *report)
{
    bool weighed = tallies[MASS].sum > 0;
    double total = weighed ? tallies[MASS].sum : tallies[MASS].count;
    if (!weighed)
        itr_report_say(report, ITR_WARNING,
                       "There are no total yields, as the tracers have no masses; give them in the "
                       "input, or set mass.total.");
    if (tallies[MASS].sum == 0)
        return;
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < ITR_ISOTOPES; i++) {
        const char *name = itr_isotope_names[i];
        g_autofree char *yield = g_strconcat("burn.yields_g.", name, NULL);
        g_autofree char *mean = g_strconcat("burn.mean_mass_fractions.", name, NULL);
        itr_report_number(report, mean, tallies[i].sum / total);
        if (weighed)
            itr_report_number(report, yield, tallies[i].sum);
        if (tallies[i].sum > LEAST_SHOWN * total)
            g_string_append_printf(list, "%s%s %.3g", list->len ? ", " : "", name,
                                   tallies[i].sum / (weighed ? ITR_SOLAR_MASS_G : total));
    }
    g_string_append(list, list->len ? "" : "none");
    itr_report_number(report, "burn.mean_energy_erg_per_g", tallies[ENERGY].sum / total);
    if (weighed) {
        itr_report_number(report, "burn.energy_erg", tallies[ENERGY].sum);
        itr_report_say(report, ITR_SOLVED, "Burning released %.4g erg, and yields in Msun: %s.",
                       tallies[ENERGY].sum, list->str);
    } else {
        itr_report_say(report, ITR_SOLVED, "The mean tracer released %.4g erg/g, and holds %s.",
                       tallies[ENERGY].sum / total, list->str);
    }
    itr_report_number(report, "burn.inert_fraction", tallies[INERT].sum / total);
    if (tallies[INERT].sum > 0)
        itr_report_say(report, ITR_ASSUMED,
                       "%.3g%% of the matter is outside the alpha chain, and inert.",
                       100 * tallies[INERT].sum / total);
}

static void summarize(void *bytes, const itr_tally *tallies, itr_report *report)
{
    const burning *self = bytes;
    const char *solver = self->by_cvode ? "cvode" : "fast";
    const char *setting = self->fuel.setting;
    itr_report_say(report, ITR_ASSUMED,
                   "Burning starts from %s%s%s, with %sscreened rates from " SOURCE ".",
                   setting ? setting : "each tracer's composition", setting ? ", " : "",
                   setting ? self->fuel_text : "", self->screened ? "" : "un");
    itr_report_say(report, ITR_SOLVED,
                   "The alpha chain, to %g with the %s solver, in the %.0f of %.0f tracers that "
                   "were above %g K.",
                   self->problem.tolerance, solver, tallies[BURNT].sum, tallies[BURNT].count,
                   self->problem.min_temperature);
    itr_report_text(report, "burn.solver", solver);
    itr_report_number(report, "burn.hot_tracers", tallies[BURNT].sum);
    itr_report_number(report, "burn.tracers_above_table", tallies[TOO_HOT].sum);
    if (tallies[TOO_HOT].sum > 0)
        itr_report_say(
            report, ITR_WARNING,
            "The nuclear rates end at %g K, and hold that value for the tracers that got "
            "hotter: %.0f.",
            ITR_BURN_HIGHEST_K, tallies[TOO_HOT].sum);
    summarize_yields(tallies, report);
}

const itr_reducer itr_burn_reducer = {
    .name = "burn",
    .help = "isotopes of the alpha chain, and the energy that their burning releases",
    .settings = settings,
    .create = create,
    .free = destroy,
    .reduce = reduce,
    .emit = emit,
    .summarize = summarize,
};
