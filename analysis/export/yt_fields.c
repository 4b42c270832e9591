#include "analysis/export/yt_fields.h"

#include "analysis/quantity/derived.h"
#include "analysis/view/lookup.h"

#include <math.h>

enum { HYDROGEN = 1 };

itr_status itr_yt_alias(itr_particles_file *out, const char *name, const char *other,
                        itr_error *err)
{
    for (const itr_h5 *group = out->groups; group < out->groups + out->group_count; group++)
        if (H5Lcreate_hard(*group, name, *group, other, H5P_DEFAULT, H5P_DEFAULT) < 0)
            return itr_h5_fail(err, out->path, "cannot be written");
    return ITR_OK;
}

/* `share` holds the element's mass fractions from its first column on. */
static itr_status put_ion(itr_particles_file *out, int z, int charge, itr_field field,
                          double **share, itr_error *err)
{
    const itr_result *result = out->what->result;
    if (charge == 0 && field.first == 0) {
        g_clear_pointer(share, g_free);
        ITR_TRY(itr_mass_fraction_read(result, z, share, err));
        g_autofree char *name = g_strconcat(itr_element_symbol(z), "_fraction", NULL);
        ITR_TRY(itr_particles_put_doubles(out, name, "", *share, err));
    }
    g_autofree float *of_gas = g_new(float, field.rows);
    for (size_t t = 0; t < field.rows; t++)
        of_gas[t] = (float)((*share)[field.first + t] *
                            itr_value_at(field.values + t * field.stride, field.type, 0));
    g_autofree char *name = g_strdup_printf("%s_p%d_fraction", itr_element_symbol(z), charge);
    itr_field ion = {name,
                     "",
                     ITR_FLOAT32,
                     .values = (const char *)of_gas,
                     .stride = sizeof *of_gas,
                     .first = field.first,
                     .rows = field.rows};
    return itr_particles_put(out, ion, err);
}

itr_status itr_yt_put_column(itr_particles_file *out, const itr_result_dataset *dataset, int column,
                             itr_field field, void *share, itr_error *err)
{
    int z = g_str_has_prefix(dataset->name, "ions/") ? itr_element_find(dataset->name + 5) : 0;
    if (z)
        return put_ion(out, z, column, field, share, err);
    g_autoptr(GString) units = g_string_new(field.units);
    g_string_replace(units, "^", "**", 0);
    field.units = units->str;
    return itr_particles_put(out, field, err);
}

/* pyXSIM multiplies n_e n_H V by an ion's fraction over hydrogen's, which is 0/0 in pure ejecta.
 * The second field, with a hydrogen fraction of 1, gives that product in any gas. */
itr_status itr_yt_put_emission_measures(itr_particles_file *out, itr_error *err)
{
    const itr_result *result = out->what->result;
    if (!itr_result_find(result, "mass") || !itr_result_find(result, "electron_density"))
        return ITR_OK;
    g_autofree double *measure = NULL, *mass = NULL, *hydrogen = NULL;
    ITR_TRY(itr_stored_read(result, "electron_density", &measure, err));
    ITR_TRY(itr_stored_read(result, "mass", &mass, err));
    ITR_TRY(itr_mass_fraction_read(result, HYDROGEN, &hydrogen, err));
    for (size_t t = 0; t < result->tracers; t++) {
        measure[t] *= mass[t] / itr_element_mass_g(HYDROGEN) / (double)out->copies;
        hydrogen[t] *= measure[t];
    }
    ITR_TRY(itr_particles_put_doubles(out, "emission_measure", "cm**-3", hydrogen, err));
    return itr_particles_put_doubles(out, "emission_measure_as_hydrogen", "cm**-3", measure, err);
}

itr_status itr_yt_read_sizes(const itr_particles_file *out, double **sizes, itr_error *err)
{
    g_auto(itr_quantity) volume = {0};
    ITR_TRY(itr_quantity_read(out->what->result, "volume", &volume, err));
    for (size_t t = 0; t < out->what->result->tracers; t++)
        volume.value[t] = cbrt(volume.value[t] / (double)out->copies);
    *sizes = g_steal_pointer(&volume.value);
    return ITR_OK;
}

double itr_yt_domain(const itr_particles_file *out, double margin, double lower[3])
{
    double upper[3] = {-INFINITY, -INFINITY, -INFINITY}, half = 1;
    lower[0] = lower[1] = lower[2] = INFINITY;
    for (size_t i = 0; i < 3 * out->count; i++) {
        lower[i % 3] = MIN(lower[i % 3], out->position[i]);
        upper[i % 3] = MAX(upper[i % 3], out->position[i]);
    }
    for (int a = 0; a < 3; a++)
        half = fmax(half, fmax(0.55 * (upper[a] - lower[a]) + margin, 1e-6 * fabs(upper[a])));
    for (int a = 0; a < 3; a++)
        lower[a] = (lower[a] + upper[a]) / 2 - half;
    return 2 * half;
}
