#include "reducers/ionization/summary.h"

#include "core/species.h"
#include "nei/coulomb.h"

#include <glib.h>
#include <math.h>

enum {
    HOT_STARTS,
    SAMPLES_OUTSIDE,
    JUMP_ERROR,
    UNRESOLVED,
    YOUNG,
    GPU_SAMPLES,
    CPU_SAMPLES,
    SHOCK_AGE,
    RESCUED
};

/* Sampling misplaces about this share of the age that passes during a jump in temperature. */
static const double MISPLACED_SHARE = 0.65;

/* Behind a shock, a heavy element's charge grows with the logarithm of the age. */
static const double CHARGES_PER_EFOLD = 3;

/* The summary warns if this share of the shocked tracers is unresolved. */
static const double UNRESOLVED_SHARE = 0.05;

/* The summary suggests `coulomb` if this share of the shocked tracers is too young. */
static const double YOUNG_SHARE = 0.1;

/* Iron is the usual probe, and the heaviest element the slowest to ionize. */
static int probe_of(const itr_solver_options *options)
{
    return options->elements & ITR_ELEMENT(26) ? 26 : g_bit_nth_msf(options->elements, -1);
}

double itr_cadence_error(const itr_solver_options *options, const itr_ionization *tracer,
                         const double *di)
{
    if (!(tracer->age_in_jumps > 0))
        return 0;
    int z = probe_of(options);
    double log_t = log10(tracer->electron_temperature), per_age = 0;
    double log_up[ITR_MAX_Z], log_down[ITR_MAX_Z];
    const double *y = tracer->fraction[z];
    itr_rates_log_at(options->rates, z, log_t, log_up, log_down);
    for (int q = 0; q < z; q++)
        if (y[q] + y[q + 1] > 1e-6)
            per_age += y[q] * exp(log_up[q]) - y[q + 1] * exp(log_down[q]);
    double linear = fabs(per_age) * MISPLACED_SHARE * tracer->age_in_jumps;
    return fmin(CHARGES_PER_EFOLD * log1p(linear / CHARGES_PER_EFOLD), fabs(di[z]));
}

/* Whether collisions have had less than an e-fold since the shock, at their pace in hydrogen. */
static bool is_young(const itr_ionization *tracer)
{
    double temperature = tracer->electron_temperature;
    double coulomb_log = itr_coulomb_log(log(tracer->electron_density), log(temperature));
    return !(tracer->shock_age * 2 * itr_collision_rate(1, coulomb_log, temperature) >= 1);
}

void itr_ionization_tally(const itr_solver_options *options, const itr_ionization *tracer,
                          double cadence_error, itr_tally *tallies)
{
    itr_tally_add(&tallies[HOT_STARTS], tracer->started_hot);
    itr_tally_add(&tallies[SAMPLES_OUTSIDE], (double)tracer->samples_outside);
    itr_tally_add(&tallies[RESCUED], tracer->rescued);
    if (!isnan(tracer->shock_time))
        itr_tally_add(&tallies[SHOCK_AGE], tracer->shock_age);
    if (options->electron_temperature == ITR_TE_GAS && !isnan(tracer->shock_time))
        itr_tally_add(&tallies[YOUNG], is_young(tracer));
    if (tracer->age_in_jumps > 0) {
        itr_tally_add(&tallies[JUMP_ERROR], cadence_error);
        itr_tally_add(&tallies[UNRESOLVED], cadence_error > ITR_UNRESOLVED_CHARGES);
    }
}

static void describe_temperature(const itr_solver_options *options, const itr_tally *young,
                                 itr_report *report)
{
    const char *const names[] = {
        [ITR_TE_GAS] = "gas", [ITR_TE_COLUMN] = "column", [ITR_TE_COULOMB] = "coulomb"};
    itr_report_text(report, "ionization.electron_temperature",
                    names[options->electron_temperature]);
    if (options->electron_temperature == ITR_TE_COLUMN) {
        itr_report_say(report, ITR_ASSUMED, "The electron temperature is the input's.");
    } else if (options->electron_temperature == ITR_TE_COULOMB) {
        g_autofree char *ratio = options->shock_ratio == ITR_GHAVAMIAN
                                     ? g_strdup("(400 km/s / shock speed)^2")
                                     : g_strdup_printf("%g", options->shock_ratio);
        itr_report_say(
            report, ITR_ASSUMED,
            "Electrons leave a shock with T_e / T_i = %s, and collisions then heat them.", ratio);
    } else {
        itr_report_say(report, ITR_ASSUMED, "Electrons are as hot as the gas.");
        itr_report_number(report, "ionization.unequilibrated_tracers", young->sum);
        if (young->sum > YOUNG_SHARE * young->count)
            itr_report_say(
                report, ITR_ASSUMED,
                "But %.0f of the %.0f shocked tracers are too young for collisions to have "
                "made them so; consider --set electrons.temperature=coulomb.",
                young->sum, young->count);
    }
}

static void describe_density(const itr_solver_options *options, const itr_settings *settings,
                             itr_report *report)
{
    const bool *has = options->fields.history;
    const char *density =
        has[ITR_ELECTRON_DENSITY] ? "column" : itr_settings_text(settings, "electrons.density");
    itr_report_text(report, "ionization.electron_density", density);
    if (has[ITR_ELECTRON_DENSITY]) {
        itr_report_say(report, ITR_ASSUMED, "The electron density is the input's.");
        return;
    }
    itr_report_say(report, ITR_ASSUMED, "The electron density is %s.",
                   options->self_consistent ? "self-consistent with the ion fractions"
                                            : "that of fully ionized gas");
}

static void describe_shocks(const itr_solver_options *options, const itr_tally *tallies,
                            itr_report *report)
{
    bool timed = options->between == ITR_BETWEEN_SHOCKS;
    itr_report_text(report, "ionization.between", timed ? "shocks" : "linear");
    itr_report_say(report, ITR_ASSUMED, "Between snapshots, %s.",
                   timed ? "gas coasts and a shock is a jump"
                         : "log T is linear in the ionization age");
    const itr_tally *age = &tallies[SHOCK_AGE];
    itr_report_number(report, "ionization.shocked_tracers", age->count);
    itr_report_number(report, "ionization.largest_shock_age", age->most);
    if (age->count > 0)
        itr_report_say(report, ITR_SOLVED,
                       "Shocked tracers (%.0f) have an n_e t of up to %.2g s/cm^3 since their "
                       "shock (shock_age).",
                       age->count, age->most);
    double rescued = tallies[RESCUED].sum;
    itr_report_number(report, "ionization.tracers_left_to_reference", rescued);
    if (rescued > 0)
        itr_report_say(report, ITR_SOLVED, "CVODE solved a part of the history of %.0f tracer%s.",
                       rescued, rescued == 1 ? "" : "s");
}

static void describe_limits(const itr_solver_options *options, const itr_tally *tallies,
                            itr_report *report)
{
    double hot = tallies[HOT_STARTS].sum, outside = tallies[SAMPLES_OUTSIDE].sum;
    itr_report_number(report, "ionization.hot_starts", hot);
    if (hot > 0)
        itr_report_say(report, ITR_ASSUMED,
                       "Tracers that start above %.3g K (%.0f) start as at 1e4 K.",
                       options->max_initial_temperature, hot);

    itr_rate_grid grid = itr_rates_grid(options->rates);
    itr_report_number(report, "ionization.samples_outside_rate_table", outside);
    if (outside > 0)
        itr_report_say(report, ITR_REPAIRED,
                       "Temperatures outside the rate table's %.3g to %.3g K (%.0f) count as its "
                       "nearest edge.",
                       pow(10, grid.first_log_t), pow(10, grid.last_log_t), outside);
}

static void judge_cadence(const itr_solver_options *options, const itr_tally *tallies,
                          itr_report *report)
{
    const itr_tally *error = &tallies[JUMP_ERROR];
    double mean = error->count > 0 ? error->sum / error->count : 0;
    const char *symbol = itr_element_symbol(probe_of(options));
    itr_report_text(report, "ionization.cadence.element", symbol);
    itr_report_number(report, "ionization.cadence.shocked_tracers", error->count);
    itr_report_number(report, "ionization.cadence.unresolved_tracers", tallies[UNRESOLVED].sum);
    itr_report_number(report, "ionization.cadence.mean_charge_error", mean);
    itr_report_number(report, "ionization.cadence.largest_charge_error", error->most);
    if (tallies[UNRESOLVED].sum > UNRESOLVED_SHARE * error->count)
        itr_report_say(report, ITR_WARNING,
                       "The snapshots are too sparse to resolve the shocks: in %.0f of the %.0f "
                       "tracers whose temperature jumps, the mean charge of %s may be off by over "
                       "%g. The estimated error is %.2g charges on average and up to %.2g. Write "
                       "snapshots more often.",
                       tallies[UNRESOLVED].sum, error->count, symbol, ITR_UNRESOLVED_CHARGES, mean,
                       error->most);
}

void itr_ionization_summarize(const itr_solver_options *options, const itr_settings *settings,
                              const char *backend, const itr_tally *tallies, itr_report *report)
{
    describe_temperature(options, &tallies[YOUNG], report);
    describe_density(options, settings, report);
    describe_shocks(options, tallies, report);
    describe_limits(options, tallies, report);
    judge_cadence(options, tallies, report);

    g_autofree char *symbols = itr_elements_join(options->elements, " ");
    g_autofree char *method = options->method == ITR_SOLVER_CVODE
                                  ? g_strdup("CVODE")
                                  : g_strdup_printf("the fast solver (%s)", backend);
    itr_report_text(report, "ionization.backend", backend);
    itr_report_text(report, "ionization.rates", itr_rates_source(options->rates));
    itr_report_say(report, ITR_SOLVED, "%s, to %g, with %s.", symbols, options->tolerance, method);
    itr_report_say(report, ITR_SOLVED, "Rates: %s", itr_rates_source(options->rates));
}

void itr_ionization_tally_work(itr_solver_work before, itr_solver_work now, itr_tally *tallies)
{
    itr_tally_add(&tallies[GPU_SAMPLES], (double)(now.gpu_samples - before.gpu_samples));
    itr_tally_add(&tallies[CPU_SAMPLES], (double)(now.cpu_samples - before.cpu_samples));
}

void itr_ionization_summarize_work(const char *gpu_name, const itr_tally *tallies,
                                   itr_report *report)
{
    double on_gpu = tallies[GPU_SAMPLES].sum, all = on_gpu + tallies[CPU_SAMPLES].sum;
    if (!gpu_name || all == 0)
        return;
    itr_report_text(report, "ionization.gpu.name", gpu_name);
    itr_report_number(report, "ionization.gpu.share", on_gpu / all);
    itr_report_say(report, ITR_SOLVED, "GPUs (%s) solved %.3g%% of the samples, and cores %.3g%%.",
                   gpu_name, 100 * on_gpu / all, 100 * (all - on_gpu) / all);
}
