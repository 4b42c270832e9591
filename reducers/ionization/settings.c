#include "reducers/ionization/settings.h"

#include "core/settings.h"
#include "core/species.h"
#include "core/text.h"
#include "io/rates_file.h"

#include <math.h>

const itr_setting itr_ionization_settings[] = {
    {.key = "nei.elements",
     .type = ITR_TEXT,
     .fallback = "auto",
     .option = "elements",
     .help =
         "The elements to report: a list of any from H to Zn, or all. auto is " ITR_USUAL_ELEMENTS
         ", with any other that tracers have a mass fraction of or that makes up 0.1% of the "
         "common composition."},
    {.key = "nei.rates",
     .type = ITR_PATH,
     .fallback = "",
     .option = "rates",
     .help = "A rate table to use in place of the built-in one."},
    {.key = "nei.solver",
     .type = ITR_CHOICE,
     .fallback = "fast",
     .choices = "fast|cvode",
     .option = "solver",
     .help = "For ions and for burning. cvode is the reference, and far slower."},
    {.key = "nei.tolerance",
     .type = ITR_NUMBER,
     .fallback = "1e-4",
     .least = 1e-8,
     .most = 0.1,
     .option = "tolerance",
     .help = "The largest absolute error of an ion or isotope fraction. For ions, below 1e-5 "
             "needs cvode."},
    {.key = "nei.instructions",
     .type = ITR_CHOICE,
     .fallback = "auto",
     .choices = "auto|avx512|avx2|portable",
     .help = "The vector instructions of the fast solver; auto takes the widest, or those of "
             "the checkpoint on resuming. Name one to get the same bits from unlike processors."},
    {.key = "electrons.density",
     .type = ITR_CHOICE,
     .fallback = "self-consistent",
     .choices = "self-consistent|ionized",
     .help = "Where the input has no electron density: count the electrons from the evolving ion "
             "fractions, or take the gas as fully ionized."},
    {.key = "electrons.temperature",
     .type = ITR_CHOICE,
     .fallback = "auto",
     .choices = "auto|gas|column|coulomb",
     .help = "That of the gas; the input's column; or that which shocks and then collisions with "
             "ions give the electrons. auto is column if the input has one, gas if it has no mass "
             "density, and otherwise coulomb."},
    {.key = "electrons.shock_ratio",
     .type = ITR_TEXT,
     .fallback = "ghavamian",
     .help = "For coulomb: T_e / T_i just behind a shock. A number from 0 to 1, or ghavamian for "
             "(400 km/s / shock speed)^2, capped at 1."},
    {.key = "input.between",
     .type = ITR_CHOICE,
     .fallback = "auto",
     .choices = "auto|shocks|linear",
     .help =
         "What happens between two samples. With shocks, gas coasts, and a shock is a jump at the "
         "time that positions and velocities tell. With linear, log T follows the ionization age. "
         "auto is shocks if the input has a mass density, and otherwise linear."},
    {0},
};

/* An element with this share of the mass shines in a spectrum. */
static const double PLENTIFUL = 1e-3;

static char *plentiful_elements(const itr_reducer_setup *setup)
{
    itr_element_set elements;
    double mass_fraction[ITR_MAX_Z + 1] = {0};
    itr_error told_later;
    itr_elements_parse(ITR_USUAL_ELEMENTS, &elements, &told_later);
    if (setup->composition)
        itr_composition_parse(setup->composition, mass_fraction, &told_later);
    for (int z = 1; z <= ITR_MAX_Z; z++)
        elements |= mass_fraction[z] >= PLENTIFUL ? ITR_ELEMENT(z) : 0;
    return itr_elements_join(elements | setup->fields.mass_fractions, ",");
}

const char *const itr_ionization_automatic[] = {"nei.elements", "electrons.temperature",
                                                "initial.state", "input.between", NULL};

void itr_ionization_resolve(const itr_reducer_setup *setup, itr_settings *settings)
{
    const bool *has = setup->fields.history;
    bool hydro = has[ITR_DENSITY] && !itr_settings_are_of_first_release(settings);
    g_autofree char *elements = plentiful_elements(setup);
    itr_settings_resolve(settings, "nei.elements", elements);
    itr_settings_resolve(settings, "electrons.temperature",
                         has[ITR_ELECTRON_TEMPERATURE] ? "column"
                         : hydro                       ? "coulomb"
                                                       : "gas");
    itr_settings_resolve(settings, "initial.state", hydro ? ITR_WITH_FLOORS : "equilibrium");
    itr_settings_resolve(settings, "input.between", hydro ? "shocks" : "linear");
}

static itr_status read_electron_temperature(const itr_settings *settings,
                                            itr_solver_options *options, itr_error *err)
{
    const char *key = "electrons.temperature";
    if (itr_settings_is(settings, key, "coulomb"))
        options->electron_temperature = ITR_TE_COULOMB;
    else if (itr_settings_is(settings, key, "column"))
        options->electron_temperature = ITR_TE_COLUMN;

    const char *text = itr_settings_text(settings, "electrons.shock_ratio");
    double *ratio = &options->shock_ratio;
    *ratio = ITR_GHAVAMIAN;
    if (g_ascii_strcasecmp(text, "ghavamian") == 0)
        return ITR_OK;
    if (!(itr_parse_number(text, ratio) && *ratio >= 0 && *ratio <= 1))
        return itr_misuse(
            err, "electrons.shock_ratio must be ghavamian or a number from 0 to 1, not \"%s\"",
            text);
    if (options->electron_temperature != ITR_TE_COULOMB)
        return itr_misuse(
            err, "electrons.shock_ratio has no effect unless electrons.temperature = coulomb");
    return ITR_OK;
}

itr_status itr_ionization_options(const itr_reducer_setup *setup, itr_solver_options *options,
                                  itr_rates **rates, itr_error *err)
{
    g_autoptr(itr_settings) settings = itr_settings_copy(setup->settings);
    itr_ionization_resolve(setup, settings);
    *options = (itr_solver_options){
        .method =
            itr_settings_is(settings, "nei.solver", "cvode") ? ITR_SOLVER_CVODE : ITR_SOLVER_FAST,
        .instructions = itr_settings_text(setup->settings, "nei.instructions"),
        .tolerance = itr_settings_number(settings, "nei.tolerance"),
        .fields = setup->fields,
        .threads = setup->threads,
        .placement = setup->placement,
        .self_consistent = itr_settings_is(settings, "electrons.density", "self-consistent"),
        .floors = itr_settings_is(settings, "initial.state", ITR_WITH_FLOORS),
        .between = itr_settings_is(settings, "input.between", "shocks") ? ITR_BETWEEN_SHOCKS
                                                                        : ITR_BETWEEN_LINEAR,
    };
    if (setup->layout && itr_settings_is(settings, "nei.instructions", "auto") &&
        itr_solver_has_instructions(setup->layout))
        options->instructions = setup->layout;
    ITR_TRY(read_electron_temperature(settings, options, err));
    const char *key = "nei.elements";
    ITR_TRY(itr_error_in(
        key, itr_elements_parse(itr_settings_text(settings, key), &options->elements, err), err));
    if (setup->composition)
        ITR_TRY(itr_composition_parse(setup->composition, options->mass_fraction, err));

    const char *path = itr_settings_text(settings, "nei.rates");
    ITR_TRY(*path ? itr_rates_read(path, itr_solver_elements(options), rates, err)
                  : itr_rates_builtin(rates, err));
    options->rates = *rates;
    return ITR_OK;
}
