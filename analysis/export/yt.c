/* The layout of yt's save_as_dataset, which yt.load knows. yt joins the groups as "all".
 * Names follow yt/fields/species_fields.py and astro_fields.py, where Fe_p24_fraction is a
 * share of the mass of all the gas; pyXSIM's thermal sources take it so too. */
#include "analysis/export/particles.h"
#include "analysis/quantity/derived.h"
#include "analysis/view/lookup.h"

#include <iontrace/version.h>
#include <math.h>
#include <string.h>

enum { HYDROGEN = 1, FORMAT_VERSION = 1 };

/* yt 4.4 cannot select a region from a group that is larger than one of its chunks, 64^3. */
static const itr_particles_layout layout = {
    .wanted = 200000, .per_group = 1 << 18, .group = "grid"};

static itr_status put_doubles(itr_particles_file *out, const char *name, const char *units,
                              const double *values, itr_error *err)
{
    itr_field field = {name, units, ITR_FLOAT64, .values = (const char *)values,
                       .stride = sizeof *values};
    return itr_particles_put(out, field, err);
}

static itr_status alias(itr_particles_file *out, const char *name, const char *other,
                        itr_error *err)
{
    for (const itr_h5 *group = out->groups; group < out->groups + out->group_count; group++)
        if (H5Lcreate_hard(*group, name, *group, other, H5P_DEFAULT, H5P_DEFAULT) < 0)
            return itr_h5_fail(err, out->path, "cannot be written");
    return ITR_OK;
}

/* As particle_position_x, and as x; or the same of velocities. */
static itr_status put_components(itr_particles_file *out, const char *kind, const char *prefix,
                                 const char *units, const double *vectors, itr_error *err)
{
    for (int a = 0; a < 3; a++) {
        g_autofree char *name = g_strdup_printf("particle_%s_%c", kind, 'x' + a);
        g_autofree char *other = g_strdup_printf("%s%c", prefix, 'x' + a);
        itr_field field = {
            name, units, ITR_FLOAT64, 0, (const char *)(vectors + a), 3 * sizeof *vectors, true};
        ITR_TRY(itr_particles_put(out, field, err));
        ITR_TRY(alias(out, name, other, err));
    }
    return ITR_OK;
}

/* `share` holds the element's mass fractions from its first column on. */
static itr_status put_ion(itr_particles_file *out, int z, int charge, itr_field field,
                          double **share, itr_error *err)
{
    const itr_result *result = out->what->result;
    if (charge == 0) {
        g_clear_pointer(share, g_free);
        ITR_TRY(itr_mass_fraction_read(result, z, share, err));
        g_autofree char *name = g_strconcat(itr_element_symbol(z), "_fraction", NULL);
        ITR_TRY(put_doubles(out, name, "", *share, err));
    }
    g_autofree float *of_gas = g_new(float, result->tracers);
    for (size_t t = 0; t < result->tracers; t++)
        of_gas[t] =
            (float)((*share)[t] * itr_value_at(field.values + t * field.stride, field.type, 0));
    g_autofree char *name = g_strdup_printf("%s_p%d_fraction", itr_element_symbol(z), charge);
    itr_field ion = {name, "", ITR_FLOAT32, .values = (const char *)of_gas,
                     .stride = sizeof *of_gas};
    return itr_particles_put(out, ion, err);
}

static itr_status put_column(itr_particles_file *out, const itr_result_dataset *dataset, int column,
                             itr_field field, void *share, itr_error *err)
{
    static const char *const aliases[][2] = {{"tag", "particle_index"},
                                             {"mass", "particle_mass"},
                                             {"electron_density", "El_number_density"}};
    int z = g_str_has_prefix(dataset->name, "ions/") ? itr_element_find(dataset->name + 5) : 0;
    if (z)
        return put_ion(out, z, column, field, share, err);
    g_autoptr(GString) units = g_string_new(field.units);
    g_string_replace(units, "^", "**", 0);
    field.units = units->str;
    ITR_TRY(itr_particles_put(out, field, err));
    for (size_t a = 0; a < G_N_ELEMENTS(aliases); a++)
        if (g_str_equal(field.name, aliases[a][0]))
            ITR_TRY(alias(out, field.name, aliases[a][1], err));
    return ITR_OK;
}

/* yt takes a particle for a cube of its volume. */
static itr_status put_sizes(itr_particles_file *out, itr_error *err)
{
    g_auto(itr_quantity) size = {0};
    ITR_TRY(itr_quantity_read(out->what->result, "volume", &size, err));
    for (size_t t = 0; t < out->what->result->tracers; t++)
        size.value[t] = cbrt(size.value[t] / (double)out->copies);
    ITR_TRY(put_doubles(out, "dx", "cm", size.value, err));
    ITR_TRY(alias(out, "dx", "dy", err));
    return alias(out, "dx", "dz", err);
}

/* pyXSIM multiplies n_e n_H V by an ion's fraction over hydrogen's, which is 0/0 in pure ejecta.
 * The second field, with a hydrogen fraction of 1, gives that product in any gas. */
static itr_status put_emission_measures(itr_particles_file *out, itr_error *err)
{
    const itr_result *result = out->what->result;
    g_autofree double *measure = NULL, *mass = NULL, *hydrogen = NULL;
    ITR_TRY(itr_stored_read(result, "electron_density", &measure, err));
    ITR_TRY(itr_stored_read(result, "mass", &mass, err));
    ITR_TRY(itr_mass_fraction_read(result, HYDROGEN, &hydrogen, err));
    for (size_t t = 0; t < result->tracers; t++) {
        measure[t] *= mass[t] / itr_element_mass_g(HYDROGEN) / (double)out->copies;
        hydrogen[t] *= measure[t];
    }
    ITR_TRY(put_doubles(out, "emission_measure", "cm**-3", hydrogen, err));
    return put_doubles(out, "emission_measure_as_hydrogen", "cm**-3", measure, err);
}

static bool put_quantity(itr_h5 file, const char *name, int count, const double *values,
                         const char *units)
{
    g_autofree char *key = g_strconcat(name, "_units", NULL);
    return itr_h5_put_numbers(file, name, H5T_NATIVE_DOUBLE, count, values) &&
           itr_h5_put_text(file, key, units);
}

/* The domain is a cube around the particles. */
static bool describe(const itr_particles_file *out)
{
    double lower[3] = {INFINITY, INFINITY, INFINITY}, upper[3] = {-INFINITY, -INFINITY, -INFINITY};
    double half = 1;
    for (size_t i = 0; i < 3 * out->count; i++) {
        lower[i % 3] = MIN(lower[i % 3], out->position[i]);
        upper[i % 3] = MAX(upper[i % 3], out->position[i]);
    }
    for (int a = 0; a < 3; a++)
        half = fmax(half, fmax(0.55 * (upper[a] - lower[a]), 1e-6 * fabs(upper[a])));
    for (int a = 0; a < 3; a++) {
        lower[a] = (lower[a] + upper[a]) / 2 - half;
        upper[a] = lower[a] + 2 * half;
    }
    itr_h5 file = out->file, integer = H5T_NATIVE_INT64;
    for (size_t g = 0; g < out->group_count; g++)
        if (!itr_h5_put_numbers(out->groups[g], "num_elements", integer, 0,
                                &(int64_t){(int64_t)itr_particles_in_group(out, g)}))
            return false;
    return itr_h5_put_text(file, "data_type", "yt_data_container") &&
           itr_h5_put_text(file, "container_type", "all_data") &&
           itr_h5_put_text(file, "con_args", "()") &&
           itr_h5_put_text(file, "program_version", ITR_VERSION) &&
           itr_h5_put_numbers(file, "export_version", integer, 0, &(int64_t){FORMAT_VERSION}) &&
           itr_h5_put_numbers(file, "dimensionality", integer, 0, &(int64_t){3}) &&
           itr_h5_put_numbers(file, "cosmological_simulation", integer, 0, &(int64_t){0}) &&
           itr_h5_put_numbers(file, "current_redshift", H5T_NATIVE_DOUBLE, 0, &(double){0}) &&
           itr_h5_put_numbers(file, "periodicity", integer, 3, (int64_t[3]){0}) &&
           put_quantity(file, "current_time", 0, &out->what->result->time, "s") &&
           put_quantity(file, "domain_left_edge", 3, lower, "cm") &&
           put_quantity(file, "domain_right_edge", 3, upper, "cm");
}

itr_status itr_export_yt(const itr_export *what, const char *path, itr_error *err)
{
    const itr_result *result = what->result;
    g_auto(itr_particles_file) out = {0};
    ITR_TRY(itr_particles_open(&out, what, layout, path, err));
    if (!describe(&out))
        return itr_h5_fail(err, path, "cannot be written");
    ITR_TRY(put_components(&out, "position", "", "cm", out.position, err));
    if (out.velocity)
        ITR_TRY(put_components(&out, "velocity", "velocity_", "cm/s", out.velocity, err));
    g_autofree double *share = NULL;
    ITR_TRY(itr_particles_visit(&out, put_column, (void *)&share, err));
    if (itr_result_find(result, "mass") && itr_result_find(result, "density"))
        ITR_TRY(put_sizes(&out, err));
    if (itr_result_find(result, "mass") && itr_result_find(result, "electron_density"))
        ITR_TRY(put_emission_measures(&out, err));
    return itr_particles_commit(&out, err);
}
