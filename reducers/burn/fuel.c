#include "reducers/burn/fuel.h"

#include "core/text.h"

#include <string.h>

static const double SUM_TOLERANCE = 0.01, ROUNDING = 1e-6;

static itr_status refuse_isotope(const char *name, itr_error *err)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (int i = 0; i < ITR_ISOTOPES; i++)
        g_string_append_printf(known, "%s%s", i ? ", " : "", itr_isotope_names[i]);
    return itr_fail(err, "the isotope \"%.100s\" is unknown to the network, which has %s", name,
                    known->str);
}

static itr_status parse_isotopes(const char *text, double *fraction, itr_error *err)
{
    g_autoptr(GRegex) colon = g_regex_new("\\s*[:=]\\s*", G_REGEX_RAW, 0, NULL);
    g_autofree char *tight = g_regex_replace_literal(colon, text, -1, 0, ":", 0, NULL);
    g_auto(GStrv) items = g_strsplit_set(tight, ",; \t", -1);
    bool seen[ITR_ISOTOPES] = {0};
    double sum = 0;
    for (char **item = items; *item; item++) {
        if (!**item)
            continue;
        g_auto(GStrv) sides = g_strsplit(*item, ":", 2);
        itr_species species;
        int i = itr_species_parse(sides[0], &species) ? itr_species_isotope(species) : -1;
        if (i < 0)
            return refuse_isotope(sides[0], err);
        const char *name = itr_isotope_names[i];
        if (seen[i])
            return itr_fail(err, "%s is given twice", name);
        if (!sides[1] || !itr_parse_number(sides[1], &fraction[i]) || !(fraction[i] >= 0))
            return itr_fail(err, "%s needs a mass fraction of 0 or more, as in %s:0.5", name, name);
        seen[i] = true;
        sum += fraction[i];
    }
    if (fabs(sum - 1) > SUM_TOLERANCE + ROUNDING)
        return itr_fail(err, "the mass fractions sum to %.4g, not 1", sum);
    return ITR_OK;
}

/* Move the elements that are mostly one of the chain's isotopes there. */
static void take_natural(double *element, double *isotope)
{
    for (int z = 1; z <= ITR_MAX_Z; z++) {
        int i = itr_species_isotope((itr_species){z, 0});
        if (i >= 0) {
            isotope[i] = element[z];
            element[z] = 0;
        }
    }
}

itr_composition_use itr_fuel_composition_use(const itr_settings *settings)
{
    return *itr_settings_text(settings, "burn.initial") ? ITR_HAS_OWN_COMPOSITION
                                                        : ITR_USES_COMPOSITION;
}

itr_status itr_fuel_choose(const itr_reducer_setup *setup, itr_fuel *fuel, itr_error *err)
{
    *fuel = (itr_fuel){.setting = "burn.initial"};
    const char *text = itr_settings_text(setup->settings, fuel->setting);
    if (*text)
        return itr_error_in(fuel->setting, parse_isotopes(text, fuel->isotope, err), err);
    if (!setup->composition) {
        *fuel = (itr_fuel){.inert = setup->fields.mass_fractions};
        return ITR_OK;
    }
    fuel->setting = "composition.mass_fractions";
    if (!strpbrk(itr_settings_text(setup->settings, fuel->setting), ":="))
        return itr_fail(err, "burn: the tracers have no species; give them in the input, or set, "
                             "say, burn.initial=c12:0.5,o16:0.5");
    ITR_TRY(itr_composition_parse(setup->composition, fuel->element, err));
    take_natural(fuel->element, fuel->isotope);
    for (int z = 1; z <= ITR_MAX_Z; z++)
        fuel->inert |= fuel->element[z] > 0 ? ITR_ELEMENT(z) : 0;
    return ITR_OK;
}

/* A tracer's elements include what its isotopes decay to. */
static void read_own(const itr_block *block, size_t tracer, itr_fuel *own)
{
    ITR_FOR_ELEMENTS (z, own->inert)
        own->element[z] = block->mass_fraction[z][tracer];
    bool has_isotopes = false;
    for (int i = 0; i < ITR_ISOTOPES; i++)
        if (block->isotope[i] && !isnan(block->isotope[i][tracer])) {
            double *rest = &own->element[itr_species_element(itr_isotope_species(i))];
            own->isotope[i] = fmax(block->isotope[i][tracer], 0);
            *rest = *rest > own->isotope[i] * (1 + ROUNDING) ? *rest - own->isotope[i] : 0;
            has_isotopes = true;
        }
    if (!has_isotopes)
        take_natural(own->element, own->isotope);
}

void itr_fuel_load(const itr_fuel *fuel, const itr_block *block, size_t tracer,
                   itr_burn_state *state)
{
    itr_fuel own = *fuel;
    if (!fuel->setting)
        read_own(block, tracer, &own);
    double sum = 0;
    for (int i = 0; i < ITR_ISOTOPES; i++)
        sum += own.isotope[i];
    ITR_FOR_ELEMENTS (z, fuel->inert)
        sum += own.element[z];
    for (int i = 0; i < ITR_ISOTOPES; i++)
        state->abundance[i] = own.isotope[i] / sum / itr_mass_number(i);
    float *inert = state->inert;
    ITR_FOR_ELEMENTS (z, fuel->inert)
        *inert++ = (float)(own.element[z] / sum);
    state->first_binding = itr_binding_energy(state->abundance);
    state->mass = block->mass ? block->mass[tracer] : NAN;
}
