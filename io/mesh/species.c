#include "io/mesh/species.h"

#include "core/settings.h"
#include "io/species_columns.h"

static void add_elements(itr_fields *fields, const double *fraction)
{
    for (int z = 1; z <= ITR_MAX_Z; z++)
        fields->mass_fractions |= fraction[z] > 0 ? ITR_ELEMENT(z) : 0;
}

static itr_mesh_component *add_component(itr_mesh_species *species, const char *variable)
{
    g_array_set_size(species->components, species->components->len + 1);
    itr_mesh_component *added =
        &g_array_index(species->components, itr_mesh_component, species->components->len - 1);
    g_strlcpy(added->variable, variable, sizeof added->variable);
    added->isotope = -1;
    return added;
}

/* Only FLASH names variables for species. Athena++'s s32 would be a scalar, and no sulphur. */
static itr_status add_species(itr_input *input, const itr_mesh_dump *dump,
                              itr_mesh_species *species, itr_error *err)
{
    if (dump->rules->format != &itr_flash_mesh &&
        itr_settings_is(input->settings, "input.species_columns", "auto"))
        return ITR_OK;
    g_auto(GStrv) names = itr_mesh_dump_names(dump);
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(itr_species_column));
    ITR_TRY(itr_species_columns_choose(input->settings, dump->path, names, NULL, columns, err));
    for (guint i = 0; i < columns->len; i++) {
        const itr_species_column *each = &g_array_index(columns, itr_species_column, i);
        itr_mesh_component *added = add_component(species, names[each->column]);
        added->isotope = itr_species_isotope(each->species);
        added->element[itr_species_element(each->species)] = 1;
        itr_fields_add_species(&input->info.fields, each->species);
    }
    return ITR_OK;
}

static itr_status add_scalars(itr_input *input, itr_mesh_species *species, itr_error *err)
{
    const itr_settings *settings = input->settings;
    for (int i = 0; i < itr_settings_members(settings, "scalar"); i++) {
        const char *name = itr_settings_member(settings, "scalar", i);
        const char *key = itr_settings_key(settings, "scalar", name, "mass_fractions");
        double *element = add_component(species, name)->element;
        ITR_TRY(itr_error_in(
            key, itr_composition_parse(itr_settings_text(settings, key), element, err), err));
        add_elements(&input->info.fields, element);
    }
    return ITR_OK;
}

/* `pack` has no [composition], and a store would not tell that it was needed. So the remainder has
 * a setting of its own, and the other must not seem to apply. */
static itr_status add_remainder(itr_input *input, itr_mesh_species *species, itr_error *err)
{
    const itr_settings *settings = input->settings;
    const char *text = itr_settings_text(settings, "trace.remainder");
    if (itr_composition_is_given(settings))
        return itr_fail(err,
                        "the gas that named species and scalars leave is made of trace.remainder; "
                        "give that in place of composition.mass_fractions and metallicity");
    ITR_TRY(
        itr_error_in("trace.remainder", itr_composition_parse(text, species->remainder, err), err));
    add_elements(&input->info.fields, species->remainder);
    itr_report_say(input->report, ITR_ASSUMED, "The rest of the mass is %s (trace.remainder).",
                   text);
    return ITR_OK;
}

itr_status itr_mesh_species_find(itr_input *input, const itr_mesh_dump *dump,
                                 itr_mesh_species *species, itr_error *err)
{
    species->components = g_array_new(FALSE, TRUE, sizeof(itr_mesh_component));
    ITR_TRY(add_species(input, dump, species, err));
    ITR_TRY(add_scalars(input, species, err));
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < species->components->len; i++) {
        const char *name = g_array_index(species->components, itr_mesh_component, i).variable;
        g_autoptr(itr_mesh_array) array = NULL;
        ITR_TRY(itr_mesh_dump_open_variable(dump, name, &array, err));
        g_string_append_printf(list, "%s%s", i ? ", " : "", name);
    }
    if (list->len == 0)
        return ITR_OK;
    itr_report_say(input->report, ITR_READ, "Species: %s.", list->str);
    const bool named = !itr_settings_is(input->settings, "input.species_columns", "auto") ||
                       itr_settings_members(input->settings, "scalar") > 0;
    return named ? add_remainder(input, species, err) : ITR_OK;
}

void itr_mesh_species_clear(itr_mesh_species *species)
{
    g_clear_pointer(&species->components, g_array_unref);
}

static void add_times(float *sum, const float *shares, double factor, size_t count)
{
    for (size_t i = 0; factor != 0 && i < count; i++)
        sum[i] += (float)factor * shares[i];
}

void itr_mesh_species_mix(const itr_mesh_species *species, const itr_fields *fields,
                          const float *shares, itr_species_room *room, itr_block *block)
{
    const size_t count = block->tracers;
    ITR_FOR_ELEMENTS (z, fields->mass_fractions)
        block->mass_fraction[z] = memset(room->element[z], 0, count * sizeof(float));
    for (int i = 0; i < ITR_ISOTOPES; i++)
        if (fields->isotopes >> i & 1)
            block->isotope[i] = memset(room->isotope[i], 0, count * sizeof(float));
    float left[ITR_FILTER_ROWS];
    for (size_t i = 0; i < count; i++)
        left[i] = 1;
    for (guint c = 0; c < species->components->len; c++, shares += ITR_FILTER_ROWS) {
        const itr_mesh_component *each = &g_array_index(species->components, itr_mesh_component, c);
        ITR_FOR_ELEMENTS (z, fields->mass_fractions)
            add_times(room->element[z], shares, each->element[z], count);
        if (each->isotope >= 0)
            add_times(room->isotope[each->isotope], shares, 1, count);
        add_times(left, shares, -1, count);
    }
    for (size_t i = 0; i < count; i++)
        left[i] = MAX(left[i], 0);
    ITR_FOR_ELEMENTS (z, fields->mass_fractions)
        add_times(room->element[z], left, species->remainder[z], count);
}
