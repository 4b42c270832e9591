#include "io/mesh/run.h"

#include <math.h>

/* Fully ionized gas of solar composition. */
static const double USUAL_MU = 0.61;

/* A mesh in code units is far smaller than this, and one of a remnant in cm far larger. */
static const double SMALLEST_CGS_MESH_CM = 1e8;

static bool is_given(const itr_input *input, int quantity)
{
    const itr_setting *setting = itr_input_unit_setting(quantity);
    return !itr_settings_is(input->settings, setting->key, setting->fallback);
}

static double unit_of(const itr_input *input, int quantity, double otherwise)
{
    return is_given(input, quantity) ? input->unit[quantity] : otherwise;
}

static itr_status check_given(const itr_input *input, const itr_mesh_dump *last, itr_error *err)
{
    const itr_geometry *domain = &last->layout.geometry;
    const double size = domain->upper[0] - domain->lower[0];
    if (size >= SMALLEST_CGS_MESH_CM && !is_given(input, ITR_POSITION)) {
        itr_report_say(input->report, ITR_ASSUMED,
                       "The dumps state no units. Those that [input] does not give are cgs.");
        return ITR_OK;
    }
    const char *missing = !is_given(input, ITR_POSITION)                                 ? "length"
                          : !is_given(input, ITR_DENSITY)                                ? "density"
                          : !is_given(input, ITR_TIME) && !is_given(input, ITR_VELOCITY) ? "time"
                                                                                         : NULL;
    if (!missing)
        return ITR_OK;
    return itr_fail(
        err,
        "%s: states no unit of %s, and its mesh is %.3g long; give the code's units, as in "
        "--set input.length_unit=1pc --set input.density_unit=1mp/cm^3 --set "
        "input.time_unit=1kyr (or input.velocity_unit)",
        last->path, missing, size);
}

static itr_status settle_mu(itr_input *input, itr_mesh_rules *rules, itr_error *err)
{
    rules->mu = input->info.fields.mu > 0 ? input->info.fields.mu : USUAL_MU;
    ITR_TRY(itr_input_given_mu(input->settings, &rules->mu, err));
    if (rules->mu == 0)
        return itr_fail(err, "input.mu cannot be none, since the dumps have no temperatures");
    input->info.fields.mu = rules->mu;
    itr_report_say(
        input->report, ITR_ASSUMED,
        "Temperatures are those of an ideal gas with a mean molecular weight of %g (input.mu).",
        rules->mu);
    return ITR_OK;
}

static itr_status settle_gamma(const itr_input *input, const itr_mesh_dump *last,
                               itr_mesh_rules *rules, itr_error *err)
{
    const double given = itr_settings_number(input->settings, "input.gamma");
    rules->gamma = given != 0 ? given : last->layout.gamma;
    if (!(rules->gamma > 1 && rules->gamma <= 3))
        return itr_fail(err,
                        "%s: holds energies, and needs an adiabatic index above 1; give "
                        "input.gamma, or put the run's one parameter file beside the dumps",
                        last->path);
    itr_report_say(input->report, ITR_READ, "The adiabatic index is %.4g, from %s.", rules->gamma,
                   given != 0 ? "input.gamma" : "the parameter file");
    return ITR_OK;
}

itr_status itr_mesh_settle_units(itr_input *input, const itr_mesh_dump *last, itr_mesh_rules *rules,
                                 itr_error *err)
{
    const bool mks = last->layout.units == ITR_MKS_UNITS;
    if (last->layout.units == ITR_CODE_UNITS)
        ITR_TRY(check_given(input, last, err));
    if (mks)
        itr_report_say(input->report, ITR_READ, "Units are MKS, unless [input] gives others.");
    const double own_length = mks ? 100 : 1, own_density = mks ? 1e-3 : 1;
    rules->length = unit_of(input, ITR_POSITION, own_length);
    rules->density = unit_of(input, ITR_DENSITY, own_density);
    rules->time =
        unit_of(input, ITR_TIME, rules->length / unit_of(input, ITR_VELOCITY, rules->length));
    rules->velocity = rules->length / rules->time;
    if (fabs(unit_of(input, ITR_VELOCITY, rules->velocity) / rules->velocity - 1) > 0.01)
        return itr_fail(err,
                        "input.velocity_unit is not input.length_unit over input.time_unit, "
                        "which is %.5g cm/s; give two of the three",
                        rules->velocity);
    /* FLASH takes temperatures from pressure over density, with the gas constant of its own units.
     */
    const bool scales = last->layout.units != ITR_CODE_UNITS;
    rules->temperature =
        unit_of(input, ITR_TEMPERATURE, scales ? pow(rules->velocity / own_length, 2) : 1);
    for (int quantity = 0; quantity <= ITR_TIME; quantity++)
        input->unit[quantity] = 1; /* a dump applies them */
    input->info.fields.mu = last->layout.mu;
    if (!last->source[ITR_MESH_TEMPERATURE])
        ITR_TRY(settle_mu(input, rules, err));
    return last->source[ITR_MESH_ENERGY] ? settle_gamma(input, last, rules, err) : ITR_OK;
}
