#include "analysis/quantity/derived.h"

#include <math.h>
#include <string.h>

/* All the gas if z is 0, and all of an element if the charge is negative. */
typedef struct {
    int z, charge;
} species;

static bool has_own_composition(const itr_result *result)
{
    for (int d = 0; d < result->dataset_count; d++)
        if (g_str_has_prefix(result->datasets[d].name, "mass_fractions/"))
            return true;
    return false;
}

itr_status itr_common_composition_read(const itr_result *result, double *mass_fraction,
                                       itr_error *err)
{
    if (has_own_composition(result))
        return ITR_OK;
    g_autofree char *text = itr_h5_get_text(result->file, "mass_fractions");
    if (!text)
        return itr_fail(err, "%s: has no composition; run with the ionization reducer",
                        result->path);
    return itr_error_in(result->path, itr_composition_parse(text, mass_fraction, err), err);
}

static double *filled(const itr_result *result, double value)
{
    double *values = g_new(double, result->tracers + 1);
    for (size_t t = 0; t < result->tracers; t++)
        values[t] = value;
    return values;
}

itr_status itr_mass_fraction_read(const itr_result *result, int z, double **values, itr_error *err)
{
    const itr_result_dataset *own = itr_result_find_element(result, "mass_fractions", z);
    if (own)
        return itr_stored_read(result, own->name, values, err);
    double common[ITR_MAX_Z + 1] = {0};
    ITR_TRY(itr_common_composition_read(result, common, err));
    *values = filled(result, common[z]);
    return ITR_OK;
}

/* The functions below multiply `values` by their quantity. */

static itr_status times_stored(const itr_result *result, const char *name, double *values,
                               itr_error *err)
{
    g_autofree double *factor = NULL;
    ITR_TRY(itr_stored_read(result, name, &factor, err));
    for (size_t t = 0; t < result->tracers; t++)
        values[t] *= factor[t];
    return ITR_OK;
}

static itr_status times_mass_fraction(const itr_result *result, species of, double *values,
                                      itr_error *err)
{
    if (of.z == 0)
        return ITR_OK;
    g_autofree double *share = NULL;
    ITR_TRY(itr_mass_fraction_read(result, of.z, &share, err));
    for (size_t t = 0; t < result->tracers; t++)
        values[t] *= share[t];
    g_autofree char *ion = g_strdup_printf("ions/%s/%d", itr_element_symbol(of.z), of.charge);
    return of.charge < 0 ? ITR_OK : times_stored(result, ion, values, err);
}

static itr_status times_mass(const itr_result *result, species of, double *values, itr_error *err)
{
    if (!itr_result_find(result, "mass"))
        return itr_fail(err, "%s: has no tracer masses, which amounts and weights are made from",
                        result->path);
    ITR_TRY(times_stored(result, "mass", values, err));
    return times_mass_fraction(result, of, values, err);
}

static itr_status times_nuclei(const itr_result *result, species of, double *values, itr_error *err)
{
    g_autofree double *per_gram = filled(result, 0);
    ITR_FOR_ELEMENTS (z, of.z ? ITR_ELEMENT(of.z) : ITR_ALL_ELEMENTS) {
        g_autofree double *part = filled(result, 1 / itr_element_mass_g(z));
        ITR_TRY(times_mass_fraction(result, (species){z, of.charge}, part, err));
        for (size_t t = 0; t < result->tracers; t++)
            per_gram[t] += part[t];
    }
    for (size_t t = 0; t < result->tracers; t++)
        values[t] *= per_gram[t];
    return times_mass(result, (species){0}, values, err);
}

static itr_status times_emission_measure(const itr_result *result, species of, double *values,
                                         itr_error *err)
{
    ITR_TRY(times_nuclei(result, of, values, err));
    return times_stored(result, "electron_density", values, err);
}

/* A tracer that has never had a positive density fills nothing. */
static itr_status times_volume(const itr_result *result, species of, double *values, itr_error *err)
{
    g_autofree double *density = NULL;
    ITR_TRY(itr_stored_read(result, "density", &density, err));
    for (size_t t = 0; t < result->tracers; t++)
        values[t] = density[t] > 0 ? values[t] / density[t] : 0;
    return times_mass(result, of, values, err);
}

typedef struct {
    const char *name; /* which "/Fe" or "/Fe/24" may follow, if `of_species` */
    itr_status (*multiply)(const itr_result *result, species of, double *values, itr_error *err);
    const char *words, *units;
    const char *column_words, *column_units; /* NULL unless it is an amount */
    bool of_species;
} derivation;

static const derivation derivations[] = {
    {"mass", times_mass, "mass", "g", "surface density", "g/cm^2", true},
    {"column", times_nuclei, "nuclei", "", "column density", "cm^-2", true},
    {"em", times_emission_measure, "emission measure", "cm^-3", "emission measure", "cm^-5", true},
    {"volume", times_volume, "volume", "cm^3", "depth", "cm", false},
    {"mass_fractions", times_mass_fraction, "mass fraction", "", NULL, NULL, true},
};

static const derivation *derivation_of(const char *name)
{
    size_t length = strcspn(name, "/");
    for (const derivation *r = derivations; r < derivations + G_N_ELEMENTS(derivations); r++)
        if (strlen(r->name) == length && g_ascii_strncasecmp(name, r->name, length) == 0 &&
            (r->of_species || !name[length]))
            return r;
    return NULL;
}

bool itr_derived_knows(const char *name)
{
    return derivation_of(name) != NULL;
}

void itr_derived_list(GString *text)
{
    for (size_t r = 0; r < G_N_ELEMENTS(derivations); r++)
        g_string_append_printf(text, "%s%s%s", r ? ", " : "", derivations[r].name,
                               derivations[r].of_species ? "[/El[/charge]]" : "");
}

static itr_status parse_species(const char *name, species *of, itr_error *err)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", 3);
    gint64 charge = -1;
    int z = parts[1] ? itr_element_find(parts[1]) : 0;
    if (parts[1] && !z)
        return itr_fail(err, "%s: \"%s\" is no element from H to Zn", name, parts[1]);
    if (z && parts[2] && !g_ascii_string_to_signed(parts[2], 10, 0, z, &charge, NULL))
        return itr_fail(err, "%s: \"%s\" is no ion of %s; give a charge from 0 to %d", name,
                        parts[2], itr_element_symbol(z), z);
    *of = (species){z, (int)charge};
    return ITR_OK;
}

static char *words_for(species of, const char *words)
{
    g_autofree char *ion = of.z ? itr_ion_label(of.z, of.charge) : NULL;
    return ion && words ? g_strconcat(ion, " ", words, NULL) : g_strdup(words);
}

itr_status itr_derived_read(const itr_result *result, const char *name, itr_quantity *quantity,
                            itr_error *err)
{
    const derivation *r = derivation_of(name);
    species of;
    ITR_TRY(parse_species(name, &of, err));
    *quantity = (itr_quantity){.name = g_strdup(name),
                               .label = words_for(of, r->words),
                               .units = r->units,
                               .column_units = r->column_units,
                               .column_label = words_for(of, r->column_words),
                               .usual_scale = {.decades = 8},
                               .value = filled(result, 1)};
    return r->multiply(result, of, quantity->value, err);
}
