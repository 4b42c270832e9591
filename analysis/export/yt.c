/* The layout of yt's save_as_dataset, in which particles are points and every field has its units.
 * yt joins the groups as "all". */
#include "analysis/export/yt_fields.h"

#include <iontrace/version.h>

enum { FORMAT_VERSION = 1 };

/* yt 4.4 cannot select a region from a group that is larger than one of its chunks, 64^3. */
static const itr_particles_layout layout = {
    .wanted = 200000, .per_group = 1 << 18, .group = "grid"};

/* As particle_position_x, and as x; or the same of velocities. */
static itr_status put_components(itr_particles_file *out, const char *kind, const char *prefix,
                                 const char *units, const double *vectors, itr_error *err)
{
    for (int a = 0; a < 3; a++) {
        g_autofree char *name = g_strdup_printf("particle_%s_%c", kind, 'x' + a);
        g_autofree char *other = g_strdup_printf("%s%c", prefix, 'x' + a);
        itr_field field = {name,
                           units,
                           ITR_FLOAT64,
                           0,
                           (const char *)(vectors + a),
                           3 * sizeof *vectors,
                           .of_particles = true};
        ITR_TRY(itr_particles_put(out, field, err));
        ITR_TRY(itr_yt_alias(out, name, other, err));
    }
    return ITR_OK;
}

static itr_status put_aliases(itr_particles_file *out, itr_error *err)
{
    static const char *const aliases[][2] = {{"tag", "particle_index"},
                                             {"mass", "particle_mass"},
                                             {"electron_density", "El_number_density"}};
    for (size_t a = 0; a < G_N_ELEMENTS(aliases); a++)
        if (itr_result_find(out->what->result, aliases[a][0]))
            ITR_TRY(itr_yt_alias(out, aliases[a][0], aliases[a][1], err));
    return ITR_OK;
}

/* yt takes a particle for a cube of its volume. */
static itr_status put_sizes(itr_particles_file *out, itr_error *err)
{
    g_autofree double *size = NULL;
    ITR_TRY(itr_yt_read_sizes(out, &size, err));
    ITR_TRY(itr_particles_put_doubles(out, "dx", "cm", size, err));
    ITR_TRY(itr_yt_alias(out, "dx", "dy", err));
    return itr_yt_alias(out, "dx", "dz", err);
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
    double lower[3], side = itr_yt_domain(out, 0, lower);
    const double upper[] = {lower[0] + side, lower[1] + side, lower[2] + side};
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
    ITR_TRY(itr_particles_visit(&out, itr_yt_put_column, (void *)&share, err));
    ITR_TRY(put_aliases(&out, err));
    if (itr_result_find(result, "mass") && itr_result_find(result, "density"))
        ITR_TRY(put_sizes(&out, err));
    ITR_TRY(itr_yt_put_emission_measures(&out, err));
    return itr_particles_commit(&out, err);
}
