#include "pipeline/setup/rules.h"

#include "core/settings.h"
#include "core/units.h"
#include "io/input.h"
#include "mapper/scatter.h"

#include <math.h>
#include <string.h>

static const char COMMON[] = "composition.mass_fractions";
static const double MU_TOLERANCE = 0.1;

static itr_status read_mass(const itr_settings *settings, const char *key, bool may_be_zero,
                            double *mass, itr_error *err)
{
    const char *text = itr_settings_text(settings, key);
    if (!*text)
        return ITR_OK;
    ITR_TRY(itr_error_in(key, itr_amount_parse(text, "g", mass, err), err));
    return *mass > 0 || (*mass == 0 && may_be_zero)
               ? ITR_OK
               : itr_fail(err, "%s must be a positive mass, not \"%s\"", key, text);
}

static itr_status read_composition(const itr_settings *settings, const char *key,
                                   const char *metallicity_key, itr_tracer_setup_region *region,
                                   itr_error *err)
{
    const char *text = itr_settings_text(settings, key);
    ITR_TRY(itr_error_in(key, itr_composition_parse(text, region->mass_fraction, err), err));
    double metallicity = *itr_settings_text(settings, metallicity_key)
                             ? itr_settings_number(settings, metallicity_key)
                             : 1;
    if (metallicity != 1 && strpbrk(text, ":="))
        return itr_fail(err, "%s scales a solar set, but %s is a list", metallicity_key, key);
    double sum = 0;
    for (int z = 1; z <= ITR_MAX_Z; z++)
        sum += region->mass_fraction[z] *= z > 2 ? metallicity : 1;
    for (int z = 1; z <= ITR_MAX_Z; z++) {
        region->mass_fraction[z] /= metallicity != 1 ? sum : 1;
        region->elements |= region->mass_fraction[z] > 0 ? ITR_ELEMENT(z) : 0;
    }
    return ITR_OK;
}

static itr_status look_up(void *input, const char *name, itr_variable *variable, itr_error *err)
{
    static const char *const names[ITR_AT_VARIABLES + 1] = {
        "x", "y", "z", "r", "axis_distance", "tag", "time", "temperature", "density"};
    static const char *const units[] = {"cm", "cm", "cm", "cm", "cm", "", "s", "K", "g/cm^3"};
    const itr_fields *fields = input;
    for (int v = 0; names[v]; v++) {
        if (g_ascii_strcasecmp(name, names[v]) != 0)
            continue;
        if (v < ITR_AT_TAG && !fields->origin_axes)
            return itr_fail(err, "%s needs positions, and the input has none", name);
        if (v == ITR_AT_DENSITY && !fields->history[ITR_DENSITY])
            return itr_fail(err, "the input has no density");
        *variable = (itr_variable){v, units[v]};
        return ITR_OK;
    }
    g_autofree char *known = g_strjoinv(", ", (char **)names);
    return itr_fail(err, "\"%s\" is unknown; a region can test %s", name, known);
}

static itr_status parse_centre(const char *text, double centre[3], itr_error *err)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    if (*text && g_strv_length(items) != 3)
        return itr_fail(err, "\"%s\" must be x, y and z, such as 0, 0, 3 pc", text);
    for (int axis = 0; items[axis]; axis++)
        ITR_TRY(itr_amount_parse(items[axis], "cm", &centre[axis], err));
    return ITR_OK;
}

static itr_status read_region(itr_setup_rules *rules, itr_tracer_setup_region *region,
                              itr_error *err)
{
    const itr_settings *settings = rules->settings;
#define KEY(member) itr_settings_key(settings, "region", region->name, member)
#define TEXT(member) itr_settings_text(settings, KEY(member))
    if (!*TEXT("where"))
        return itr_fail(err, "%s is missing; give a condition such as r < 0.5 pc", KEY("where"));
    ITR_TRY(itr_error_in(
        KEY("where"),
        itr_condition_parse(TEXT("where"), look_up, &rules->input, &region->where, err), err));
    ITR_TRY(itr_error_in(KEY("centre"), parse_centre(TEXT("centre"), region->centre, err), err));
    region->may_start_empty = itr_settings_is(settings, KEY("may_start_empty"), "yes");
    if (*TEXT("mass_fractions") || *TEXT("metallicity"))
        ITR_TRY(read_composition(settings, *TEXT("mass_fractions") ? KEY("mass_fractions") : COMMON,
                                 KEY("metallicity"), region, err));
    return read_mass(settings, KEY("mass"), false, &region->mass, err);
#undef TEXT
#undef KEY
}

static char *describe_common(const itr_setup_rules *rules)
{
    if (itr_settings_number(rules->settings, "composition.metallicity") == 1)
        return g_strdup(itr_settings_text(rules->settings, COMMON));
    GString *list = g_string_new(NULL);
    ITR_FOR_ELEMENTS (z, rules->regions->elements)
        g_string_append_printf(list, "%s%s:%.7g", list->len ? "," : "", itr_element_symbol(z),
                               rules->regions->mass_fraction[z]);
    return g_string_free(list, FALSE);
}

static void choose_elements(itr_setup_rules *rules)
{
    itr_element_set own = rules->input.mass_fractions;
    bool common_is_used = !own;
    for (int r = 1; r < rules->region_count; r++)
        own |= rules->regions[r].elements;
    if (rules->table && rules->table->elements) {
        own |= rules->table->elements;
        if (!rules->table_may_lack_tags)
            own = rules->table->elements | rules->input.mass_fractions;
        common_is_used &= rules->table_may_lack_tags;
    }
    if (own)
        rules->fields.mass_fractions = own | (common_is_used ? rules->regions->elements : 0);
    else
        rules->common_composition = describe_common(rules);
}

static itr_status choose_mass_source(itr_setup_rules *rules, itr_error *err)
{
    const itr_settings *settings = rules->settings;
    double total = 0, stated = 0;
    ITR_TRY(read_mass(settings, "mass.total", false, &total, err));
    ITR_TRY(read_mass(settings, "mass.injected", true, &rules->injected_mass, err));
    for (int r = 1; r < rules->region_count; r++)
        stated += rules->regions[r].mass;
    if (total > 0 && total <= stated)
        return itr_fail(err, "mass.total, %g g, must be more than the regions' masses, %g g", total,
                        stated);
    rules->regions->mass = total > 0 ? total - stated : 0;

    bool derivable = rules->input.origin_axes && rules->input.history[ITR_DENSITY];
    bool given = rules->input.mass || (rules->table && rules->table->has_mass);
    bool automatic = itr_settings_is(settings, "mass.source", "auto");
    if (itr_settings_is(settings, "mass.source", "volume") && !derivable)
        return itr_fail(err, "mass.source=volume needs an input with positions and densities");
    if (itr_settings_is(settings, "mass.source", "equal") && total + stated == 0)
        return itr_fail(err, "mass.source=equal needs mass.total, the mass to share out");
    /* Shells, rings and slabs differ by many powers of ten. */
    rules->lacks_geometry = derivable && rules->input.origin_axes < 3 && rules->geometry.is_assumed;
    if (rules->lacks_geometry && itr_settings_is(settings, "mass.source", "volume"))
        return itr_fail(
            err, "mass.source=volume needs input.geometry, as the input is %dD and states none",
            rules->input.origin_axes);
    derivable &= !rules->lacks_geometry;
    if (given && (automatic || itr_settings_is(settings, "mass.source", "none")))
        rules->mass_source = ITR_GIVEN_MASS;
    else if (derivable && (automatic || itr_settings_is(settings, "mass.source", "volume")))
        rules->mass_source = ITR_MASS_BY_VOLUME;
    else if (total + stated > 0)
        rules->mass_source = ITR_EQUAL_MASS;
    rules->fields.mass = rules->mass_source != ITR_NO_MASS;
    return ITR_OK;
}

/* The pressure and density are the hydro code's, so T goes as the mass per particle. That is taken
 * for fully ionized gas, from the fractions as a result holds them. */
float itr_setup_rules_temperature_scale(const itr_setup_rules *rules, itr_element_set elements,
                                        const double *mass_fraction)
{
    if (rules->mu == 0)
        return 1;
    double particles_per_gram = 0;
    ITR_FOR_ELEMENTS (z, elements)
        particles_per_gram += (float)mass_fraction[z] * (z + 1.0) / itr_element_mass_g(z);
    double ratio = 1 / (particles_per_gram * ITR_ATOMIC_MASS_UNIT_G * rules->mu);
    return fabs(ratio - 1) > MU_TOLERANCE ? (float)ratio : 1;
}

itr_status itr_setup_rules_read(const itr_reducer_setup *setup, const itr_geometry *geometry,
                                itr_tag_choice own, itr_setup_rules *rules, itr_error *err)
{
    const itr_settings *settings = setup->settings;
    *rules = (itr_setup_rules){
        .settings = settings,
        .input = setup->fields,
        .fields = setup->fields,
        .geometry = *geometry,
        .mu = setup->fields.mu,
        .sampled_share = itr_sampled_share(itr_settings_number(settings, "input.sample")),
        .region_count = 1 + itr_settings_members(settings, "region"),
        .table_path = itr_settings_text(settings, "composition.table"),
        .table_may_lack_tags = itr_settings_is(settings, "composition.missing_tags", "allow")};
    rules->regions = g_new0(itr_tracer_setup_region, rules->region_count);
    rules->fields.region = rules->region_count > 1;
    rules->fields.temperature_scale = true;
    ITR_TRY(itr_coordinates_of(&rules->geometry, MAX(rules->input.origin_axes, 1),
                               &rules->coordinates, err));
    ITR_TRY(read_composition(settings, COMMON, "composition.metallicity", rules->regions, err));
    for (int r = 1; r < rules->region_count; r++) {
        rules->regions[r].name = itr_settings_member(settings, "region", r - 1);
        ITR_TRY(read_region(rules, &rules->regions[r], err));
    }
    ITR_TRY(itr_input_given_mu(settings, &rules->mu, err));
    rules->common_scale = itr_setup_rules_temperature_scale(rules, rules->regions->elements,
                                                            rules->regions->mass_fraction);
    if (*rules->table_path)
        ITR_TRY(itr_tag_table_read(rules->table_path, own, &rules->table, err));
    choose_elements(rules);
    return choose_mass_source(rules, err);
}

void itr_setup_rules_clear(itr_setup_rules *rules)
{
    for (int r = 0; r < rules->region_count; r++)
        itr_condition_free(rules->regions[r].where);
    g_free(rules->regions);
    itr_tag_table_free(rules->table);
    g_free(rules->common_composition);
}
